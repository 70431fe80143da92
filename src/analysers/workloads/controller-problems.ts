import { eventEvidence, eventsAbout, seenEvents, type SeenEvent } from '../../history/events.ts';
import { deletionOf, objectWith, ownerReferenceOf } from '../../history/lineage.ts';
import { episodesOf, type Episode } from '../../history/objects.ts';
import { podsOfWorkload, seenControllers, workloadOf } from '../../history/pods.ts';
import { overlap, skew } from '../../history/spans.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isWorkloadKind, progressOf, type Workload } from '../../kube/rollout.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import { conditionText, type Readiness } from '../../readiness/verdict.ts';
import { stateAt } from '../../recording/lives.ts';
import { indexed, type Recording } from '../../recording/recording.ts';
import { evidenceOf, linksTo, problemAbout, statusEvidence, type Problem } from '../problem.ts';

type Lack = Episode<KubeObject, Exclude<Readiness, { is: 'ready' }>>;

/** By reason and the workload's uid. A Deployment's are its ReplicaSets'. */
const eventsOfWorkload = indexed(seenEvents, ({ object, reason }, recording) => {
  const maker = objectWith(recording, object.uid);
  return [reason, maker && workloadOf(recording, maker).uid];
});

/** Adds what is wrong with a workload and shows in none of its pods, most often that they could not be made. */
export function withControllerProblems(recording: Recording, ofPods: Problem[]): Problem[] {
  const known = Map.groupBy(ofPods, ({ object }) => object.uid);
  const lacks = seenControllers(recording).flatMap((controller) =>
    episodesOf(controller, (version) => {
      const readiness = readinessOf(version);
      return readiness.is !== 'ready' && readiness;
    }),
  );
  const own = lacks.flatMap((lack): Problem | [] => {
    const { object, fault, since, until } = lack;
    const workload = workloadOf(recording, object);
    const refused = refusalOf(recording, lack);
    if (refused) return refused;
    const end = Math.min(until, deletionOf(recording, object.ref, since));
    const lasting = known.get(workload.uid)?.filter((each) => overlap(each, lack) && each.until >= end - 5000) ?? [];
    const failure = fault.is === 'failed' ? fault.conditions?.[0] : undefined;
    // That a Job ran out of time is news, since its pods only looked unfinished.
    if (lasting.length > 0 && failure?.reason !== 'DeadlineExceeded') return [];
    const runs = workload.uid === object.uid ? [] : podsOfWorkload(recording, workload);
    if (runs.some(({ last }) => last.at > since && last.state.status?.phase === 'Succeeded')) return [];
    const warning = eventsAbout(recording, object, lack).findLast(({ isWarning }) => isWarning);
    const common = { object: workload, since, until };
    if (failure) {
      const message = `has failed with ${failure.reason}: ${failure.message}`;
      return { ...common, reason: 'job-failed', message, evidence: [statusEvidence(conditionText(failure), since)] };
    }
    const sort = /^is (suspended|paused)|with OnDelete/.test(fault.why) ? ':held' : '';
    const reason = `${object.kind === 'Job' ? 'unfinished' : 'incomplete-rollout'}${sort}` as const;
    const message = `${fault.why}${warning ? `: ${warning.message}` : ''}`;
    return { ...common, reason, message, evidence: evidenceOf(warning), links: linksTo('suspects', [workload]) };
  });
  return [...ofPods, ...own];
}

function refusalOf(recording: Recording, lack: Lack): Problem | undefined {
  const { object, fault, since } = lack;
  const workload = workloadOf(recording, object);
  const event = eventsOfWorkload(recording, 'FailedCreate', workload.uid).findLast((each) => overlap(each, lack, skew));
  const refusal =
    fault.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message ??
    (event && !wasLetIn(recording, lack, event) ? event.message : undefined);
  if (!refusal) return undefined;
  return {
    ...problemAbout(workload, lack, 'pods-refused'),
    message: `cannot create its pods: ${reasonIn(refusal)}`,
    brief: 'cannot create its pods',
    evidence: [event ? eventEvidence(event) : statusEvidence(refusal, since)],
    clues: [{ text: refusal }],
  };
}

/** A quota lets some pods in as it refuses others, so pods of the same moment count only if they are all. */
function wasLetIn(recording: Recording, { object, version, until }: Lack, refusal: SeenEvent): boolean {
  const pods = podsOfWorkload(recording, workloadOf(recording, object)).filter(({ first }) => first.at <= until);
  const living = pods.filter(
    (pod) =>
      ownerReferenceOf(pod.first.state)?.uid === refusal.object.uid &&
      (pod.deletedAt ?? Infinity) > refusal.until &&
      !/Failed|Succeeded/.test(stateAt(pod, refusal.until)?.status?.phase ?? ''),
  );
  const { parallelism = 1, replicas = parallelism } = (version as { spec?: Record<string, number> }).spec ?? {};
  const wanted = isWorkloadKind(object.kind) ? progressOf(version as Workload).wanted : replicas;
  return living.length >= Math.max(1, wanted) || pods.some(({ first }) => first.at > refusal.until + 1000);
}

/** Without the controller's preamble, which with long names would leave no room for the reason. */
export const reasonIn = (refusal: string): string =>
  refusal.replace(
    /^(\(combined from similar events\): )?(Error creating: |[Cc]reate Pod .*? error: )?(pods "[^"]*" is forbidden: |Internal error occurred: )?/,
    '',
  );
