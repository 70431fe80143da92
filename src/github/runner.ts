import { appendFileSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/world.ts';
import { renderSummary, type Summary } from '../report/markdown.ts';

const summaryLimit = 1024 * 1024;

export const isOnRunner = (env: Environment): boolean => env.GITHUB_ACTIONS === 'true';

/** Several calls in one step share its summary, which the runner drops whole when it is over the limit. */
export function addToSummary(env: Environment, summary: Summary): void {
  const file = env.GITHUB_STEP_SUMMARY;
  if (!file) return;
  const text = renderSummary(summary);
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size + Buffer.byteLength(text) <= summaryLimit) appendFileSync(file, text);
  } catch {
    // A call in a container, or as another user, inherits the variable without the file. The log has the findings.
  }
}

/** GitHub shows the summaries of 20 steps. The rest is left for other actions, and for the post step, which has the cause. */
const mostSummaries = 10;

/** For a command. Each step has a summary file of its own, and the runner deletes it, so they are counted in a list. */
export function claimSummary({ GITHUB_STEP_SUMMARY: file, RUNNER_TEMP: folder }: Environment): boolean {
  if (!file || !folder) return true;
  const list = join(folder, 'kindguard-summaries');
  try {
    appendFileSync(list, `${file}\n`);
    return [...new Set(readFileSync(list, 'utf8').split('\n'))].indexOf(file) < mostSummaries;
  } catch {
    return true; // As for the summary itself.
  }
}

/**
 * Whether the runner holds the other end of one of our streams. Where that cannot be seen the answer is no: a finding
 * that is annotated twice does less harm than one that never is.
 */
export function runnerReads(descriptor: number, runnerPid: number | undefined): boolean {
  if (runnerPid === undefined) return false;
  try {
    const ours = readlinkSync(`/proc/self/fd/${descriptor}`);
    const isChannel = /^(pipe|socket):|^\/dev\/pts\//.test(ours);
    return (
      isChannel && readdirSync(`/proc/${runnerPid}/fd`).some((each) => linkOf(`/proc/${runnerPid}/fd/${each}`) === ours)
    );
  } catch {
    return false;
  }
}

function linkOf(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined; // Closed since it was listed.
  }
}
