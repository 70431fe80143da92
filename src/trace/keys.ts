import { allObjects, latestBy, type Ref, type Tracked } from '../history/objects.ts';
import { objectsCalled } from '../history/lineage.ts';
import { helmReleasesOf } from '../history/releases.ts';
import { perRecording, type Recording } from '../recording/recording.ts';

/** The API server keeps these for itself, and nobody has asked for them. */
const isOfServer = ({ resource }: Tracked): boolean => resource.endsWith('.flowcontrol.apiserver.k8s.io');

/** Each object that has a lane, by uid, with that lane's key. */
export const keyedObjects = perRecording((recording) => {
  const counts = new Map<string, number>();
  const all = [...allObjects(recording), ...helmReleasesOf(recording)].filter((each) => !isOfServer(each));
  const keyed = new Map<string, { key: string; object: Tracked }>();
  for (const object of all) {
    const { uid, subject } = object.ref;
    // An aggregated API may serve it again.
    if (keyed.has(uid)) continue;
    const count = (counts.get(subject) ?? 0) + 1;
    counts.set(subject, count);
    keyed.set(uid, { key: count > 1 ? `${subject}~${count}` : subject, object });
  }
  return keyed;
});

/** What did not exist at the time shares the lane of the object that had its name before or after. */
export function keyOf(recording: Recording, { uid, subject }: Ref, at: number): string {
  const keyed = keyedObjects(recording);
  return (keyed.get(uid) ?? keyed.get(latestBy(objectsCalled(recording, subject), at)?.uid ?? ''))?.key ?? subject;
}
