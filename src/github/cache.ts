import { hash } from 'node:crypto';
import { messageOf } from '../base/errors.ts';
import { entryPoint, runToExit } from '../base/process.ts';
import type { Environment, World } from '../base/world.ts';
import { unsigned } from './artifact.ts';

/** What the cache client reads. It answers within that time, since only it knows what the service has said so far. */
export type CacheRequest = { within: number } & (
  | { operation: 'restore'; prefix: string }
  /** `folder` is the client's to write in. */
  | { operation: 'save'; key: string; json: string; folder: string }
);

export interface CacheAnswer {
  /** What was restored: a valid baseline. */
  data?: unknown;
  /** It reads on from "No baseline:". */
  error?: string;
}

/** The runner gives these to actions only. The artifacts' address serves the cache too, where the runner says so. */
export const hasCache = (env: Environment): boolean =>
  Boolean(env.ACTIONS_CACHE_URL || (env.ACTIONS_CACHE_SERVICE_V2 && env.ACTIONS_RESULTS_URL));

/** Keys can be listed by anyone who reads the repository, and a matrix or a cluster's name may hold any value. */
export function baselineKeyOf(env: Environment, matrix: string, clusterName: string): string {
  const { GITHUB_WORKFLOW_REF: file, GITHUB_WORKFLOW: title, GITHUB_JOB: job = '' } = env;
  const workflow = file?.replace(/(?<=\.ya?ml)@.*/s, '') ?? title;
  // On a shared Docker, the name has the id of the run or the job.
  const digest = hash('sha256', JSON.stringify([workflow, job, matrix, clusterName.replaceAll(/\d{8,}/g, '')]));
  return `kindguard-baseline-${job.replaceAll(/[^\w-]/g, '_').slice(0, 64)}-${digest.slice(0, 32)}-`;
}

/** Rejects with the reason. */
export async function askCache(world: World, request: CacheRequest): Promise<unknown> {
  // Finding what is wrong with a crafted file can take any amount of memory.
  const args = ['--max-old-space-size=512', entryPoint('cache-client')];
  const options = { input: JSON.stringify(request), within: request.within + 1000 };
  const answer = await runToExit(world, process.execPath, args, options)
    .then(({ stdout }) => JSON.parse(stdout) as CacheAnswer)
    .catch((error: unknown): CacheAnswer => ({ error: `the cache's client did not answer: ${messageOf(error)}` }));
  if (answer.error) throw new Error(unsigned(answer.error));
  return answer.data;
}
