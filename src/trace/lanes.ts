import type { Lane, Mark } from '../base/trace.ts';
import { requestsOfTheJob } from '../failures/job-requests.ts';
import { ancestry, ownerOf, releaseOf } from '../history/lineage.ts';
import type { Tracked } from '../history/objects.ts';
import { seenPods } from '../history/pods.ts';
import { containerState } from '../kube/pod-health.ts';
import { containerStatuses } from '../kube/pods.ts';
import { templateOf } from '../places/charts.ts';
import type { Recording } from '../recording/recording.ts';
import { registryNamespace } from '../registry/layout.ts';
import { keyedObjects } from './keys.ts';

/** A lane for each object, with no bars yet. */
export const objectLanes = (recording: Recording): Lane[] =>
  [...keyedObjects(recording).values()].map(({ key, object }) => {
    const { ref, since, until, deletedAt } = object;
    const owner = seenPods(recording).get(ref.uid)?.controller ?? ownerOf(recording, object);
    const deletion: Mark[] = deletedAt === undefined ? [] : [{ at: deletedAt, kind: 'deletion', text: 'deleted' }];
    return {
      key,
      subject: ref.subject,
      owner: owner && keyedObjects(recording).get(owner.uid)?.key,
      since,
      until: until === Infinity ? undefined : until,
      file: fileOf(recording, object),
      isClusterOwn: isPartOfCluster(recording, object) || undefined,
      bars: [],
      marks: [...exitsOf(object), ...deletion],
    };
  });

const ownNamespaces = ['kube-system', 'kube-public', 'kube-node-lease', 'local-path-storage', registryNamespace];

function isPartOfCluster(recording: Recording, object: Tracked): boolean {
  const { namespace, name, since, ref } = object;
  if (ancestry(recording, ref, since).some((each) => releaseOf(recording, each))) return false;
  if (namespace !== undefined)
    return ownNamespaces.includes(namespace) || (namespace === 'default' && name === 'kubernetes');
  // The server keeps whole seconds.
  return since < (requestsOfTheJob(recording)[0]?.at ?? recording.startedAt) - 1000;
}

function fileOf(recording: Recording, object: Tracked): string | undefined {
  const release = releaseOf(recording, object);
  return release && templateOf(recording, `${release.namespace}/${release.name}`, object.ref.subject);
}

function exitsOf({ kind, sightings }: Tracked): Mark[] {
  const marks = new Map<string, Mark>();
  for (const { at, by, state } of kind === 'Pod' ? sightings : [])
    for (const { name, exit } of state.metadata.deletionTimestamp ? [] : containerStatuses(state).map(containerState))
      if (exit?.code && !marks.has(`${name} ${exit.at}`))
        marks.set(`${name} ${exit.at}`, {
          at: (by && exit.at) || at,
          kind: 'restart',
          text: `${name} exited with ${exit.code}`,
        });
  return [...marks.values()];
}
