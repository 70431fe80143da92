import type { Mark } from '../../base/cause.ts';
import type { Recording } from '../../recording/recording.ts';
import { thingOf, thingsOf } from '../facts.ts';
import type { Subject } from '../subject.ts';
import type { Thing, Trouble } from '../trouble.ts';
import { controllers } from './controller-source.ts';
import { controllerTroubles } from './controller-troubles.ts';
import { workloadsGuard } from './guard.ts';
import { missingObjects } from './missing-objects.ts';
import { podEpisodes } from './pod-episodes.ts';
import { pods } from './pod-source.ts';
import { podSpecs } from './pod-spec-source.ts';
import { podTroubles } from './pod-troubles.ts';
import { isClusterOwn, podsOfWorkload, seenPods } from './workload-index.ts';

/** Pods, and the Deployments, DaemonSets, StatefulSets and Jobs that they belong to. */
export const workloads: Subject = {
  sources: [pods, podSpecs, ...controllers],
  guard: workloadsGuard,
  things: (recording) => [...thingsOf(recording, ...controllers), ...podThings(recording)],
  troubles(recording) {
    const ofPods = podTroubles(recording);
    return [...ofPods, ...controllerTroubles(recording, ofPods)].filter((each) => !isOwnStart(recording, each));
  },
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
