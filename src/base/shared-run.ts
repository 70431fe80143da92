import pLimit from 'p-limit';

/** Each call gets a run that starts after it. Calls that arrive during one run share the next. */
export function sharedRun(run: () => Promise<void>): () => Promise<void> {
  const inTurn = pLimit(1);
  let next: Promise<void> | undefined;
  function start(): Promise<void> {
    next = undefined;
    return run();
  }
  // Even a turn that is free begins only after this call has returned.
  return () => (next ??= inTurn(start));
}
