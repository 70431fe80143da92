import type { ReleaseState, Snapshot } from './release-state.ts';
import { conditionOf, isReady, predatesRecording, type Life, type Release, type TimedEvent } from './releases.ts';

export type UninstallCause = 'remediation' | 'target' | 'recreated' | 'outside' | 'unexplained';

export interface Uninstall {
  at: number;
  cause: UninstallCause;
  /** By the spec that it had at the time. */
  neverRemovesItself: boolean;
  evidence: string[];
}

interface Sign {
  cause: UninstallCause;
  evidence: string;
  /** The `firstDeployed` of the installation that was removed, where the sign itself tells. */
  installation?: string;
}

const uninstallReasons = new Set(['UninstallSucceeded', 'UninstallFailed']);

/** An active retry wins over any remediation, so only an upgrade that does not retry can uninstall. */
const neverRemovesItself = ({ installStrategy, upgradeStrategy, upgradeRemediation }: ReleaseState): boolean =>
  installStrategy === 'RetryOnFailure' && (upgradeStrategy === 'RetryOnFailure' || upgradeRemediation !== 'uninstall');

function uninstall(at: number, cause: UninstallCause, state: ReleaseState, evidence: string): Uninstall {
  return { at, cause, neverRemovesItself: neverRemovesItself(state), evidence: [evidence] };
}

/** Each time that the release was removed, in order. A deletion that nothing followed is not one of them. */
export function uninstallsOf({ lives, events }: Release): Uninstall[] {
  const eventsByUid = Map.groupBy(events, ({ uid }) => uid);
  const within = lives.flatMap((life) => withHindsight(life, watchedUninstalls(life), eventsByUid.get(life.uid) ?? []));
  return [...recreations(lives, events), ...within].sort((a, b) => a.at - b.at);
}

function recreations(lives: Life[], events: TimedEvent[]): Uninstall[] {
  return lives.flatMap((life, index) => {
    const earlier = lives[index - 1];
    const change = `its uid changed from ${earlier?.uid} to ${life.uid}`;
    if (earlier) return uninstall(earlier.gone?.at ?? life.first.at, 'recreated', earlier.last.state, change);
    const known = new Set(lives.map(({ uid }) => uid));
    const event = events.findLast(({ uid, reason }) => uid && !known.has(uid) && uninstallReasons.has(reason));
    if (!event || !predatesRecording(life)) return [];
    return uninstall(
      event.at,
      'recreated',
      life.last.state,
      `an Event ${event.reason} for an earlier object of this name`,
    );
  });
}

/** One uninstall leaves several signs over several writes. They are joined by the installation that was removed. */
function watchedUninstalls({ sightings }: Life): Uninstall[] {
  const uninstalls = new Map<string | undefined, Uninstall>();
  let previous: ReleaseState | undefined;
  let installed: Snapshot | undefined;
  for (const { at, state } of sightings) {
    if (state.malformed) continue;
    const current = installed ?? state.history[0];
    const signs = [
      ...(state.deleting ? [] : removalSigns(state, previous)),
      ...reinstallSigns(state, previous, installed),
    ];
    for (const { cause, evidence, installation = current?.firstDeployed } of signs) {
      const known = uninstalls.get(installation);
      if (!known) uninstalls.set(installation, uninstall(at, cause, state, evidence));
      else if (!known.evidence.includes(evidence)) {
        known.evidence.push(evidence);
        if (cause === 'remediation' || cause === 'target') known.cause = cause;
      }
    }
    previous = state;
    installed = state.history[0] ?? installed;
  }
  return [...uninstalls.values()];
}

function* removalSigns(state: ReleaseState, previous: ReleaseState | undefined): Generator<Sign> {
  for (const [type, cause] of Object.entries({ Remediated: 'remediation', Released: 'target' } as const)) {
    const [now, before] = [conditionOf(state, type), conditionOf(previous, type)];
    if (
      now?.reason &&
      uninstallReasons.has(now.reason) &&
      (now.reason !== before?.reason || now.since !== before.since)
    )
      yield { cause, evidence: `the condition ${type}=${now.status} (${now.reason})` };
  }
  for (const { status, release, version, firstDeployed: installation } of state.history)
    if (status === 'uninstalling' || status === 'uninstalled')
      yield { cause: 'unexplained', evidence: `the snapshot ${release}.v${version} is ${status}`, installation };
}

/** `helm uninstall` leaves no mark of its own: the controller finds the release missing, and installs it again. */
function* reinstallSigns(state: ReleaseState, previous?: ReleaseState, installed?: Snapshot): Generator<Sign> {
  const [latest] = state.history;
  if (!installed || !latest) return;
  if (latest.release !== installed.release) {
    yield { cause: 'target', evidence: `its Helm release changed from ${installed.release} to ${latest.release}` };
  } else if (latest.firstDeployed && installed.firstDeployed && latest.firstDeployed !== installed.firstDeployed) {
    const evidence = `firstDeployed changed from ${installed.firstDeployed} to ${latest.firstDeployed}`;
    yield { cause: wasRemediated(state) ? 'remediation' : 'outside', evidence };
  } else if (state.installing && !previous?.installing) {
    yield { cause: 'outside', evidence: 'the controller began to install it again' };
  }
}

/** A failed install that is retried is retried as an upgrade. So a success by install must have followed an uninstall. */
const wasRemediated = (state: ReleaseState): boolean =>
  !neverRemovesItself(state) && state.lastAction === 'install' && state.failures !== undefined && isReady(state);

/** Events and counters back up what the watch saw, and are all that is left of what it did not see. */
function withHindsight(life: Life, watched: Uninstall[], events: TimedEvent[]): Uninstall[] {
  const wasDeleted = life.gone !== undefined || life.last.state.deleting;
  const event = events.find(({ reason, remediation }) => uninstallReasons.has(reason) && (remediation ?? !wasDeleted));
  if (event) watched[0]?.evidence.push(`an Event ${event.reason}`);
  if (watched.length > 0) return watched;
  const { at, state } = life.first;
  if (event) {
    const evidence = `an Event ${event.reason}${event.count > 1 ? `, ${event.count} times` : ''}`;
    return [uninstall(event.at, event.remediation ? 'remediation' : 'target', state, evidence)];
  }
  const installs = events.filter(({ reason }) => reason === 'InstallSucceeded');
  const latest = installs.at(-1);
  const count = installs.reduce((sum, { count }) => sum + count, 0);
  if (latest && count > 1) return [uninstall(latest.at, 'outside', state, `${count} Events InstallSucceeded`)];
  const evidence = 'its counters show an install that succeeded after a failure';
  return wasRemediated(state) ? [uninstall(at, 'remediation', state, evidence)] : [];
}
