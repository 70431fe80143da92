import { open } from 'node:fs/promises';
import { withChanges } from '../base/fields.ts';
import { kindOfSource, sourceOfKind, type Entry, type SourceEntry } from './entry.ts';
import { linesOf } from './journal.ts';
import { discoveryName } from './recording.ts';
import type { RequestsOfOne } from './sources/audit-event.ts';
import { logs, type LogPiece } from './sources/logs/logs.ts';
import { requests } from './sources/requests.ts';
import { webhookFailures } from './sources/webhook-failures.ts';

export interface Thinning {
  /** Only the entries within the first so many bytes are thinned. */
  bytes: number;
  /** In bytes: what is left of each of the starts of logs, their errors, the versions of objects, and requests. */
  share: number;
}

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

/** Gives a function that takes the journal's entries in order, and gives what is kept of each. */
export async function thinner(path: string, { bytes, share }: Thinning): Promise<(entry: Entry) => Entry[]> {
  const { tallies, until } = await tallyOldEntries(path, bytes);
  const countOf = (isWanted: (source: string) => unknown) =>
    tallies.entries().reduce((count, [key, { entries }]) => count + Number(entries > 2 && isWanted(key)), 1);
  const logShare = share / countOf((key) => key.startsWith(`${logs.name} `));
  const versionShare = share / usualSize.version / countOf((key) => kindOfSource(key) !== undefined);
  const thinRequests = requestThinner(share / usualSize.request);
  const thinned = new Set<string>();

  function keptOf(entry: SourceEntry): SourceEntry | undefined {
    const tally = 'data' in entry ? tallies.get(`${entry.source} ${entry.key}`) : undefined;
    if (!tally || !('data' in entry) || tally.passed === tally.entries || isJudged(entry.source)) return entry;
    const isLast = ++tally.passed === tally.entries;
    if (entry.source === logs.name) return withData(entry, thinLog(entry.data as LogPiece, tally, logShare, isLast));
    if (entry.source === requests.name) return withData(entry, thinRequests(entry.data as RequestsOfOne));
    if (!kindOfSource(entry.source) || tally.entries <= versionShare + 2) return entry;
    // Of an object that keeps changing, the first versions stay, and the last of the old ones.
    tally.version = entry.type === 'changed' ? withChanges(tally.version, entry.data) : entry.data;
    if (isLast) return { ...entry, type: 'seen', data: tally.version };
    return tally.passed <= versionShare + 1 ? entry : undefined;
  }

  let isOld = true;
  return (entry) => {
    if (!isOld || entry.type === 'started' || entry.type === 'broken-off') return [entry];
    if (entry.type === 'caught-up') return [];
    const kept = entry.type === 'thinned' ? undefined : keptOf(entry);
    if (kept !== entry) thinned.add(entry.source);
    isOld = --until.entries > 0;
    const notes = isOld ? [] : [...thinned].map((source): Entry => ({ at: entry.at, source, type: 'thinned' }));
    return kept ? [kept, ...notes] : notes;
  };
}

const withData = (entry: Extract<SourceEntry, { data: unknown }>, data: unknown): SourceEntry | undefined =>
  data === entry.data ? entry : data === undefined ? undefined : { ...entry, data };

async function tallyOldEntries(path: string, bytes: number) {
  const tallies = new Map<string, Tally>();
  const until = { entries: 0, bytes: 0 };
  const file = await open(path);
  try {
    for await (const lines of linesOf(file)) {
      for (const line of lines) {
        if ((until.bytes += Buffer.byteLength(line) + 1) > bytes) return { tallies, until };
        const [found, source, key] =
          /^\{"at":\d+,"source":"([^"]+)"(?:,"type":"(?:seen|changed|added)","key":"([^"]*)")?/.exec(line) ?? [];
        if (found) until.entries++;
        if (key === undefined) continue;
        // A slice of the line would keep all of it in memory.
        const name = structuredClone(`${source} ${key}`);
        const tally = tallies.get(name) ?? { entries: 0, passed: 0, kept: { start: 0, errors: 0 } };
        tallies.set(name, Object.assign(tally, { entries: tally.entries + 1 }));
      }
    }
    return { tallies, until };
  } finally {
    await file.close();
  }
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
