// A package's life on one node. Its entry is `{ stage, state }`; an uninstalled package has none.
//
//   install ──> uninstall ──> interrupt ──> (no entry)
//      ^────────────┘ cancelled

/** The stage that has to run now, if any. */
export function dueStage(entry, { enabled, apply }, deleting) {
  if (entry?.stage === 'interrupt') return 'interrupt'; // too late to cancel
  if (enabled && (apply || deleting)) return entry && 'uninstall';
  const installed = entry?.stage === 'install' && entry.state === 'complete';
  return installed || deleting ? undefined : 'install';
}

/** The entry once the stage's pod is in that phase. */
export function entryAfter(stage, phase) {
  if (phase !== 'Succeeded') return { stage, state: phase === 'Failed' ? 'failed' : 'running' };
  if (stage === 'install') return { stage, state: 'complete' };
  return stage === 'uninstall' ? { stage: 'interrupt', state: 'running' } : undefined;
}
