import { partsOf, shortSubject, type Thing } from './trouble.ts';

// What generateName appends has no vowel, and no 0, 1 or 3.
const stemOf = (subject: string): string => subject.replace(/-([\da-f]{8,}|[bcdfghjklmnpqrstvwxz24-9]{5})$/, '-');

/**
 * An owner reference does not say whether its kind has a namespace, so an owner is always named in its dependent's. For
 * a cluster-scoped owner, that name stands for its share of the namespace: it belongs to the owner, and goes with it.
 */
function ownersAcrossScopes(things: Thing[]): Thing[] {
  const lives = Map.groupBy(things, ({ subject }) => subject);
  const unseen = new Set(things.flatMap(({ owner }) => (owner && !lives.has(owner) ? owner : [])));
  return [...unseen].flatMap((subject) =>
    (lives.get(shortSubject(subject)) ?? []).map(({ subject: owner, since, until }) => ({
      subject,
      owner,
      since,
      until,
    })),
  );
}

/** Objects by subject, and what each belongs to. */
export class Lineage {
  readonly #lives: Map<string, Thing[]>;
  readonly #namesakes: Map<string, Thing[]>;
  readonly #owned = new Map<string, Set<string>>();

  constructor(seen: Thing[]) {
    const things = [...seen, ...ownersAcrossScopes(seen)];
    const inOrder = things.toSorted((a, b) => a.since - b.since);
    this.#lives = Map.groupBy(inOrder, ({ subject }) => subject);
    this.#namesakes = Map.groupBy(inOrder, ({ subject }) => stemOf(subject));
    for (const thing of things) {
      for (const parent of [thing.owner, this.releaseOf(thing), thing.installer]) {
        if (parent) this.#owned.set(parent, (this.#owned.get(parent) ?? new Set<string>()).add(thing.subject));
      }
    }
  }

  /** All objects that have had this name, the oldest first. */
  livesOf(subject: string): Thing[] {
    return this.#lives.get(subject) ?? [];
  }

  /** The same, and those whose names differ only in a hash or a random suffix. */
  namesakesOf(subject: string): Thing[] {
    return this.#namesakes.get(stemOf(subject)) ?? [];
  }

  /** The object that had the name at that time. Two watches deliver in any order, so it may be seen a little later. */
  at(subject: string, time: number): Thing | undefined {
    return this.livesOf(subject).findLast(({ since }) => since <= time + 1000);
  }

  /** The object, its owners and its namespace. */
  ancestry(subject: string, time: number): Thing[] {
    const chain = new Map<string, Thing | undefined>();
    for (let next: string | undefined = subject; next && !chain.has(next); next = chain.get(next)?.owner)
      chain.set(next, this.at(next, time));
    return [...chain.values(), this.at(`namespace/${partsOf(subject).namespace}`, time)].filter(
      (each) => each !== undefined,
    );
  }

  /** What the object owns or has installed, at any depth. */
  descendants(subject: string): Set<string> {
    const found = new Set(this.#owned.get(subject));
    for (const each of found) for (const inner of this.#owned.get(each) ?? []) found.add(inner);
    return found;
  }

  /** Helm marks a hook as one, and not with its release. That is the one in its namespace that began last before it. */
  releaseOf({ release, hook, subject, since }: Thing): string | undefined {
    if (release || !hook) return release;
    const prefix = `${partsOf(subject).namespace}/release/`;
    const candidates = [...this.#lives.keys()].flatMap((each) =>
      each.startsWith(prefix) ? (this.at(each, since) ?? []) : [],
    );
    const namesake = candidates.filter((each) => partsOf(subject).name.startsWith(partsOf(each.subject).name));
    return (namesake.length > 0 ? namesake : candidates).sort((a, b) => a.since - b.since).at(-1)?.subject;
  }

  /** A test has marked it, its owner or its namespace as broken on purpose. */
  isExpected(subject: string, time: number): boolean {
    return this.ancestry(subject, time).some(({ expected }) => expected);
  }
}
