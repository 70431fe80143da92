import type { Moment } from '../../base/finding.ts';
import type { Gap } from '../../recording/lives.ts';
import { actionsOf, type Action } from './actions.ts';
import type { Life, Release } from './releases.ts';
import { uninstallsOf, type Uninstall, type UninstallCause } from './uninstalls.ts';

/** What happened to one release. */
export interface Story extends Release {
  uninstalls: Uninstall[];
  actions: Action[];
  /** The gaps in the watch in which an uninstall could have gone unseen. */
  gaps: Gap[];
}

export const uninstallWords: Record<UninstallCause, string> = {
  remediation: 'uninstalled by its own remediation',
  target: 'uninstalled because its release name, namespace or chart changed',
  recreated: 'deleted and re-created',
  outside: 'uninstalled from outside Flux, which installed it again',
  unexplained: 'uninstalled while it was not being deleted',
};

export const storyOf = (release: Release): Story => ({
  ...release,
  uninstalls: uninstallsOf(release),
  actions: actionsOf(release),
  gaps: release.lives.flatMap(hidingGaps),
});

/** A gap hides nothing if the same object has the same installation after it. */
function hidingGaps({ sightings, gone }: Life): Gap[] {
  const changed = sightings.filter(({ gap, state }, index) => {
    const before = sightings[index - 1]?.state;
    return gap && (!before || before.history[0]?.firstDeployed !== state.history[0]?.firstDeployed);
  });
  return [...changed, gone].flatMap((each) => each?.gap ?? []);
}

export function timelineOf({ lives, actions, uninstalls, gaps }: Story): Moment[] {
  return [
    ...lives.map(({ first }) => ({ at: first.at, what: first.by ? 'first seen' : 'created' })),
    ...actions.map(({ at, what, bad }) => ({ at, what, bad })),
    ...uninstalls.map(({ at, cause }) => ({ at, what: uninstallWords[cause], bad: true })),
    ...gaps.map(({ since }) => ({ at: since, what: 'a gap in the watch began', bad: true })),
    ...lives.slice(-1).flatMap(({ gone }) => (gone ? { at: gone.at, what: 'deleted' } : [])),
  ].sort((a, b) => a.at - b.at);
}
