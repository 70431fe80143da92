import { withChanges } from '../base/fields.ts';
import { kindOfSource, objectKey, sourceOfKind, type Entry, type SourceEntry } from './entry.ts';
import { headOf, linesOf, type Rewriting } from './journal.ts';
import { discoveryName } from './recording.ts';
import type { RequestsOfOne } from './sources/audit-event.ts';
import { logs } from './sources/logs/logs.ts';
import type { LogPiece } from './sources/logs/runs.ts';
import { requests } from './sources/requests.ts';
import { webhookFailures } from './sources/webhook-failures.ts';

const judged = new Set([
  ...['pods', 'helmreleases.helm.toolkit.fluxcd.io', 'events'].map(sourceOfKind),
  ...[discoveryName, webhookFailures.name],
]);

/** A guard needs each entry of this source. */
export const isJudged = (source: string): boolean => judged.has(source);

const usualSize = { version: 400, request: 250 };
const lastLines = 50;
const mayBeError = /error|fail|panic|fatal|exception|denied|refused|^[EF]\d{4} /i;

/** One object or one run's log, as far as it is old. */
interface Tally {
  entries: number;
  passed: number;
  kept: { start: number; errors: number };
  version?: unknown;
}

/**
 * Thins the entries within the journal's first `bytes`, and parses few others. `share` is how many bytes are left of each of
 * the starts of logs, their errors, the versions of objects, and requests.
 */
export async function thinner(path: string, bytes: number, share: number): Promise<Rewriting> {
  const tallies = await tallyOldEntries(path, bytes);
  const countOf = (isWanted: (key: string) => unknown) =>
    tallies.entries().reduce((count, [key, { entries }]) => count + Number(entries > 2 && isWanted(key)), 1);
  const logShare = share / countOf((key) => key.startsWith(`${logs.name} `));
  const versionShare = share / usualSize.version / countOf((key) => kindOfSource(key) !== undefined);
  for (const [key, { entries }] of tallies) if (kindOfSource(key) && entries <= versionShare + 2) tallies.delete(key);
  const thinRequests = requestThinner(share / usualSize.request);
  const thinned = new Set<string>();

  function keptOf(entry: WithData, tally: Tally, isLast: boolean): SourceEntry | undefined {
    if (entry.source === logs.name) return withData(entry, thinLog(entry.data as LogPiece, tally, logShare, isLast));
    if (entry.source === requests.name) return withData(entry, thinRequests(entry.data as RequestsOfOne));
    // Of an object that keeps changing, the first versions stay, and the last of the old ones.
    tally.version = entry.type === 'changed' ? withChanges(tally.version, entry.data) : entry.data;
    if (isLast) return { ...entry, type: 'seen', data: tally.version };
    return tally.passed <= versionShare + 1 ? entry : undefined;
  }

  function thin(entry: Entry): Entry[] {
    if (tallies.size === 0) return [entry];
    if (entry.type === 'thinned') thinned.add(entry.source);
    if (entry.type === 'thinned' || entry.type === 'caught-up') return [];
    const tally = 'data' in entry && tallies.get(objectKey(entry));
    if (!tally) return [entry];
    const isLast = ++tally.passed === tally.entries;
    if (isLast) tallies.delete(objectKey(entry));
    const kept = keptOf(entry, tally, isLast);
    if (kept !== entry) thinned.add(entry.source);
    const notes = tallies.size > 0 ? [] : [...thinned];
    return [kept ?? [], notes.map((source): Entry => ({ at: entry.at, source, type: 'thinned' }))].flat();
  }

  function stays(line: string): boolean {
    const head = headOf(line);
    return head !== undefined && !tallies.has(objectKey(head));
  }

  return { change: (entries) => entries.map(thin), stays };
}

type WithData = Extract<SourceEntry, { data: unknown }>;

const mayBeThinned = (source: string): boolean =>
  source === logs.name || source === requests.name || (kindOfSource(source) !== undefined && !isJudged(source));

const withData = (entry: WithData, data: unknown): SourceEntry | undefined =>
  data === entry.data ? entry : data === undefined ? undefined : { ...entry, data };

async function tallyOldEntries(path: string, bytes: number): Promise<Map<string, Tally>> {
  const tallies = new Map<string, Tally>();
  let position = 0;
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      if ((position += Buffer.byteLength(line) + 1) > bytes) return tallies;
      const head = headOf(line);
      if (!head || !mayBeThinned(head.source)) continue;
      const tally = tallies.get(objectKey(head));
      if (tally) tally.entries++;
      // A slice of the line would keep all of it in memory.
      else tallies.set(structuredClone(objectKey(head)), { entries: 1, passed: 0, kept: { start: 0, errors: 0 } });
    }
  }
  return tallies;
}

/** The start, the end, and the errors between. */
function thinLog(piece: LogPiece, { kept }: Tally, share: number, isLast: boolean): LogPiece | undefined {
  const { lines, times, unread } = piece;
  const stays = lines.map((line, index) => {
    if (isLast && index >= lines.length - lastLines) return true;
    const part = kept.start < share ? 'start' : kept.errors < share && mayBeError.test(line) ? 'errors' : undefined;
    // With its time, and the entry that may hold it alone.
    if (part) kept[part] += line.length + (part === 'start' ? 20 : 200);
    return part !== undefined;
  });
  if (!stays.includes(false)) return piece;
  const isKept = (_: unknown, index: number) => stays[index];
  return stays.includes(true) || unread
    ? { ...piece, lines: lines.filter(isKept), times: times.filter(isKept) }
    : undefined;
}

/** The first few of each that get the same answer in a row, so that a refusal and what ended it both stay. */
function requestThinner(most: number): (entry: RequestsOfOne) => RequestsOfOne | undefined {
  const answers = new Map<string, { code: number; count: number }>();
  let room = most;
  return (entry) => {
    const kept = entry.requests.filter(({ verb, group, resource, subresource, namespace, name, code }) => {
      // What went through is told by its kind, once there is no room to tell each object.
      const refused = [entry.by.user, entry.by.podUid, verb, group, resource, subresource, namespace].join(' ');
      const key = code >= 400 || room > 0 || answers.has(`${refused} ${name}`) ? `${refused} ${name}` : refused;
      const earlier = answers.get(key);
      const count = earlier?.code === code ? earlier.count + 1 : 1;
      answers.set(key, { code, count });
      return count <= (code >= 400 ? 20 : 1) && --room > -most;
    });
    return kept.length === entry.requests.length ? entry : kept.length > 0 ? { ...entry, requests: kept } : undefined;
  };
}
