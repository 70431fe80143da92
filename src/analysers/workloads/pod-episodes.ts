import { partsOf } from '../../base/subject.ts';
import { seenPods, type SeenPod } from '../../history/pods.ts';
import { hookOf, ownerReferenceOf } from '../../history/lineage.ts';
import { skew, type Span } from '../../history/spans.ts';
import { containersOf, type ContainerState } from '../../kube/pod-health.ts';
import { isPodReady, type Pod } from '../../kube/pods.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import type { Sighting } from '../../recording/lives.ts';
import { perRecording, seenUntil } from '../../recording/recording.ts';
import { specOf } from './diagnosis.ts';

/** A run of a container that ended although it should not have. */
export interface Crash {
  at: number;
  /** As it was seen with that run as its latest to end. */
  container: ContainerState & Required<Pick<ContainerState, 'exit'>>;
  /** The restart count that it ran with. */
  run: number;
}

/** A time in which a pod was not well. It goes on while the pod is Ready between two crashes. */
export interface PodEpisode extends Span {
  pod: SeenPod;
  /** The versions in it, up to the pod's deletion. */
  sightings: Sighting<Pod>[];
  crashes: Crash[];
  /** `deleted`: the pod was, before it got well. `failed`: it will not run again. */
  end: 'none' | 'recovered' | 'deleted' | 'failed';
}

export interface WorkloadEpisode extends PodEpisode {
  /** When the pod, or one that replaced it, was well. Infinity if none was. */
  recoveredAt: number;
  /** When its workload was well again. Infinity if it never was. */
  resolvedAt: number;
}

/** Helm waits for a hook that is a pod as it does for a Job. */
export const runsToCompletion = (pod: SeenPod): boolean =>
  /^(cron)?job$/.test(partsOf(pod.workload.subject).kind) ||
  (hookOf(pod) !== undefined && pod.last.state.spec?.restartPolicy !== 'Always');

const isWell = (pod: SeenPod, version: Pod): boolean =>
  version.status?.phase === 'Succeeded' || (!runsToCompletion(pod) && isPodReady(version));

/** Those of each workload. */
export const workloadEpisodes = perRecording((recording): WorkloadEpisode[][] =>
  [...Map.groupBy(seenPods(recording).values(), ({ workload }) => workload.uid).values()].map((pods) => {
    const all = pods.map((pod) => ({ pod, episodes: podEpisodes(pod, seenUntil(recording)) }));
    const recoveries = all.flatMap(({ pod, episodes }) => wellSince(pod, episodes) ?? []).sort((a, b) => a - b);
    return all
      .flatMap(({ episodes }) => episodes)
      .map((episode) => {
        const recoveredAt = recoveryOf(episode, recoveries);
        return { ...episode, recoveredAt, resolvedAt: recoveredAt < Infinity ? recoveredAt : otherEndOf(episode) };
      });
  }),
);

/** Since when the pod has been well for good, if it has. */
function wellSince(pod: SeenPod, episodes: PodEpisode[]): number | undefined {
  const last = episodes.at(-1);
  if (last) return last.end === 'recovered' ? last.until : undefined;
  return pod.first.state.metadata.deletionTimestamp ? undefined : pod.since;
}

/** A pod that is gone, or will not run again, stays its workload's problem until a healthy one has replaced it. */
function recoveryOf({ since, until, end }: PodEpisode, recoveries: number[]): number {
  if (end !== 'deleted' && end !== 'failed') return until;
  return Math.max(until, recoveries.find((at) => at > since && (end === 'deleted' || at >= until - skew)) ?? Infinity);
}

/** Where none has, it may still be over. */
function otherEndOf({ pod, until, end, crashes }: PodEpisode): number {
  if (end === 'none') return Infinity;
  const { controller } = pod;
  // An operator may run a pod for a task, and delete it before it is ever Ready. No other has to follow it.
  if (!controller && ownerReferenceOf(pod.first.state) && end === 'deleted' && crashes.length === 0) return until;
  if (!controller || (controller.deletedAt ?? Infinity) <= until + skew) return Infinity;
  // A rollback or a smaller scale makes it whole without any new pod.
  const whole = controller.sightings.find(({ at, state }) => at >= until - skew && readinessOf(state).is === 'ready');
  if (whole) return Math.max(whole.at, until);
  return end === 'failed' || runsToCompletion(pod) ? Infinity : until;
}

function podEpisodes(pod: SeenPod, endedAt: number): PodEpisode[] {
  const episodes: PodEpisode[] = [];
  const counted = new Set<string>();
  for (const [index, sighting] of pod.intact.entries()) {
    const { at, state } = sighting;
    const crashes = crashesIn(pod, sighting).filter(({ container, run }) => {
      const key = `${container.name} ${run}`;
      return !counted.has(key) && counted.add(key);
    });
    let episode = episodes.at(-1);
    if (crashes.length > 0 || !isWell(pod, state)) {
      const goesOn = episode && (episode.end === 'none' || (crashes.length > 0 && episode.crashes.length > 0));
      if (!episode || !goesOn) {
        const since = index === 0 ? (crashes[0]?.at ?? pod.since) : at;
        episodes.push((episode = { pod, since, until: Infinity, sightings: [], crashes: [], end: 'none' }));
      }
      Object.assign(episode, { until: Infinity, end: 'none' });
      episode.sightings.push(sighting);
      episode.crashes.push(...crashes);
    }
    if (episode?.end !== 'none') continue;
    if (state.status?.phase === 'Failed') return [...episodes.slice(0, -1), { ...episode, until: at, end: 'failed' }];
    if (isWell(pod, state)) Object.assign(episode, { until: at, end: 'recovered' });
  }

  const last = episodes.at(-1);
  const { deletedAt } = pod;
  if (last?.end === 'recovered' && isBetweenCrashes(last, deletedAt ?? endedAt))
    Object.assign(last, { until: Infinity, end: 'none' });
  if (last?.end === 'none' && deletedAt !== undefined) Object.assign(last, { until: deletedAt, end: 'deleted' });
  return episodes;
}

function isBetweenCrashes({ crashes, pod }: PodEpisode, now: number): boolean {
  const last = crashes.at(-1);
  const { state } = pod.intact.at(-1) ?? pod.last;
  return containersOf(state).some(
    (each) => last?.run && each.name === last.container.name && !hasOutlasted(pod, each, now),
  );
}

/** A container may be Ready between any two crashes. So it has to outlast the run that failed, or pass a probe that no run passed. */
export function hasOutlasted(pod: SeenPod, container: ContainerState, now: number): boolean {
  const { name, exit, runningSince, restarts } = container;
  // Running out of memory can take any time, and a long run was no crash loop.
  if (!exit || !runningSince || now - Date.parse(runningSince) >= 1.5 * Math.min(exit.ranFor, 30_000) + 5000)
    return true;
  const firstReady = pod.intact
    .flatMap(({ state }) => containersOf(state))
    .find((each) => each.name === name && each.healthy);
  return !pod.first.by && Boolean(specOf(pod, name)?.readinessProbe) && firstReady?.restarts === restarts;
}

function crashesIn(pod: SeenPod, { at, by, state }: Sighting<Pod>): Crash[] {
  return containersOf(state).flatMap((container) => {
    const { exit, restarts, runningSince, name } = container;
    // The kubelet makes this up for a container that it has lost, as of an evicted pod.
    if (!exit || exit.reason === 'ContainerStatusUnknown') return [];
    if (exit.code === 0 && (specOf(pod, name)?.isInit || state.spec?.restartPolicy !== 'Always')) return [];
    // A sidecar is stopped when its pod's work is done.
    const phase = state.status?.phase;
    if (restarts === 0 && (phase === 'Succeeded' || (phase === 'Failed' && specOf(pod, name)?.isSidecar))) return [];
    const run = runningSince ? restarts - 1 : restarts;
    return { at: (by && exit.at) || at, container: { ...container, exit }, run };
  });
}
