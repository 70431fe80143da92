import { ranked } from '../../base/choice.ts';
import { eventsAbout } from '../../history/events.ts';
import { isClusterOwn, podsOfWorkload } from '../../history/pods.ts';
import { overdueAt, skew } from '../../history/spans.ts';
import { containersOf } from '../../kube/pod-health.ts';
import { isPodReady, type Pod } from '../../kube/pods.ts';
import type { Sighting } from '../../recording/lives.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import type { Problem } from '../problem.ts';
import { traitsOf } from '../reasons.ts';
import { specOf, type Diagnosis } from './diagnosis.ts';
import { runsToCompletion, workloadEpisodes, type Crash, type WorkloadEpisode } from './pod-episodes.ts';
import { crashFault, evictionFault, unreadyFault } from './run-faults.ts';
import { creationFault, pullFault, schedulingFault } from './start-faults.ts';

/** Problems are told of the workload: one for each way in which its pods were unwell at one time. */
export const podProblems = (recording: Recording): Problem[] =>
  workloadEpisodes(recording).flatMap((episodes) => {
    const ofTheJob = episodes.filter((episode) => !isPartOfClustersStart(recording, episode));
    const alike = Map.groupBy(ofTheJob, (episode) => diagnose(recording, episode).reason);
    return [...alike.values()].flatMap(joined).map((run) => problemOf(recording, run));
  });

/** What the cluster goes through before it is up is no news. */
function isPartOfClustersStart(recording: Recording, { pod, resolvedAt, crashes, sightings }: WorkloadEpisode) {
  if (!isClusterOwn(recording, pod)) return false;
  const readyTimes = podsOfWorkload(recording, pod.workload).map(
    (each) => each.sightings.find(({ state }) => isPodReady(state))?.at ?? Infinity,
  );
  return resolvedAt < Infinity && (sightings[0]?.at ?? 0) <= Math.min(...readyTimes) && crashes.length < 2;
}

/** Crashes are counted over `run`. */
export function diagnose(recording: Recording, episode: WorkloadEpisode, run = [episode]): Diagnosis {
  const { pod, sightings, end } = episode;
  // One that got well is told by what held it up, and not by the last moment of its start.
  const isPulling = ({ state }: Sighting<Pod>) => containersOf(state).some(({ pull }) => pull);
  const held = end === 'recovered' ? sightings.findLast(isPulling) : undefined;
  const { state: version } = held ?? sightings.at(-1) ?? pod.last;
  const events = eventsAbout(recording, pod, episode);
  const unstarted =
    evictionFault(recording, pod, version) ??
    schedulingFault(recording, pod, version) ??
    pullFault(recording, episode, version) ??
    creationFault(recording, episode, version, events);
  if (unstarted) return unstarted;
  const crash = presentCrash(recording, episode, version);
  return crash
    ? crashFault(recording, pod, crash, countAlike(run, crash), events)
    : unreadyFault(recording, episode, version, events);
}

/** Runs whose end was not seen are taken to have ended alike, unless another was seen that did not. */
const countAlike = (run: WorkloadEpisode[], { container: { name, exit } }: Crash): number =>
  run.reduce((sum, { crashes }) => {
    const alike = crashes.filter(({ container }) => container.name === name && container.exit.code === exit.code);
    return sum + Math.max(alike.length, alike.length === crashes.length ? (alike.at(-1)?.run ?? -1) + 1 : 0);
  }, 0);

/** Where a container crashed at first, and has completed since or long been running, the pod has another problem now. */
function presentCrash(recording: Recording, { pod, crashes, until, end }: WorkloadEpisode, version: Pod) {
  const stateOf = ({ container }: Crash) => containersOf(version).find(({ name }) => name === container.name);
  const crash = crashes.findLast((each) => stateOf(each)?.healthy === false) ?? crashes.at(-1);
  if (!crash || end === 'recovered') return crash;
  if (stateOf(crash)?.healthy && specOf(pod, crash.container.name)?.isInit) return undefined;
  const running = Math.min(until, seenUntil(recording)) - Date.parse(stateOf(crash)?.runningSince ?? '');
  return running > 1.5 * crash.container.exit.ranFor + 20_000 ? undefined : crash;
}

/** Episodes that overlap are one problem, and so is what recurs from pod to pod, as an eviction does. */
function joined(episodes: WorkloadEpisode[]) {
  const runs: { episodes: [WorkloadEpisode, ...WorkloadEpisode[]]; until: number }[] = [];
  for (const episode of episodes.toSorted((a, b) => a.since - b.since)) {
    const run = runs.at(-1);
    const recurs = episode.end === 'failed' && run?.episodes.at(-1)?.end === 'failed';
    if (run && (recurs || episode.since <= run.until + skew)) {
      run.episodes.push(episode);
      run.until = Math.max(run.until, episode.resolvedAt);
    } else runs.push({ episodes: [episode], until: episode.resolvedAt });
  }
  return runs.map((run) => run.episodes);
}

function problemOf(recording: Recording, run: [WorkloadEpisode, ...WorkloadEpisode[]]): Problem {
  const [first] = run;
  // Of those that last longest, one that has said the most.
  const [telling = first] = ranked(run.toReversed(), (each) => [each.resolvedAt, each.crashes.length, each.since]);
  const diagnosis = diagnose(recording, telling, run);
  const [before, last] = run.filter(({ end }) => end === 'failed').slice(-2);
  const recurs = before && last && !runsToCompletion(last.pod) ? overdueAt(last.since, last.since - before.since) : 0;
  return {
    ...diagnosis,
    object: telling.pod.workload,
    since: first.since,
    // Servers that need a Job's work, such as a migration, may crash before it has failed.
    shownAt: runsToCompletion(first.pod) ? undefined : first.crashes[0]?.at,
    until: Math.max(telling.resolvedAt, recurs),
    wasGivenUp:
      telling.end === 'deleted' && !traitsOf(diagnosis).isTransitional && telling.until - first.since > 15_000,
    evidence: diagnosis.evidence.map((each) => ({ ...each, at: each.at ?? telling.since })),
  };
}
