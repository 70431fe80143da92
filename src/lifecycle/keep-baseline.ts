import { messageOf } from '../base/errors.ts';
import { entryPoint, runToExit } from '../base/process.ts';
import { formatDuration } from '../base/time.ts';
import { withDeadline, type World } from '../base/world.ts';
import type { Baseline } from '../baseline/baseline.ts';
import type { Asking } from '../diagnostics/find-causes.ts';
import { askCache, hasCache } from '../github/cache.ts';
import { askRecorder } from '../recording/recorder-process.ts';
import type { Session } from '../session/session.ts';

const timeToRestore = 10_000;

/** How long saving may hold up the post step, in all. The rest of 2 s is for ending it. */
const allowance = 1900;

/** `folder` has the diagnostics of a green run. Without it, the baseline comes from the cache, if the session keeps any. */
export function baselineLoader({ baselineKey: prefix }: Session, folder?: string): Asking['loadBaseline'] {
  if (folder !== undefined) return async () => (await import('../diagnostics/find-causes.ts')).baselineIn(folder);
  if (prefix === undefined) return undefined;
  return async (world) => {
    if (!hasCache(world.env)) throw new Error('this step has no access to the Actions cache');
    return (await askCache(world, { operation: 'restore', prefix, within: timeToRestore })) as Baseline;
  };
}

/** Resolves once the cluster is no longer needed, with a function that waits for the rest. Neither ever throws. */
export async function startSavingBaseline(world: World, session: Session): Promise<(() => Promise<void>) | undefined> {
  if (!session.baselineKey || session.state !== 'ready' || !hasCache(world.env) || world.signal.aborted)
    return undefined;
  let waited = 0;
  async function waitFor<T>(work: Promise<T>): Promise<T> {
    const began = performance.now();
    return work.finally(() => (waited += performance.now() - began));
  }
  function tell(outcome: string): void {
    if (world.env.RUNNER_DEBUG === '1')
      world.log.info(`The baseline was ${outcome} (the step waited ${formatDuration(waited)} for it)`);
  }
  const notSaved = (error: unknown) => `not saved: ${messageOf(error)}`;

  const request = await waitFor(withDeadline(world, allowance, (world) => catchUp(world, session))).catch(
    (error: unknown) => tell(notSaved(error)),
  );
  if (!request) return undefined;

  const late = new AbortController();
  const bounded = { ...world, signal: AbortSignal.any([world.signal, late.signal]) };
  const saving = save(bounded, session, request).then(() => 'saved', notSaved);
  return async () => {
    const timer = setTimeout(() => late.abort(new Error('the time ran out')), Math.max(0, allowance - waited));
    tell(await waitFor(saving));
    clearTimeout(timer);
  };
}

async function catchUp(world: World, session: Session): Promise<string> {
  const { request, answering } = askRecorder(world, session, 'causes');
  const failure = await answering;
  if (failure) throw new Error(failure);
  return request;
}

async function save(world: World, { folder, baselineKey = '', id }: Session, request: string): Promise<void> {
  const {
    code,
    stdout: json,
    stderr,
  } = await runToExit(world, process.execPath, [entryPoint('baseline-maker'), folder, request]);
  if (code !== 0) throw new Error(stderr.trim() || 'it could not be made');
  // An entry cannot be replaced, so each has a key of its own.
  await askCache(world, { operation: 'save', key: baselineKey + id, json, folder, within: 60_000 });
}
