import type { Moment } from '../../base/finding.ts';
import { conditionOf, type Life, type Release, type TimedEvent } from './releases.ts';

/** How each action that helm-controller reports is told, and whether it is a setback. */
const wordings = new Map<string | undefined, Omit<Moment, 'at'>>([
  ['InstallSucceeded', { what: 'installed' }],
  ['UpgradeSucceeded', { what: 'upgraded' }],
  ['InstallFailed', { what: 'an install failed', bad: true }],
  ['UpgradeFailed', { what: 'an upgrade failed', bad: true }],
  ['TestFailed', { what: 'a Helm test failed', bad: true }],
  ['UninstallFailed', { what: 'an uninstall failed', bad: true }],
  ['RollbackSucceeded', { what: 'it was rolled back', bad: true }],
  ['RollbackFailed', { what: 'a rollback failed', bad: true }],
]);

export interface Action extends Moment {
  reason?: string;
  evidence: string;
}

/** What the controller did to the release, apart from uninstalls, in order. */
export function actionsOf({ lives, events }: Release): Action[] {
  const eventsByUid = Map.groupBy(events, ({ uid }) => uid);
  return lives.flatMap((life) => actionsIn(life, eventsByUid.get(life.uid) ?? [])).sort((a, b) => a.at - b.at);
}

/** Conditions, Events, snapshots and counters tell the same story. Each adds only what those before it lack. */
function actionsIn(life: Life, events: TimedEvent[]): Action[] {
  const watched = fromConditions(life);
  const told = new Set(watched.map(({ reason }) => reason));
  const untold = events.filter(({ reason }) => !told.has(reason));
  const actions = [...watched, ...untold.flatMap((event) => action(event.at, event, `an Event ${event.reason}`))];
  return actions.some(({ bad }) => bad) ? actions : [...actions, ...fromLeftovers(life)];
}

function fromConditions({ sightings }: Life): Action[] {
  return sightings.flatMap(({ at, state }, index) =>
    state.conditions.flatMap((condition) => {
      const { type, status, reason = '' } = condition;
      const isNew = reason !== conditionOf(sightings[index - 1]?.state, type)?.reason;
      return type !== 'Ready' && isNew ? action(at, condition, `the condition ${type}=${status} (${reason})`) : [];
    }),
  );
}

function fromLeftovers({ sightings }: Life): Action[] {
  for (const { at, state } of sightings) {
    const failed = state.history.find(({ status }) => status === 'failed');
    const evidence = failed
      ? `the snapshot ${failed.release}.v${failed.version} is failed`
      : state.failures && `its failure counters stand at ${state.failures}`;
    if (evidence) return [{ at, what: 'an attempt had failed', bad: true, evidence }];
  }
  return [];
}

function action(at: number, { reason, cause }: { reason?: string; cause?: string }, evidence: string): Action[] {
  const wording = wordings.get(reason);
  if (!wording) return [];
  return [{ at, ...wording, what: cause ? `${wording.what} (${cause})` : wording.what, reason, evidence }];
}
