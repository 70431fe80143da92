import { shortened } from '../base/text.ts';
import type { Recording } from '../recording/recording.ts';
import { Lineage } from '../subjects/lineage.ts';
import type { Subject } from '../subjects/subject.ts';
import { isIn, partsOf, type Awaited } from '../subjects/trouble.ts';

export interface Standstill {
  /** One for each object, with the best reason that is known. */
  awaited: Awaited[];
  /** How many objects are there. */
  count: number;
  /** The named namespaces that hold none. */
  empty: string[];
}

/**
 * The first of the three questions, asked of the end of the recording alone. No namespace means all. With `owner`, it is
 * asked only of what that owns or has installed.
 */
export function awaitedIn(recording: Recording, subjects: Subject[], namespaces: string[], owner?: string): Standstill {
  const things = subjects.flatMap((subject) => subject.things?.(recording) ?? []);
  const lineage = new Lineage(things);
  const owned = owner === undefined ? undefined : lineage.descendants(owner);
  const isMeant = (subject: string) => isIn(namespaces, subject) && (owned?.has(subject) ?? true);
  const present = things.filter(({ subject, until }) => until === Infinity && isMeant(subject));
  const all = subjects
    .flatMap((subject) => subject.awaited?.(recording) ?? [])
    .filter(({ subject }) => isMeant(subject))
    .map((each) =>
      lineage.isExpected(each.subject, recording.endedAt)
        ? { ...each, why: `${each.why}, but is labelled as expected`, isSkipped: true }
        : each,
    )
    // Kinds of two groups may share a name.
    .sort((a, b) => Number(a.isSkipped ?? false) - Number(b.isSkipped ?? false));
  const troubles = all.length > 0 ? subjects.flatMap((subject) => subject.troubles?.(recording) ?? []) : [];
  const reasons = Map.groupBy(
    troubles.filter(({ until }) => until === Infinity),
    ({ subject }) => subject,
  );
  const awaited = [...Map.groupBy(all, ({ subject }) => subject).values()].flatMap(([first]) =>
    first
      ? { ...first, why: shortened((!first.isSkipped && reasons.get(first.subject)?.[0]?.message) || first.why, 500) }
      : [],
  );
  const inhabited = new Set([...present, ...awaited].map(({ subject }) => partsOf(subject).namespace));
  const count = present.filter(({ subject }) => partsOf(subject).kind !== 'namespace').length;
  return { awaited, count, empty: namespaces.filter((each) => !inhabited.has(each)) };
}
