import { subjectOf } from '../base/subject.ts';
import type { Span } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';
import type { Baseline, ReducedObject, Value, Write } from './baseline.ts';
import { reduced } from './reduce.ts';
import { gistOf, rolesBetween } from './roles.ts';

type Place = Pick<Write, 'resource' | 'namespace' | 'name'>;

/** The part of the green run that matches a test's last writes, and what followed them. */
export interface Stretch extends Span {
  /** The green run's counterpart of the test's last write. */
  anchor: Write;
  /** The green run's names of the failed run's namespaces, as far as the writes show them. */
  namespaces: Map<string | undefined, string | undefined>;
}

export const subjectOfReduced = ({ namespace, kind, name = '' }: ReducedObject): string =>
  subjectOf(namespace, kind, name);

export const existsAt = ({ versions, gone }: ReducedObject, at: number): boolean =>
  (versions[0]?.at ?? Infinity) <= at && (gone?.at ?? Infinity) > at;

export function fieldsAt({ versions }: ReducedObject, time: number): Map<string, Value> {
  const fields = new Map<string, Value>();
  for (const { set } of versions.filter(({ at }) => at <= time))
    for (const [path, value] of Object.entries(set))
      if (value === null) fields.delete(path);
      else fields.set(path, value);
  return fields;
}

const namespaceOf = ({ resource, namespace, name }: Place): string | undefined =>
  resource === 'namespaces' ? name : namespace;

/** A failed run beside a green one. */
export class Comparison {
  readonly green: Baseline;
  readonly red: ReturnType<typeof reduced>;
  readonly roleOf: (text?: string) => string;
  readonly #problems: Set<string>;
  readonly #byRole: Map<string, ReducedObject[]>;

  constructor(recording: Recording, green: Baseline) {
    this.green = green;
    this.red = reduced(recording);
    this.roleOf = rolesBetween(green, this.red);
    this.#problems = new Set(green.problems.map((each) => this.#keyOfProblem(each)));
    this.#byRole = Map.groupBy(green.objects, (each) => this.keyOf(each));
  }

  keyOf({ resource, namespace, name }: Place): string {
    return [resource, this.roleOf(namespace), this.roleOf(name)].join(' ');
  }

  /** The green run had this problem too. */
  isUsual(problem: Baseline['problems'][number]): boolean {
    return this.#problems.has(this.#keyOfProblem(problem));
  }

  /** The green run waited for this too, and did not see it change. */
  hasWait(place: Place): boolean {
    return this.green.waits.some((each) => this.keyOf(each) === this.keyOf(place));
  }

  /** The green run had a write to the same object refused. */
  hasRefusal(write: Write): boolean {
    return this.green.refusals.some((each) => this.keyOf(each) === this.keyOf(write));
  }

  /** What the server said when it refused the last of the test's writes in the green run, after as many to that object. */
  refusalOf(test: string | undefined, writes: Write[]): string | undefined {
    const [last, window] = [writes.at(-1), this.green.tests.find(({ name }) => name === test)];
    const { start = 0, end = Infinity } = window ?? {};
    const alike = <T extends Place & { at: number }>(all: T[], since: number, until: number) =>
      all.filter((each) => last && each.at >= since && each.at <= until && this.keyOf(each) === this.keyOf(last));
    const earlier = alike(window ? writes : this.red.writes, 0, last?.at ?? 0).length - 1;
    return alike(this.green.refusals, start, end).find(
      ({ at }) => alike(this.green.writes, start, at).length === earlier,
    )?.message;
  }

  /** The green run's objects that have the same role. */
  counterpartsOf(place: Place): ReducedObject[] {
    return this.#byRole.get(this.keyOf(place)) ?? [];
  }

  /** `writes` are the failed test's own, and `answered` is how many of them came before its last step. */
  stretchFor(test: string | undefined, writes: Write[], answered: number): Stretch | undefined {
    const last = writes.at(-1);
    // Test names may hold words that the baseline hides.
    const own = this.green.tests.filter(({ name }) => name === test);
    const namesakes =
      own.length > 0
        ? own
        : this.green.tests.filter(
            ({ name }) => test !== undefined && name.includes('[hidden') && gistOf(name) === gistOf(test),
          );
    if (!last || (test !== undefined && this.green.tests.length > 0 && namesakes.length === 0)) return undefined;
    const [window] = namesakes;
    const foreign = new Set(
      this.green.tests.flatMap(({ namespace }) => (window && namespace !== window.namespace ? (namespace ?? []) : [])),
    );
    const all = this.green.writes.filter(
      (each) => !window || (each.at >= window.start && each.at <= window.end && !foreign.has(namespaceOf(each) ?? '')),
    );
    const isSame = (a: Write, b: Write) => a.verb === b.verb && this.keyOf(a) === this.keyOf(b);
    const sameBefore = (list: Write[], write: Write) =>
      list.filter(
        (each) =>
          each.at <= write.at &&
          each.verb === write.verb &&
          each.resource === write.resource &&
          each.namespace === write.namespace &&
          each.name === write.name,
      ).length;
    const candidates = all
      .filter((each) => isSame(each, last))
      .map((anchor) => {
        // Tests that run side by side differ in their namespaces, and in what they have done before.
        const namespaces = new Map([[namespaceOf(last), namespaceOf(anchor)]]);
        const matched = [anchor];
        for (const write of writes.slice(-50, -1).reverse()) {
          const [home, before] = [namespaceOf(write), matched[0]?.at ?? 0];
          const counterpart = all.findLast(
            (each) =>
              each.at <= before &&
              !matched.includes(each) &&
              isSame(each, write) &&
              (!namespaces.has(home) || namespaces.get(home) === namespaceOf(each)),
          );
          if (counterpart) namespaces.set(home, namespaceOf(counterpart));
          if (counterpart) matched.unshift(counterpart);
        }
        return { anchor, namespaces, matched, distance: Math.abs(sameBefore(all, anchor) - sameBefore(writes, last)) };
      });
    const [best] = candidates.sort((a, b) => a.distance - b.distance || b.matched.length - a.matched.length);
    if (!best) return undefined;
    const { anchor, namespaces, matched } = best;
    const isParallel =
      window &&
      this.green.tests.some(
        (each) =>
          each !== window &&
          each.start < window.end - 50 &&
          each.end > window.start + 50 &&
          !(each.start <= window.start && each.end >= window.end && each.namespace === window.namespace),
      );
    const homes = new Set(namespaces.values());
    const next = all.find((each) => each.at > anchor.at && (!isParallel || homes.has(namespaceOf(each))));
    const since = matched[Math.max(0, matched.length - Math.max(1, writes.length - answered))]?.at ?? anchor.at;
    return { anchor, namespaces, since, until: (next?.at ?? window?.end ?? Infinity) - 1 };
  }

  #keyOfProblem({ subject, reason, message }: Baseline['problems'][number]): string {
    return [
      this.roleOf(subject),
      reason,
      gistOf(this.roleOf(message.replace(/\. So it .*| \((in the|a \S+ hook of the) Helm release \S+\)$/, ''))),
    ].join(' ');
  }
}
