import type { Finding, Moment } from '../../base/finding.ts';
import { clockTime } from '../../base/time.ts';
import { isExpected } from '../../history/lineage.ts';
import { containerFault } from '../../kube/pod-health.ts';
import type { Recording } from '../../recording/recording.ts';
import { containersOf, workloadEpisodes, type WorkloadEpisode } from './pod-episodes.ts';

const faultWords = { pull: 'could not pull its image', memory: 'was OOM-killed', crash: 'crashed repeatedly' };

/** One finding for each container of a workload that had a fault, however many pods that was in. */
export const containerFindings = (recording: Recording): Omit<Finding, 'check'>[] =>
  workloadEpisodes(recording).flatMap((episodes) => {
    const faults = episodes.filter(({ pod, since }) => !isExpected(recording, pod.ref, since)).flatMap(faultsIn);
    return [...Map.groupBy(faults, ({ container }) => container).values()].flatMap((each) => findingOf(each) ?? []);
  });

function faultsIn(episode: WorkloadEpisode) {
  const seen = episode.sightings.flatMap(({ at, state }) =>
    containersOf(state).flatMap((container) => {
      const fault = containerFault(container);
      // A later episode still shows the exit of an earlier one.
      const isOfEpisode =
        fault?.kind === 'pull' || episode.crashes.some((crash) => crash.container.name === container.name);
      return fault && isOfEpisode ? { ...fault, container: container.name, at, episode } : [];
    }),
  );
  return [...Map.groupBy(seen, ({ container }) => container).values()].flatMap((all) =>
    all.slice(-1).map((last) => ({ ...last, at: all[0]?.at ?? last.at })),
  );
}

function findingOf(faults: ReturnType<typeof faultsIn>): Omit<Finding, 'check'> | undefined {
  const lasting = faults.find(({ episode }) => episode.resolvedAt === Infinity);
  const fault = lasting ?? faults[0];
  if (!fault) return undefined;
  const { container, kind, at, evidence, episode } = fault;
  const { workload, namespace, name, deletedAt } = episode.pod;
  const what = `container ${container} ${faultWords[kind]}`;
  const timeline: Moment[] = [{ at, what, bad: true }];
  if (!lasting) timeline.push({ at: Math.max(...faults.map(({ episode }) => episode.resolvedAt)), what: 'recovered' });
  else if (deletedAt) timeline.push({ at: deletedAt, what: 'deleted' });
  const end = !lasting ? 'recovered' : deletedAt ? 'was deleted before it recovered' : 'has not recovered';
  const pods = new Set(faults.map(({ episode }) => episode.pod)).size;
  return {
    subject: workload.subject,
    outcome: lasting ? 'warn' : 'pass',
    message: `${what} at ${clockTime(at)}, and ${end}`,
    evidence: [
      { source: 'status', at, text: `Pod ${namespace}/${name}${pods > 1 ? ` (one of ${pods})` : ''}: ${evidence}` },
    ],
    timeline,
  };
}
