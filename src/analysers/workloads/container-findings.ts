import type { Finding, Moment } from '../../base/finding.ts';
import { clockTime } from '../../base/time.ts';
import { isExpected } from '../../history/lineage.ts';
import { containerFault, containersOf } from '../../kube/pod-health.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import { statusEvidence } from '../problem.ts';
import { hasOutlasted, workloadEpisodes, type WorkloadEpisode } from './pod-episodes.ts';

const faultWords = { pull: 'could not pull its image', memory: 'was OOM-killed', crash: 'crashed repeatedly' };

/** One finding for each container of a workload that had a fault, however many pods that was in. */
export const containerFindings = (recording: Recording): Omit<Finding, 'check'>[] =>
  workloadEpisodes(recording).flatMap((episodes) => {
    const faults = episodes
      .filter(({ pod, since }) => !isExpected(recording, pod.ref, since))
      .flatMap((each) => faultsIn(each, seenUntil(recording)));
    return [...Map.groupBy(faults, ({ container }) => container).values()].flatMap((each) => findingOf(each) ?? []);
  });

function faultsIn(episode: WorkloadEpisode, now: number) {
  const { pod, sightings, crashes, until } = episode;
  const states = sightings.flatMap(({ at, state }) => containersOf(state).map((each) => ({ ...each, at })));
  return [...Map.groupBy(states, ({ name }) => name)].flatMap(([container, all]) => {
    // A later episode still shows the exit of an earlier one.
    const hasCrashed = crashes.some((crash) => crash.container.name === container);
    const faulty = all.filter((each) => containerFault(each) && (each.pull ?? hasCrashed));
    const fault = faulty.map(containerFault).at(-1);
    const first = faulty.find((each) => containerFault(each)?.kind === fault?.kind);
    if (!first || !fault) return [];
    // It may be well while its pod is not: a Job's pod runs on, or another container is not ready.
    const well = all[all.findLastIndex((each) => !each.healthy || !hasOutlasted(pod, each, Math.min(until, now))) + 1];
    const recoveredAt = Math.min(episode.recoveredAt, well?.at ?? Infinity);
    return { ...fault, container, at: first.at, pod, recoveredAt };
  });
}

function findingOf(faults: ReturnType<typeof faultsIn>): Omit<Finding, 'check'> | undefined {
  const lasting = faults.find(({ recoveredAt }) => recoveredAt === Infinity);
  const fault = lasting ?? faults[0];
  if (!fault) return undefined;
  const { container, kind, at, evidence: seen, pod } = fault;
  const { workload, namespace, name, deletedAt } = pod;
  const what = `container ${container} ${faultWords[kind]}`;
  const timeline: Moment[] = [{ at, what, bad: true }];
  if (!lasting) timeline.push({ at: Math.max(...faults.map((each) => each.recoveredAt)), what: 'recovered' });
  else if (deletedAt) timeline.push({ at: deletedAt, what: 'deleted' });
  const end = !lasting ? 'recovered' : deletedAt ? 'was deleted before it recovered' : 'has not recovered';
  const pods = new Set(faults.map((each) => each.pod)).size;
  const evidence = [statusEvidence(`Pod ${namespace}/${name}${pods > 1 ? ` (one of ${pods})` : ''}: ${seen}`, at)];
  const message = `${what} at ${clockTime(at)}, and ${end}`;
  return { subject: workload.subject, outcome: lasting ? 'warn' : 'pass', message, evidence, timeline };
}
