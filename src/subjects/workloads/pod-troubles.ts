import type { Recording } from '../../recording/recording.ts';
import { eventsAbout } from '../events/event-index.ts';
import { deletionOf } from '../facts.ts';
import { isNamedAfter, overdueAt, subjectOf, type Trouble } from '../trouble.ts';
import type { Diagnosis } from './diagnosis.ts';
import { podEpisodes, runsToCompletion, wellSince, type PodEpisode } from './pod-episodes.ts';
import { isOfFormat1 } from './pod-source.ts';
import { crashFault, evictionFault, unreadyFault } from './run-faults.ts';
import { creationFault, pullFault, schedulingFault } from './start-faults.ts';
import { isClusterOwn, seenPods, type SeenPod } from './workload-index.ts';

interface Diagnosed extends PodEpisode {
  diagnose: (crashCount: number) => Diagnosis;
}

/** Troubles are judged at the workload: one for each way in which its pods were unwell at one time. */
export function podTroubles(recording: Recording): Trouble[] {
  // A workload that is deleted and made again is another one.
  const lifeOf = (pod: SeenPod) =>
    pod.workload === pod.controller?.first.state.subject ? pod.controller.uid : pod.last.state.owner ? '' : pod.uid;
  const groups = Map.groupBy(seenPods(recording).values(), (pod) => `${pod.workload} ${lifeOf(pod)}`);
  return [...groups.values()].flatMap((pods) => troublesOf(recording, pods));
}

function troublesOf(recording: Recording, pods: SeenPod[]): Trouble[] {
  const episodes = new Map(pods.map((pod) => [pod, podEpisodes(pod, recording.endedAt)]));
  const recoveries = pods.flatMap((pod) => wellSince(pod, episodes.get(pod) ?? []) ?? []).sort((a, b) => a - b);
  const diagnosed = [...episodes.values()].flat().map((episode): Diagnosed => ({
    ...episode,
    until: endAtWorkload(episode, recoveries),
    diagnose: (count) => diagnose(recording, episode, count),
  }));
  const alike = Map.groupBy(diagnosed, (each) => each.diagnose(1).reason);
  const firstWell = pods.reduce((first, pod) => Math.min(first, firstReady(pod, episodes.get(pod) ?? [])), Infinity);
  const troubles = [...alike.values()].flatMap(joined).flatMap((run) => troubleOf(run, firstWell) ?? []);
  if (!pods.some((pod) => isClusterOwn(recording, pod))) return troubles;
  // What the cluster goes through before it is up is no news.
  return troubles.map((each) => ({ ...each, weight: 'cluster', isNotable: each.isNotable && each.since > firstWell }));
}

/** Being Ready between two crashes does not count. */
const firstReady = (pod: SeenPod, episodes: PodEpisode[]): number =>
  episodes.at(-1)?.crashes.length &&
  episodes.at(-1)?.end !== 'recovered' &&
  episodes.length <= 2 &&
  (episodes.at(-1)?.crashes[0]?.container.exit.ranFor ?? 0) < 60_000
    ? Infinity
    : (pod.sightings.find(({ state }) => (runsToCompletion(pod) ? state.phase === 'Succeeded' : state.ready))?.at ??
      Infinity);

/** A pod that is gone, or will not run again, stays its workload's trouble until a healthy one has replaced it. */
function endAtWorkload({ pod, since, until, end, crashes }: PodEpisode, recoveries: number[]): number {
  if (end !== 'deleted' && end !== 'failed') return until;
  const replacedAt = recoveries.find((at) => at > since && (end === 'deleted' || at >= until - 1000));
  if (replacedAt !== undefined) return Math.max(replacedAt, until);
  const { controller } = pod;
  // An operator may run a pod for a task, and delete it before it is ever Ready. No other has to follow it.
  if (!controller && pod.last.state.owner && end === 'deleted' && crashes.length === 0) return until;
  if (!controller || (deletionOf(controller) ?? Infinity) <= until + 2000) return Infinity;
  // A rollback or a smaller scale makes it whole without any new pod.
  const whole = controller.sightings.find(({ at, state }) => at >= until - 2000 && !state.lack);
  if (whole) return Math.max(whole.at, until);
  return end === 'failed' || runsToCompletion(pod) ? Infinity : until;
}

function diagnose(recording: Recording, episode: PodEpisode, crashCount: number): Diagnosis {
  const { pod, states, crashes } = episode;
  // One that got well is told by what held it up, and not by the last moment of its start.
  const state =
    (episode.end === 'recovered' && states.findLast(({ containers }) => containers.some(({ pull }) => pull))) ||
    (states.at(-1) ?? pod.last.state);
  const events = eventsAbout(recording, { subject: pod.last.state.name.replace('/', '/pod/'), uid: pod.uid }, episode);
  const isDown = (name: string) => state.containers.some((each) => each.name === name && !each.healthy);
  const crash = crashes.findLast(({ container }) => isDown(container.name)) ?? crashes.at(-1);
  // A container that crashed at first and has long been running, but not ready, has another trouble now.
  const runningSince = Date.parse(
    state.containers.find(({ name }) => name === crash?.container.name)?.runningSince ?? '',
  );
  const isPast =
    episode.end !== 'recovered' &&
    Math.min(episode.until, recording.endedAt) - runningSince > 1.5 * (crash?.container.exit.ranFor ?? 0) + 20_000;
  return (
    evictionFault(state) ??
    schedulingFault(recording, episode, state) ??
    pullFault(recording, episode, state) ??
    creationFault(episode, state, events) ??
    (crash && !isPast
      ? crashFault(recording, pod, crash, crashCount, events)
      : unreadyFault(recording, episode, state, events))
  );
}

/** Episodes that overlap are one trouble, and so is what recurs from pod to pod, as an eviction does. */
function joined(episodes: Diagnosed[]): Diagnosed[][] {
  const runs: Diagnosed[][] = [];
  let until = -Infinity;
  for (const episode of episodes.toSorted((a, b) => a.since - b.since)) {
    const last = runs.at(-1);
    if (last && (episode.since <= until + 2000 || (episode.end === 'failed' && last.at(-1)?.end === 'failed')))
      last.push(episode);
    else runs.push([episode]);
    until = Math.max(until, episode.until);
  }
  return runs;
}

function troubleOf(run: Diagnosed[], firstWell: number): Trouble | undefined {
  // Of those that last longest, one that has said the most.
  const telling = run
    .toSorted((a, b) => a.until - b.until || a.crashes.length - b.crashes.length || a.since - b.since)
    .at(-1);
  const [first] = run;
  if (!telling || !first) return undefined;
  const count = run.reduce((sum, { crashes }) => sum + Math.max(crashes.length, (crashes.at(-1)?.run ?? -1) + 1), 0);
  const diagnosis = telling.diagnose(count);
  // Its containers alone do not tell what a pod waits for, or whether it should.
  if (diagnosis.isTransitional && isOfFormat1(telling.pod.last.state)) return undefined;
  const [before, last] = run.filter(({ end }) => end === 'failed').slice(-2);
  const recurs = before && last && !runsToCompletion(last.pod) ? overdueAt(last.since, last.since - before.since) : 0;
  const { node } = telling.pod.last.state;
  const isLost = node && telling.crashes.some(({ container }) => container.exit.reason === 'Unknown');
  return {
    ...diagnosis,
    subject: telling.pod.workload,
    since: first.since,
    until: Math.max(telling.until, recurs),
    weight: 'blocking',
    wasNeverReady: firstWell > first.since + 1000 && firstWell >= telling.until,
    // A rollout that was given up is no rollout that came good.
    isNotable:
      diagnosis.isNotable ??
      (telling.end === 'deleted' && !diagnosis.isTransitional && telling.until - first.since > 15_000),
    needs: [...(diagnosis.needs ?? []), ...(isLost ? [subjectOf(undefined, 'Node', node)] : [])],
    // A Job such as `webhook-cert-create` is named after what it makes.
    mayWithhold: runsToCompletion(telling.pod) ? (missing) => isNamedAfter(telling.pod.workload, missing) : undefined,
    evidence: diagnosis.evidence.map((each) => ({ at: telling.since, ...each })),
  };
}
