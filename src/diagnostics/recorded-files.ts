import { stringify } from 'yaml';
import { wholeLogs } from '../history/logs/logs.ts';
import { allObjects, type Tracked } from '../history/objects.ts';
import { seenPods } from '../history/pods.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { mapEntryTexts } from '../recording/entry-texts.ts';
import { sourceOfKind } from '../recording/entry.ts';
import type { Recording } from '../recording/recording.ts';
import { conditionsIn } from '../readiness/conditions.ts';
import { statusOf } from '../readiness/expectation.ts';
import { conditionText } from '../readiness/verdict.ts';
import type { Bundle } from './bundle.ts';

// What only the recording still has once a test has cleaned up.

/** As it was last, or last before its deletion, which only shows how it was taken apart. */
const lastVersion = ({ sightings, last, gone }: Tracked) =>
  ((gone && sightings.findLast(({ state }) => !state.metadata.deletionTimestamp)) ?? last).state;

/** `objects/NAMESPACE/KIND.yaml`, with one document for each object that there has been. */
export async function addObjects(recording: Recording, bundle: Bundle): Promise<void> {
  // The API server serves all that is built in through these, and nobody has asked for them.
  const wanted = allObjects(recording).filter(({ resource }) => !resource.endsWith('.flowcontrol.apiserver.k8s.io'));
  const entries = wanted.map((object) => ({
    at: 0,
    source: sourceOfKind(object.resource),
    type: 'seen' as const,
    key: '',
    data: lastVersion(object),
  }));
  const filtered = await bundle.filtered(entries, (all, change) => all.map((entry) => mapEntryTexts(entry, change)));
  const documents = wanted.map(({ namespace = '_cluster', resource, deletedAt }, index) => ({
    path: `${namespace}/${resource}.yaml`,
    text: `---\n${deletedAt ? `# deleted at ${new Date(deletedAt).toISOString()}\n` : ''}${stringify(filtered[index]?.data, { lineWidth: 0, aliasDuplicateObjects: false })}`,
  }));
  for (const [path, all] of Map.groupBy(documents, ({ path }) => path))
    bundle.addFiltered(['objects', ...path.split('/')], all.map(({ text }) => text).join(''));
}

/** The cluster gives the logs of the pods that it still has. With `all`, it gives none. */
export function addRecordedLogs(recording: Recording, bundle: Bundle, all: boolean): void {
  const pods = [...seenPods(recording).values()];
  const namesakes = Map.groupBy(pods, ({ ref }) => ref.subject);
  const runs = Map.groupBy(wholeLogs(recording), ({ uid, container }) => `${uid} ${container}`);
  for (const [{ uid, container } = { uid: '', container: '' }, ...earlier] of runs
    .values()
    .map((each) => each.toSorted((a, b) => b.run - a.run))) {
    const pod = seenPods(recording).get(uid);
    if (!pod || !(all || pod.gone)) continue;
    // A StatefulSet's pods share a name.
    const folder = namesakes.get(pod.ref.subject)?.at(-1) === pod ? pod.name : `${pod.name}.${uid.slice(0, 8)}`;
    for (const { run, lines, times, unread } of runs.get(`${uid} ${container}`) ?? []) {
      const age = earlier.findIndex((each) => each.run === run);
      const path = [
        'pods',
        pod.namespace ?? '',
        folder,
        `${container}${age < 0 ? '' : age === 0 ? '.previous' : `.run-${run}`}.log`,
      ];
      bundle.add(path, lines.map((line, index) => `${new Date(times[index] ?? 0).toISOString()} ${line}\n`).join(''));
      if (unread) bundle.notes.push(`${path.join('/')}: ${unread}`);
    }
  }
}

/** How each custom resource stood last, as lines. */
export const resourceConditions = (recording: Recording): string[] =>
  allObjects(recording)
    .filter(({ resource }) => isCustomKind(resource))
    .flatMap((object) => {
      const status = statusOf(lastVersion(object));
      const phase = status.phase ?? status.state;
      const said = [
        ...(typeof phase === 'string' ? [`phase: ${phase}`] : []),
        ...conditionsIn(status.conditions).map(conditionText),
        ...(Object.keys(status).length > 0 ? [] : ['no status']),
      ];
      return [
        `${object.ref.subject}${object.gone ? ' (deleted)' : object.deletedAt ? ' (being deleted)' : ''}`,
        ...said.map((line) => `  ${line}`),
      ];
    });
