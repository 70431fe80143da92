import type { Mark } from '../../base/cause.ts';
import { statesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { awaitedOf, thingOf, thingsOf } from '../facts.ts';
import type { Subject } from '../subject.ts';
import type { Awaited, Thing, Trouble } from '../trouble.ts';
import { hasOutlasted } from './containers.ts';
import { controllers } from './controller-source.ts';
import { controllerTroubles } from './controller-troubles.ts';
import { workloadsGuard } from './guard.ts';
import { missingObjects } from './missing-objects.ts';
import { podEpisodes, runsToCompletion } from './pod-episodes.ts';
import { pods } from './pod-source.ts';
import { podSpecs } from './pod-spec-source.ts';
import { podTroubles } from './pod-troubles.ts';
import { isClusterOwn, podsOfWorkload, seenPods, type SeenPod } from './workload-index.ts';

/** Pods, and the Deployments, DaemonSets, StatefulSets and Jobs that they belong to. */
export const workloads: Subject = {
  sources: [pods, podSpecs, ...controllers],
  guard: workloadsGuard,
  things: (recording) => [...thingsOf(recording, ...controllers), ...podThings(recording)],
  troubles(recording) {
    const ofPods = podTroubles(recording);
    return [...ofPods, ...controllerTroubles(recording, ofPods)].filter((each) => !isOwnStart(recording, each));
  },
  awaited: (recording) => [...awaitedControllers(recording), ...awaitedPods(recording)],
  dependencies: (_, trouble) => missingObjects(trouble),
};

// kindnet makes a node Ready after 10 s, and a CoreDNS that missed its first probe gets the next after 10 more.
const ownStart = 45_000;

/** The cluster is handed over once one pod of CoreDNS serves, so a job that fails at once finds the other starting. */
function isOwnStart(recording: Recording, { subject, since, until, isTransitional }: Trouble): boolean {
  if (!isTransitional || until !== Infinity || recording.endedAt - since > ownStart) return false;
  return podsOfWorkload(recording, subject).some(
    (pod) => !pod.gone && pod.last.state.ready && isClusterOwn(recording, pod),
  );
}

function podThings(recording: Recording): Thing[] {
  return [...seenPods(recording).values()].map((pod) => {
    const crashes = podEpisodes(pod, recording.endedAt).flatMap(({ crashes }) => crashes);
    const marks = crashes.map(({ at, container }): Mark => ({
      at,
      kind: 'restart',
      text: `${container.name} exited with ${container.exit.code}`,
    }));
    return { ...thingOf(pod), subject: pod.last.state.name.replace('/', '/pod/'), marks };
  });
}

function awaitedControllers(recording: Recording): Awaited[] {
  const states = controllers.flatMap((source) => statesOf(recording, source));
  const scheduled = new Set(states.flatMap(({ subject, isScheduled }) => (isScheduled ? subject : [])));
  return controllers
    .flatMap((source) => awaitedOf(recording, source, ({ lack }) => lack))
    .map((each) =>
      scheduled.has(each.subject)
        ? { ...each, why: `${each.why}, but its CronJob has more runs to come`, isSkipped: true }
        : each,
    );
}

/** A workload's status lags behind its pods. Those that it is replacing, or that have failed and been replaced, are its own affair. */
function awaitedPods(recording: Recording): Awaited[] {
  return [...seenPods(recording).values()].flatMap((pod) => {
    const { deleting, phase, ready, owner } = pod.last.state;
    if (pod.gone || runsToCompletion(pod)) return [];
    const isReplaced = owner && !pod.controller?.gone && (deleting ?? phase === 'Failed');
    if (isReplaced || (!deleting && phase === 'Succeeded')) return [];
    if (ready && !deleting) {
      const why = 'has only just started, and has no readiness probe to show that it works';
      return mayHaveCrashed(pod, recording.endedAt) ? { subject: pod.workload, why } : [];
    }
    return {
      subject: pod.workload,
      why: deleting ? 'is being deleted' : phase === 'Failed' ? 'has failed' : 'is not ready',
    };
  });
}

// A start's time is rounded down to the second, and the kubelet takes up to two more to report an exit.
const reportDelay = 4000;

/** A container without a probe is Ready as soon as it starts, even if it has exited by the time that is reported. */
function mayHaveCrashed({ last, spec }: SeenPod, now: number): boolean {
  const isProbed = (name: string) => spec?.containers.find((each) => each.name === name)?.isProbed;
  return last.state.containers.some((each) => !isProbed(each.name) && !hasOutlasted(each, now, reportDelay));
}
