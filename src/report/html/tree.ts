// The timeline's lanes, grouped by namespace and owner. It runs in the browser, and needs nothing of it.
import { partsOf } from '../../base/subject.ts';
import type { Bar, Lane, Mark, TracedCause } from '../../base/trace.ts';

/** A group of lanes, or one lane with those that it owns. */
export interface Branch {
  id: number;
  /** Its lane's, or a group's name. */
  key: string;
  /** Empty for a group and for a test. */
  kind: string;
  name: string;
  lane?: Lane;
  parent?: Branch;
  children: Branch[];
  /** What is below it would push more telling lanes out of sight. */
  startsFolded?: boolean;
  /** Its bars and marks, in order of time. */
  items: Item[];
  /** Its bars, spread over as few lines as keep them apart. */
  tracks: Bar[][];
}

export type Item = Bar | Mark;

export type Role = 'cause' | 'victim' | 'other' | 'failed';

/** The keys of the chosen cause's lanes, in the order in which they are shown. */
export type Lit = ReadonlyMap<string, Role>;

// No namespace's name has a capital.
const groupNames = { lit: 'The chosen cause', tests: 'Tests', cluster: 'Cluster-wide' };

const most = { litTests: 3, unfoldedTests: 20 };

export const isBar = (item: Item): item is Bar => 'since' in item;

export const startOf = (item: Item): number => (isBar(item) ? item.since : item.at);

export const endOf = (item: Item): number => (isBar(item) ? item.until : item.at);

/** The address knows an item by its index among these. */
export const itemsOf = ({ bars, marks }: Lane): Item[] => [...bars, ...marks];

export const titleOf = ({ test, subject }: Lane): string => test?.title ?? subject;

export const groupOf = ({ test, subject }: Lane): string =>
  test ? groupNames.tests : (partsOf(subject).namespace ?? groupNames.cluster);

export const ancestorsOf = ({ parent }: Branch): Branch[] => (parent ? [parent, ...ancestorsOf(parent)] : []);

export const flattened = (branches: Branch[]): Branch[] =>
  branches.flatMap((branch) => [branch, ...flattened(branch.children)]);

/** Most objects are deleted in the end, so that alone is healthy. */
export const wasHealthy = ({ bars, marks }: Lane): boolean =>
  bars.length === 0 && marks.every(({ kind }) => kind === 'deletion');

export function litBy(cause?: TracedCause): Lit {
  const lit = new Map<string, Role>(cause?.tests.slice(0, most.litTests).map(({ key }) => [key, 'failed']));
  if (cause?.spot && !lit.has(cause.spot.key)) lit.set(cause.spot.key, cause.isBlamed ? 'cause' : 'other');
  for (const { spot } of cause?.victims ?? []) if (spot && !lit.has(spot.key)) lit.set(spot.key, 'victim');
  return lit;
}

const names = new Intl.Collator('en', { numeric: true });

/** The chosen cause's lanes, from wherever they are; the tests; and the rest by the worst that is in them, then by name. */
export function treeOf(lanes: Lane[], lit: Lit): Branch[] {
  const placed = lanes.map((lane, id) => {
    const { kind, name } = lane.test ? { kind: '', name: lane.test.title } : partsOf(lane.subject);
    const items = itemsOf(lane).sort((a, b) => startOf(a) - startOf(b));
    const tracks = tracksOf(items.filter(isBar));
    const branch: Branch = { id, key: lane.key, kind, name, lane, children: [], items, tracks };
    return { lane, branch };
  });
  const byKey = new Map(placed.map((each) => [each.lane.key, each]));
  const groups = new Map<string, Branch>();
  const group = (name: string): Branch => {
    const id = lanes.length + groups.size;
    const found = groups.get(name) ?? { id, key: name, kind: '', name, children: [], items: [], tracks: [] };
    groups.set(name, found);
    return found;
  };
  for (const { lane, branch } of placed) {
    const owner = byKey.get(lane.owner ?? '');
    const isBelow = owner && groupOf(owner.lane) === groupOf(lane) && !lit.has(lane.key);
    branch.startsFolded = lit.has(lane.key);
    branch.parent =
      isBelow && ![owner.branch, ...ancestorsOf(owner.branch)].includes(branch)
        ? owner.branch
        : group(lit.has(lane.key) ? groupNames.lit : groupOf(lane));
    branch.parent.children.push(branch);
  }
  const tests = groups.get(groupNames.tests);
  if (tests) tests.startsFolded = tests.children.length > most.unfoldedTests;
  return inOrder([...groups.values()], lit);
}

function tracksOf(bars: Bar[]): Bar[][] {
  const tracks: Bar[][] = [];
  for (const bar of bars) {
    const free = tracks.find((track) =>
      track.slice(-1).every(({ since, until }) => until <= bar.since && since < bar.since),
    );
    if (free) free.push(bar);
    else tracks.push([bar]);
  }
  return tracks;
}

function inOrder(groups: Branch[], lit: Lit): Branch[] {
  const places = new Map([...lit.keys()].map((key, index) => [key, index - lit.size - 2]));
  const ownRank = ({ lane }: Branch): number => {
    if (!lane) return Infinity;
    if (lane.test) return -1;
    const unexplained = Number.MAX_SAFE_INTEGER - (wasHealthy(lane) ? 0 : 1);
    return lane.bars.reduce((first, { cause = first }) => Math.min(first, cause), unexplained);
  };
  const ranks = new Map<Branch, number>();
  const rankOf = (branch: Branch): number => ranks.get(branch) ?? 0;
  const sort = (branches: Branch[]): Branch[] => {
    for (const branch of branches) {
      const [first] = sort(branch.children);
      ranks.set(branch, places.get(branch.key) ?? Math.min(ownRank(branch), first ? rankOf(first) : Infinity));
    }
    return branches.sort(
      (a, b) =>
        rankOf(a) - rankOf(b) ||
        (a.lane?.test ? a.id - b.id : names.compare(a.kind, b.kind) || names.compare(a.name, b.name)),
    );
  };
  return sort(groups);
}
