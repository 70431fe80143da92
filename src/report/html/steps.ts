// What happened to objects, from their records. It runs in the browser, and needs nothing of it.
import { leavesOf, withChanges } from '../../base/json-fields.ts';
import type { Change, ObjectRecord, Step, Version } from '../../base/trace.ts';

const wholes = new WeakMap<ObjectRecord, Version[]>();

/** Each with the whole object. */
export function versionsOf(record: ObjectRecord): Version[] {
  let data: unknown;
  const versions =
    wholes.get(record) ?? record.versions.map((each) => ({ ...each, data: (data = withChanges(data, each.data)) }));
  wholes.set(record, versions);
  return versions;
}

const isInDeletion = (version?: Version): boolean =>
  Boolean((version?.data as { metadata?: { deletionTimestamp?: string } } | undefined)?.metadata?.deletionTimestamp);

/** By the same paths as the last green run's. */
function changesBetween(before: unknown, after: unknown): Change[] {
  const [was, is] = [leavesOf(before ?? {}), leavesOf(after)];
  return [...new Set([...is.keys(), ...was.keys()])]
    .map((path): Change => ({ path, before: JSON.stringify(was.get(path)), after: JSON.stringify(is.get(path)) }))
    .filter(({ before, after }) => before !== after);
}

export function changeOf(version: Version, before?: Version): Step {
  const { at, writer, wasFound, skipped, data } = version;
  const by = writer ? ` by ${writer}` : '';
  const step = { at, type: 'change' as const, changes: changesBetween(before?.data, data) };
  if (skipped) return { ...step, text: `was changed ${skipped + 1} times, last${by || ' now'}` };
  if (!before) return { ...step, text: wasFound ? 'was found' : `was created${by}` };
  if (isInDeletion(version) && !isInDeletion(before)) return { ...step, text: `was marked for deletion${by}` };
  return { ...step, text: `was changed${by}` };
}

/** Its changes, Events and log lines in that time, in order. */
export function stepsOf(record: ObjectRecord, since = -Infinity, until = Infinity): Step[] {
  const isIn = ({ at }: { at: number }) => at >= since && at <= until;
  const versions = versionsOf(record);
  const changes = versions
    .flatMap((version, index) => (isIn(version) ? changeOf(version, versions[index - 1]) : []))
    // Where only a time has changed, there is nothing to show.
    .filter(({ changes, text }) => changes?.length !== 0 || !text.startsWith('was changed'));
  return inOrder([...changes, ...record.steps.filter(isIn)].map((step) => ({ ...step, key: record.key })));
}

export const inOrder = (steps: Step[]): Step[] => steps.toSorted((a, b) => a.at - b.at);

/** Each log line once, with a count where a controller has tried again, and with its pod where that is news. */
export function folded(steps: Step[]): { step: Step; count: number }[] {
  const all: { step: Step; count: number }[] = [];
  const subjects = new Map<string, string | undefined>();
  /** Since anything else happened. */
  const repeats = new Map<string, { step: Step; count: number }>();
  let lastPod: string | undefined;
  for (const step of steps) {
    const { at, type, text, about, pod } = step;
    const [line, wording] = [`${at} ${text}`, `${about} ${text}`];
    // A line has only a name, which a custom resource shares with what is made for it.
    if (type === 'log' && subjects.has(line) && subjects.get(line) !== about) continue;
    subjects.set(line, about);
    if (type !== 'log') repeats.clear();
    const entry = repeats.get(wording) ?? { step: pod?.key === lastPod ? { ...step, pod: undefined } : step, count: 0 };
    if (entry.count++ === 0) all.push(entry);
    if (type === 'log') repeats.set(wording, entry);
    lastPod = pod?.key ?? lastPod;
  }
  return all;
}

/** The lines of a diff. Of a text of several lines, such as a file in a ConfigMap, only those that differ. */
export function diffLines({ path, before, after }: Change): { sign: '-' | '+'; text: string }[] {
  const [was = [], is = []] = [before, after].map((json) => json?.replace(/^"(.*)"$/s, '$1').split('\\n'));
  const only = (lines: string[], others: Set<string>) => lines.filter((line) => !others.has(line));
  const [removed, added] = [only(was, new Set(is)), only(is, new Set(was))];
  const isText = was.length > 1 && is.length > 1 && removed.length + added.length > 0;
  const side = (sign: '-' | '+', lines: string[], json?: string) =>
    (isText ? lines.map((line) => `… ${line}`) : json === undefined ? [] : [json]).map((value) => ({
      sign,
      text: `${path}: ${value}`,
    }));
  return [...side('-', removed, before), ...side('+', added, after)];
}
