import type { Sighting } from '../../recording/lives.ts';
import { beginningOf, deletionOf } from '../facts.ts';
import { partsOf, type Span } from '../trouble.ts';
import { isOfFormat1, type KeptContainer, type PodState } from './pod-source.ts';
import type { SeenPod } from './workload-index.ts';

/** A run of a container that ended although it should not have. */
export interface Crash {
  at: number;
  /** As it was seen with that run as its latest to end. */
  container: KeptContainer & Required<Pick<KeptContainer, 'exit'>>;
  /** The restart count that it ran with. */
  run: number;
}

/** A time in which a pod was not well. It goes on while the pod is Ready between two crashes. */
export interface PodEpisode extends Span {
  pod: SeenPod;
  /** The states in it, up to the pod's deletion. */
  states: PodState[];
  crashes: Crash[];
  /** `deleted`: the pod was, before it got well. `failed`: it will not run again. Both leave `until` to the workload. */
  end: 'none' | 'recovered' | 'deleted' | 'failed';
  wasNeverReady: boolean;
}

export const runsToCompletion = ({ workload }: SeenPod): boolean => /^(cron)?job$/.test(partsOf(workload).kind);

function isWell(pod: SeenPod, state: PodState): boolean {
  if (isOfFormat1(state)) return state.containers.every(({ healthy }) => healthy);
  return state.phase === 'Succeeded' || (!runsToCompletion(pod) && Boolean(state.ready));
}

/** Since when the pod has been well for good, if it has. */
export function wellSince(pod: SeenPod, episodes: PodEpisode[]): number | undefined {
  const last = episodes.at(-1);
  if (last) return last.end === 'recovered' ? last.until : undefined;
  return pod.first.state.deleting ? undefined : beginningOf(pod);
}

export function podEpisodes(pod: SeenPod, endedAt: number): PodEpisode[] {
  const deletedAt = deletionOf(pod);
  // How a container ends when its pod is deleted says nothing about its health.
  const deletion = pod.sightings.findIndex(({ state }) => state.deleting);
  const sightings = deletion < 0 ? pod.sightings : pod.sightings.slice(0, deletion);
  const episodes: PodEpisode[] = [];
  const counted = new Set<string>();
  for (const [index, sighting] of sightings.entries()) {
    const { at, state } = sighting;
    const crashes = crashesIn(pod, sighting).filter(({ container, run }) => {
      const key = `${container.name} ${run}`;
      return !counted.has(key) && counted.add(key);
    });
    let episode = episodes.at(-1);
    if (crashes.length > 0 || !isWell(pod, state)) {
      const goesOn = episode && (episode.end === 'none' || (crashes.length > 0 && episode.crashes.length > 0));
      if (!episode || !goesOn) {
        const since = index === 0 ? (crashes[0]?.at ?? beginningOf(pod)) : at;
        episode = { pod, since, until: Infinity, states: [], crashes: [], end: 'none', wasNeverReady: index === 0 };
        episodes.push(episode);
      }
      Object.assign(episode, { until: Infinity, end: 'none' });
      episode.states.push(state);
      episode.crashes.push(...crashes);
    }
    if (episode?.end !== 'none') continue;
    if (state.phase === 'Failed') return [...episodes.slice(0, -1), { ...episode, until: at, end: 'failed' }];
    if (isWell(pod, state)) Object.assign(episode, { until: at, end: 'recovered' });
  }

  const last = episodes.at(-1);
  if (last?.end === 'recovered' && isBetweenCrashes(last, deletedAt ?? endedAt))
    Object.assign(last, { until: Infinity, end: 'none' });
  if (last?.end === 'none' && deletedAt !== undefined) Object.assign(last, { until: deletedAt, end: 'deleted' });
  return episodes;
}

/** A container with no readiness probe is Ready between any two crashes, so it has to outlast the run that failed. */
function isBetweenCrashes({ crashes, until, pod }: PodEpisode, now: number): boolean {
  const last = crashes.at(-1);
  if (!last || last.run === 0 || pod.last.state.phase === 'Succeeded') return false;
  return now - until < 1.5 * last.container.exit.ranFor + 5000;
}

function crashesIn(pod: SeenPod, { at, by, state }: Sighting<PodState>): Crash[] {
  return state.containers.flatMap((container) => {
    const { exit, restarts, runningSince, waiting, name } = container;
    // The kubelet makes this up for a container that it has lost, as of an evicted pod.
    if (!exit || exit.reason === 'ContainerStatusUnknown') return [];
    const isInit = pod.spec?.containers.find((each) => each.name === name)?.isInit;
    const mayEnd = isInit ?? (pod.spec ? pod.spec.restartPolicy !== 'Always' : waiting !== 'CrashLoopBackOff');
    if (exit.code === 0 && mayEnd) return [];
    // A sidecar is stopped when its pod's work is done.
    if (state.phase === 'Succeeded' && restarts === 0) return [];
    const run = runningSince ? restarts - 1 : restarts;
    return [{ at: (by && exit.at) || at, container: { ...container, exit }, run }];
  });
}
