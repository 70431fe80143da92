import type { Cause } from '../base/cause.ts';
import { suggest } from '../base/schema-problems.ts';
import { counted, listed } from '../base/text.ts';
import { clockTime, formatDuration } from '../base/time.ts';
import { allObjects, objectsOf } from '../history/objects.ts';
import { skew } from '../history/spans.ts';
import { kindOfSource, sourceOfKind } from '../recording/entry.ts';
import { gapsOf, livesOf } from '../recording/lives.ts';
import { discoveryName, entriesOf, whyUnread, type Recording } from '../recording/recording.ts';

const titles: Record<string, string> = {
  [discoveryName]: 'the list of kinds',
  logs: "the containers' logs",
  requests: 'the audit log',
  runner: "the runner's load",
  [sourceOfKind('helm-records')]: "Helm's releases",
  'helm-templates': "the templates of Helm's releases",
};

/** What could not be read, so that it never passes for health. Sources with one reason share a line. */
export function unreadIn(recording: Recording): string[] {
  const sources = new Set([discoveryName, 'logs', 'requests', ...recording.entries.keys()]);
  const reasons = [...sources].flatMap((name) => {
    const title = titles[name] ?? kindOfSource(name);
    if (title === undefined) return [];
    const why = whyUnread(recording, { name });
    const blind = why?.replace(/^(the API server did not answer) \S+ \S+: .*/, '$1');
    // The first watch of a new kind may be refused, a moment before there is any object of it.
    const firstAt = livesOf(recording, { name })[0]?.first.at ?? Infinity;
    const gaps = gapsOf(recording, { name })
      .filter(({ since, until }) => !kindOfSource(name) || until - since > skew || firstAt <= until + 100)
      .slice(0, 3)
      .map(({ since, until }) => `not seen from ${clockTime(since)} to ${clockTime(until)}`);
    const thinned = entriesOf(recording, { name }).findLast(({ type }) => type === 'thinned');
    const cut = thinned ? `thinned out until ${clockTime(thinned.at)}, since the journal was past its budget` : [];
    return [blind ?? [], gaps, cut].flat().map((reason) => ({ title, reason }));
  });
  // The server names the kind in each of its refusals.
  const alike = Map.groupBy(reasons, ({ reason }) => reason.replace(/.*\b(Forbidden|Unauthorized): .*/, '$1'));
  const { flaw, readDirectlyAt, clusterDeleted } = recording;
  const titleOf = ({ title }: { title: string }) => title;
  const lines = [
    flaw && `part of the history: ${flaw}`,
    !flaw && readDirectlyAt && 'the history: this cluster is not recorded, so this is one read of how it is now',
    clusterDeleted && 'the last seconds: the job has deleted the cluster',
    ...alike.values().map((group) => `${listed(group.map(titleOf), 4)}: ${group[0]?.reason}`),
  ];
  return lines.flatMap((line) => line || []);
}

export const wasAnythingRead = (recording: Recording): boolean => allObjects(recording).length > 0;

/** Nothing is wrong in a namespace whose name is misspelt. */
export function unknownNamespaces(recording: Recording, namespaces: string[]): string[] {
  const known = [...new Set(objectsOf(recording, 'namespaces').map(({ name }) => name))];
  const unknown = namespaces.filter((name) => known.length > 0 && !known.includes(name));
  return unknown.map((name) => `the namespace "${name}": there has been none of that name. ${suggest(name, known)}`);
}

export function withoutCause(recording: Recording, namespaces: string[], causes: Cause[], did: string[]): string {
  if (namespaces.length > 0 && unknownNamespaces(recording, namespaces).length === namespaces.length)
    return `There has been no namespace ${listed(namespaces.map((name) => `"${name}"`))}, so nothing was looked at.`;
  const count = (resource: string) => objectsOf(recording, resource).length;
  const objects = `${counted(allObjects(recording).length, 'object')}, ${count('pods')} of them pods, in ${counted(count('namespaces'), 'namespace')}`;
  const isUnwell = causes.some(({ isOngoing }) => isOngoing);
  const verdict = isUnwell ? 'No cause is certain, but not all was well at the end.' : 'No cause found.';
  const watched = `kindguard watched ${objects} for ${formatDuration(recording.endedAt - recording.startedAt)}.`;
  return [verdict, ...did, 'The log of a step that failed may say more.', watched].join(' ');
}
