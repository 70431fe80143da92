import { counted, listed } from '../base/text.ts';
import { clockTime, formatDuration } from '../base/time.ts';
import { gapsOf } from '../recording/lives.ts';
import { blindSpot, entriesOf, type Recording } from '../recording/recording.ts';
import { serves, type Source } from '../recording/source.ts';
import type { Subject } from '../subjects/subject.ts';
import { partsOf, type Thing } from '../subjects/trouble.ts';

const titleOf = ({ title, name }: Source<unknown>): string => title ?? name;

/** What could not be read, so that it never passes for health. Sources with one reason share a line. */
export function unreadIn(recording: Recording, subjects: Subject[]): string[] {
  const sources = subjects.flatMap((subject) => subject.sources).filter((source) => serves(source, 'causes'));
  const reasons = sources.flatMap((source) => {
    const blind = blindSpot({ ...recording, flaw: undefined }, source)
      ?.replace(/^the recorder never read .*/, 'not recorded')
      .replace(/^(the API server did not answer) \S+ \S+: .*/, '$1');
    const gaps = gapsOf(recording, source)
      .slice(0, 3)
      .map(({ since, until }) => `not seen from ${clockTime(since)} to ${clockTime(until)}`);
    return [blind ?? [], gaps].flat().map((reason) => ({ title: titleOf(source), reason }));
  });
  const { flaw, readDirectlyAt, clusterDeleted } = recording;
  return [
    ...(flaw ? [`part of the history: ${flaw}`] : []),
    ...(!flaw && readDirectlyAt
      ? ['the history: this cluster is not recorded, so this is one read of how it is now']
      : []),
    ...(clusterDeleted ? ['the last seconds: the job has deleted the cluster'] : []),
    ...[...Map.groupBy(reasons, ({ reason }) => reason)].map(
      ([reason, group]) =>
        `${listed(
          group.map(({ title }) => title),
          4,
        )}: ${reason}`,
    ),
    ...subjects.flatMap(({ unread }) => unread?.(recording).slice(0, 10) ?? []),
  ];
}

export const wasAnythingRead = (recording: Recording, subjects: Subject[]): boolean =>
  subjects.some(({ sources }) =>
    sources.some((source) => entriesOf(recording, source).some(({ type }) => type === 'seen')),
  );

export function watchedIn({ startedAt, endedAt }: Recording, things: Thing[]): string {
  const count = (kind: string) => things.filter(({ subject }) => partsOf(subject).kind === kind).length;
  const objects = `${counted(things.length, 'object')}, ${count('pod')} of them pods, in ${counted(count('namespace'), 'namespace')}`;
  return `kindguard watched ${objects} for ${formatDuration(endedAt - startedAt)}.`;
}
