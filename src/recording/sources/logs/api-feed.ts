import pLimit from 'p-limit';
import { messageOf } from '../../../base/errors.ts';
import { mebibyte } from '../../../base/user-file.ts';
import { ApiError, type Api } from '../../../kube/api.ts';
import { LogGone, readLog } from '../../../kube/logs.ts';
import { lineLimit, preciseTime } from './cri-log.ts';
import { addLine, passedOver, type Feed, type Run, type Runs } from './runs.ts';

// The kubelet counts a long line as one for each 16 KiB. What is past the bytes comes with the next request.
const limits = { tailLines: 5000, limitBytes: 8 * mebibyte, within: 5000 };

/** Of the running containers, so many are read in a round, each in its turn. */
const runningPerRound = 20;

/** Asks the API server for each container's new lines, where the node is not ours to enter. */
export function apiFeed(api: Api, covers: (node: string) => boolean, runs: Runs): Feed {
  const askedAt = new WeakMap<Run, number>();
  const failures = new WeakMap<Run, unknown>();

  async function read(run: Run, signal: AbortSignal): Promise<void> {
    const { hasEnded, container, readUntil } = run;
    const [namespace, name = ''] = run.pod.split('/');
    const behind = runs.runsSince(run);
    const sinceTime = readUntil ? new Date(readUntil).toISOString().replace(/\.\d+/, '') : undefined;
    askedAt.set(run, performance.now());
    try {
      // By now the name may be another pod's, and no request reaches further back than one run.
      if (behind > 1) throw new LogGone();
      const request = { ...limits, container, previous: behind === 1, sinceTime, timestamps: true, signal };
      const text = await readLog(api, { metadata: { namespace, name } }, request);
      const isCut = Buffer.byteLength(text) >= limits.limitBytes;
      addLines(run, text, hasEnded && !isCut);
      // No later round asks for a run that has ended.
      if (hasEnded && isCut && run.readUntil > readUntil) {
        await read(run, signal);
        return;
      }
      if (hasEnded && isCut) run.unread = passedOver;
    } catch (error) {
      const isGone = error instanceof LogGone || (error instanceof ApiError && [400, 404].includes(error.code));
      if (!isGone) return void failures.set(run, error);
      if (hasEnded && run.resumedAt !== undefined) run.unread = 'the end of its log was gone before it could be read';
    }
    failures.delete(run);
    run.isReadOut = hasEnded;
  }

  return {
    covers,
    async read(signal, isAsked) {
      const unfinished = runs.on(covers).filter(({ isReadOut }) => !isReadOut);
      unfinished.sort((a, b) => (askedAt.get(a) ?? 0) - (askedAt.get(b) ?? 0));
      const running = unfinished.filter(({ hasEnded }) => !hasEnded).slice(0, isAsked ? undefined : runningPerRound);
      await pLimit(6).map([...unfinished.filter(({ hasEnded }) => hasEnded), ...running], (run) => read(run, signal));
      const failed = unfinished.find((run) => failures.has(run));
      if (!failed) return;
      const error = failures.get(failed);
      throw error instanceof ApiError ? error : new Error(`${failed.pod}: ${messageOf(error)}`);
    },
  };
}

function addLines(run: Run, text: string, isComplete?: boolean): void {
  // What follows the last newline is not a whole line yet.
  const lines = text.split('\n').slice(0, isComplete ? undefined : -1);
  const timeOf = (line = '') => preciseTime(line.slice(0, Math.max(0, line.indexOf(' '))));
  if (lines.length >= limits.tailLines && timeOf(lines[0]) > run.readUntil) run.unread = passedOver;
  run.resumedAt = run.readUntil;
  for (const line of lines) {
    const at = timeOf(line);
    const start = line.indexOf(' ') + 1;
    // A slice would keep the whole answer in memory.
    if (!Number.isNaN(at)) addLine(run, at, structuredClone(line.slice(start, start + lineLimit)));
  }
}
