// The timeline's lanes, grouped by namespace and owner. It runs in the browser, and needs nothing of it.
import type { Bar, Cause, Lane, Mark } from '../../base/cause.ts';

/** A group of lanes, or one lane with those that it owns. */
export interface Branch {
  id: number;
  /** Empty for a group. */
  kind: string;
  name: string;
  lane?: Lane;
  parent?: Branch;
  children: Branch[];
  /** Its bars and marks, in order of time. */
  items: Item[];
  /** Its bars, spread over as few lines as keep them apart. */
  tracks: Bar[][];
}

export type Item = Bar | Mark;

export const isBar = (item: Item): item is Bar => 'since' in item;

export const startOf = (item: Item): number => (isBar(item) ? item.since : item.at);

export const ancestorsOf = ({ parent }: Branch): Branch[] => (parent ? [parent, ...ancestorsOf(parent)] : []);

export const flattened = (branches: Branch[]): Branch[] =>
  branches.flatMap((branch) => [branch, ...flattened(branch.children)]);

/** Most objects are deleted in the end, so that alone is healthy. */
export const wasHealthy = ({ bars, marks }: Lane): boolean =>
  bars.length === 0 && marks.every(({ kind }) => kind === 'deletion');

const hasTests = ({ marks }: Lane): boolean => marks.some(({ kind }) => kind === 'test');

/** The groups. At each level tests come first, then the causes in their order, then other trouble, then by name. */
export function treeOf(lanes: Lane[], causes: Cause[]): Branch[] {
  const placed = lanes.map((lane, id) => {
    const { group, kind, name } = partsOf(lane);
    const items = [...lane.bars, ...lane.marks].sort((a, b) => startOf(a) - startOf(b));
    const branch: Branch = { id, kind, name, lane, children: [], items, tracks: tracksOf(items.filter(isBar)) };
    return { group, lane, branch };
  });
  const groups = [...Map.groupBy(placed, ({ group }) => group)].map(([name, members], index) => {
    const group: Branch = { id: lanes.length + index, kind: '', name, children: [], items: [], tracks: [] };
    const bySubject = Map.groupBy(members, ({ lane }) => lane.subject);
    for (const { lane, branch } of members) {
      // A name can be used again after a deletion.
      const namesakes = (lane.owner === undefined ? undefined : bySubject.get(lane.owner)) ?? [];
      const owner = (namesakes.findLast((each) => each.lane.since <= lane.since) ?? namesakes[0])?.branch;
      branch.parent = owner && ![owner, ...ancestorsOf(owner)].includes(branch) ? owner : group;
      branch.parent.children.push(branch);
    }
    return group;
  });
  return inOrder(groups, causes);
}

function partsOf(lane: Lane): { group: string; kind: string; name: string } {
  const [first = '', second, ...rest] = lane.subject.split('/');
  if (second !== undefined && rest.length > 0 && !hasTests(lane))
    return { group: first, kind: second, name: rest.join('/') };
  // No namespace's name has a capital.
  if (hasTests(lane)) return { group: 'Tests', kind: '', name: lane.subject };
  return { group: 'Cluster-wide', kind: second === undefined ? '' : first, name: second ?? first };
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

function inOrder(groups: Branch[], causes: Cause[]): Branch[] {
  const places = new Map(causes.map(({ subject }, index) => [subject, index] as const).reverse());
  const ownRank = (lane?: Lane): number => {
    if (lane && hasTests(lane)) return -1;
    return (lane && places.get(lane.subject)) ?? causes.length + (!lane || wasHealthy(lane) ? 1 : 0);
  };
  const ranks = new Map<Branch, number>();
  const rankOf = (branch: Branch): number => ranks.get(branch) ?? 0;
  const names = new Intl.Collator('en', { numeric: true });
  const sort = (branches: Branch[]): Branch[] => {
    for (const branch of branches) {
      const [first] = sort(branch.children);
      ranks.set(branch, Math.min(ownRank(branch.lane), first ? rankOf(first) : Infinity));
    }
    return branches.sort(
      (a, b) => rankOf(a) - rankOf(b) || names.compare(a.kind, b.kind) || names.compare(a.name, b.name),
    );
  };
  return sort(groups);
}
