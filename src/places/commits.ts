import { readFileSync } from 'node:fs';
import type { Environment } from '../base/world.ts';
import { obtain, type Repository } from './git.ts';

export interface Commits {
  /** What the job ran with. */
  tested: string;
  /** What it is compared with. */
  base?: string;
  /** A pull request's own last commit. GitHub tests a merge, but shows annotations at the lines of this one. */
  head?: string;
}

interface Event {
  pull_request?: { base?: { sha?: unknown }; head?: { sha?: unknown } };
  merge_group?: { base_sha?: unknown };
  before?: unknown;
}

const timeToFetch = 8000;

function eventOf({ GITHUB_EVENT_PATH: file = '' }: Environment): Event {
  try {
    return (JSON.parse(readFileSync(file, 'utf8')) as Event | null) ?? {};
  } catch {
    return {};
  }
}

/** `baseline` is the commit of the last green run. */
export async function commitsOf(
  repository: Repository,
  env: Environment,
  checkedOut: string,
  baseline?: string,
): Promise<Commits> {
  const deadline = Date.now() + timeToFetch;
  const get = (commit: unknown) => obtain(repository, commit, deadline);
  const { pull_request: pull, merge_group: group, before } = eventOf(env);
  // A job may check out the head, or commit on top. Only the merge tells what the pull request changes.
  const tested = (env.GITHUB_EVENT_NAME === 'pull_request' && (await get(env.GITHUB_SHA))) || checkedOut;

  async function baseOfEvent(): Promise<string | undefined> {
    // The `before` of a new branch is all zeros.
    if (!pull) return /^0+$/.test(String(before)) ? undefined : get(group?.base_sha ?? before);
    // A shallow clone hides the parents from `git log`. The event's base may be older than the merge's.
    const parents = /^parent (\w+)\nparent (\w+)$/m.exec(await repository.git(['cat-file', 'commit', tested]));
    if (parents && parents[2] === pull.head?.sha) return get(parents[1]);
    const tip = await get(pull.base?.sha);
    return tip && ((await repository.git(['merge-base', tip, tested])).trim() || undefined);
  }

  const base = (await get(baseline)) ?? (await baseOfEvent());
  return { tested, base, head: await get(pull?.head?.sha) };
}
