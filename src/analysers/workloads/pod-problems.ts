import { ranked } from '../../base/choice.ts';
import { eventsAbout } from '../../history/events.ts';
import { isClusterOwn, podsOfWorkload } from '../../history/pods.ts';
import { overdueAt, runsOf, skew } from '../../history/spans.ts';
import { containersOf } from '../../kube/pod-health.ts';
import { isPodReady } from '../../kube/pods.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Problem } from '../problem.ts';
import { traitsOf } from '../reasons.ts';
import type { Diagnosis } from './diagnosis.ts';
import { runsToCompletion, workloadEpisodes, type WorkloadEpisode } from './pod-episodes.ts';
import { crashFault, evictionFault, unreadyFault } from './run-faults.ts';
import { creationFault, pullFault, schedulingFault } from './start-faults.ts';

/** Problems are told of the workload: one for each way in which its pods were unwell at one time. */
export const podProblems = (recording: Recording): Problem[] =>
  workloadEpisodes(recording).flatMap((episodes) => {
    const ofTheJob = episodes.filter((episode) => !isPartOfClustersStart(recording, episode));
    const alike = Map.groupBy(ofTheJob, (episode) => diagnose(recording, episode, 1).reason);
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

export function diagnose(recording: Recording, episode: WorkloadEpisode, crashCount: number): Diagnosis {
  const { pod, sightings, crashes } = episode;
  // One that got well is told by what held it up, and not by the last moment of its start.
  const held = sightings.findLast(({ state }) => containersOf(state).some(({ pull }) => pull));
  const { state: version } = (episode.end === 'recovered' ? held : undefined) ?? sightings.at(-1) ?? pod.last;
  const events = eventsAbout(recording, pod, episode);
  const stateOf = (container?: string) => containersOf(version).find(({ name }) => name === container);
  const crash = crashes.findLast(({ container }) => stateOf(container.name)?.healthy === false) ?? crashes.at(-1);
  // A container that crashed at first and has long been running, but not ready, has another problem now.
  const running =
    Math.min(episode.until, recording.endedAt) - Date.parse(stateOf(crash?.container.name)?.runningSince ?? '');
  const isPast = episode.end !== 'recovered' && running > 1.5 * (crash?.container.exit.ranFor ?? 0) + 20_000;
  return (
    evictionFault(recording, pod, version) ??
    schedulingFault(recording, pod, version) ??
    pullFault(recording, episode, version) ??
    creationFault(recording, pod, version, events) ??
    (crash && !isPast
      ? crashFault(recording, pod, crash, crashCount, events)
      : unreadyFault(recording, episode, version, events))
  );
}

/** Episodes that overlap are one problem, and so is what recurs from pod to pod, as an eviction does. */
function joined(episodes: WorkloadEpisode[]) {
  let until = -Infinity;
  const inOrder = episodes.toSorted((a, b) => a.since - b.since);
  return runsOf(inOrder, ({ since, end }, before) => {
    until = Math.max(until, before.resolvedAt);
    return since <= until + skew || (end === 'failed' && before.end === 'failed');
  });
}

function problemOf(recording: Recording, run: [WorkloadEpisode, ...WorkloadEpisode[]]): Problem {
  const [first] = run;
  // Of those that last longest, one that has said the most.
  const [telling = first] = ranked(run.toReversed(), (each) => [each.resolvedAt, each.crashes.length, each.since]);
  const count = run.reduce((sum, { crashes }) => sum + Math.max(crashes.length, (crashes.at(-1)?.run ?? -1) + 1), 0);
  const diagnosis = diagnose(recording, telling, count);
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
