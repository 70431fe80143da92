import type { KubeObject } from '../kube/objects.ts';
import { perRecording } from '../recording/recording.ts';
import { objectsOf, tracked, type Tracked } from './objects.ts';
import { lastOf, runsOf } from './spans.ts';

/** A Helm release from its install to its uninstall. It is no object, but is known like one. */
export interface Release extends Tracked {
  /** The Secret of each revision, the oldest first. */
  records: Tracked[];
}

export const revisionOf = ({ first }: Tracked): number => Number(first.state.metadata.labels?.version);

/** When the record first had a status such as `pending-install`, `deployed`, `failed` or `uninstalling`. */
export function reached({ sightings }: Tracked, wanted: RegExp): { at: number; status: string } | undefined {
  const statuses = sightings.map(({ at, state }) => ({ at, status: state.metadata.labels?.status ?? '' }));
  return statuses.find(({ status }) => wanted.test(status));
}

export const helmReleasesOf = perRecording((recording): Release[] => {
  const nameOf = ({ first }: Tracked) => first.state.metadata.labels?.name ?? '';
  const byName = Map.groupBy(objectsOf(recording, 'helm-records'), (each) => `${each.namespace} ${nameOf(each)}`);
  const all = [...byName.values()].flatMap(installations).map((records) => {
    const [first, last] = [records[0], lastOf(records)];
    const state: KubeObject = { kind: 'Release', metadata: { namespace: first.namespace, name: nameOf(first) } };
    const sighting = { at: first.since, state };
    const life = { ...last, uid: `release ${first.uid}`, sightings: [sighting], first: sighting, last: sighting };
    return { ...tracked(life, 'releases'), deletedAt: reached(last, /^uninstall/)?.at ?? last.gone?.at, records };
  });
  return all.sort((a, b) => a.since - b.since);
});

/** A name is free again once its release has been uninstalled. A list gives the revisions in the order of their names. */
function installations(records: Tracked[]) {
  const inOrder = records.toSorted((a, b) => a.since - b.since || revisionOf(a) - revisionOf(b));
  return runsOf(inOrder, (record, before) => revisionOf(record) > revisionOf(before));
}
