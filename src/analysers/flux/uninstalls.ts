import type { ReleaseState } from './release-state.ts';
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

/** Each time that the release was removed, in order. A deletion that nothing followed is not one of them. */
export function uninstallsOf({ lives, events }: Release): Uninstall[] {
  const eventsByUid = Map.groupBy(events, ({ uid }) => uid);
  const within = lives.flatMap((life) => withHindsight(life, watchedUninstalls(life), eventsByUid.get(life.uid) ?? []));
  return [...recreations(lives, events), ...within].sort((a, b) => a.at - b.at);
}

function recreations(lives: Life[], events: TimedEvent[]): Uninstall[] {
  const recreated = (at: number, { last }: Life, evidence: string): Uninstall => ({
    at,
    cause: 'recreated',
    neverRemovesItself: neverRemovesItself(last.state),
    evidence: [evidence],
  });
  return lives.flatMap((life, index) => {
    const earlier = lives[index - 1];
    if (earlier) {
      return recreated(
        earlier.gone?.at ?? life.first.at,
        earlier,
        `its uid changed from ${earlier.uid} to ${life.uid}`,
      );
    }
    const known = new Set(lives.map(({ uid }) => uid));
    const event = events.findLast(({ uid, reason }) => uid && !known.has(uid) && uninstallReasons.has(reason));
    if (!event || !predatesRecording(life)) return [];
    return recreated(event.at, life, `an Event ${event.reason} for an earlier object of this name`);
  });
}

/** One uninstall leaves several signs over several writes. They are joined by the installation that was removed. */
function watchedUninstalls({ sightings }: Life): Uninstall[] {
  const uninstalls = new Map<string | undefined, Uninstall>();
  let previous: ReleaseState | undefined;
  let installed: ReleaseState['history'][number] | undefined;
  for (const { at, state } of sightings) {
    if (state.malformed) continue;
    const current = installed ?? state.history[0];
    const signs = [
      ...(state.deleting ? [] : removalSigns(state, previous)),
      ...reinstallSigns(state, previous, installed),
    ];
    for (const { cause, evidence, installation = current?.firstDeployed } of signs) {
      const uninstall = uninstalls.get(installation);
      if (!uninstall) {
        uninstalls.set(installation, {
          at,
          cause,
          neverRemovesItself: neverRemovesItself(state),
          evidence: [evidence],
        });
      } else if (!uninstall.evidence.includes(evidence)) {
        uninstall.evidence.push(evidence);
        if (cause === 'remediation' || cause === 'target') uninstall.cause = cause;
      }
    }
    previous = state;
    installed = state.history[0] ?? installed;
  }
  return [...uninstalls.values()];
}

function* removalSigns(state: ReleaseState, previous: ReleaseState | undefined): Generator<Sign> {
  for (const [type, cause] of [
    ['Remediated', 'remediation'],
    ['Released', 'target'],
  ] as const) {
    const [now, before] = [conditionOf(state, type), conditionOf(previous, type)];
    if (
      now?.reason &&
      uninstallReasons.has(now.reason) &&
      (now.reason !== before?.reason || now.since !== before.since)
    ) {
      yield { cause, evidence: `the condition ${type}=${now.status} (${now.reason})` };
    }
  }
  for (const { status, release, version, firstDeployed } of state.history) {
    if (status !== 'uninstalling' && status !== 'uninstalled') continue;
    yield {
      cause: 'unexplained',
      evidence: `the snapshot ${release}.v${version} is ${status}`,
      installation: firstDeployed,
    };
  }
}

/** `helm uninstall` leaves no mark of its own: the controller finds the release missing, and installs it again. */
function* reinstallSigns(
  state: ReleaseState,
  previous: ReleaseState | undefined,
  installed: ReleaseState['history'][number] | undefined,
): Generator<Sign> {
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
  const [first] = watched;
  if (first) {
    if (event) first.evidence.push(`an Event ${event.reason}`);
    return watched;
  }
  const inferred = (at: number, cause: UninstallCause, evidence: string): Uninstall[] => [
    { at, cause, neverRemovesItself: neverRemovesItself(life.first.state), evidence: [evidence] },
  ];
  if (event) {
    const times = event.count > 1 ? `, ${event.count} times` : '';
    return inferred(event.at, event.remediation ? 'remediation' : 'target', `an Event ${event.reason}${times}`);
  }
  const installs = events.filter(({ reason }) => reason === 'InstallSucceeded');
  const installCount = installs.reduce((sum, { count }) => sum + count, 0);
  const latest = installs.at(-1);
  if (latest && installCount > 1) return inferred(latest.at, 'outside', `${installCount} Events InstallSucceeded`);
  if (wasRemediated(life.first.state)) {
    return inferred(life.first.at, 'remediation', 'its counters show an install that succeeded after a failure');
  }
  return [];
}
