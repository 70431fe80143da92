import { appendFileSync, createReadStream, existsSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { crc32 } from 'node:zlib';
import type { Entry, SourceEntry } from './entry.ts';
import type { Recording } from './recording.ts';

/** Room for some 400,000 changes. Judging takes about four times this in memory. */
export const journalLimit = 100 * 1024 * 1024;

// Far above any entry: a longer line is damage, and is not worth holding in memory.
const lineLimit = 1024 * 1024;

export const journalPath = (folder: string): string => join(folder, 'journal.jsonl');

export interface JournalWriter {
  add(entry: SourceEntry): void;
  caughtUp(requests: string[]): void;
}

/** Each entry is written at once, so that a recorder that is killed loses nothing that it had seen. */
export function createJournal(path: string): JournalWriter {
  const file = openSync(path, 'wx', 0o600);
  let checksum = 0;
  let size = 0;
  function add(entry: Entry): void {
    if (size > journalLimit) return;
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    appendFileSync(file, line);
    checksum = crc32(line, checksum);
    size += line.length;
  }
  add({ at: Date.now(), type: 'started' });
  return { add, caughtUp: (requests) => add({ at: Date.now(), type: 'caught-up', requests, checksum }) };
}

export const emptyRecording = (at: number): Recording => ({ startedAt: at, endedAt: at, entries: new Map() });

export function addEntry(recording: Recording, entry: SourceEntry): void {
  const entries = recording.entries.get(entry.source);
  if (entries) entries.push(entry);
  else recording.entries.set(entry.source, [entry]);
  recording.endedAt = entry.at;
}

/**
 * Reads up to the answer to the request. A journal without it, or with a line lost or changed, has a flaw. What is
 * there already is read while the recorder is still `answering`.
 */
export async function readJournal(path: string, request: string, answering?: Promise<unknown>): Promise<Recording> {
  const recording = emptyRecording(Date.now());
  let checksum = 0;
  let unfinished = '';
  for await (const chunk of textOf(path, answering)) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, lineLimit);
    for (const line of lines) {
      const entry = parseEntry(line);
      if (entry?.type === 'caught-up' && entry.requests.includes(request)) {
        const flaw = entry.checksum === checksum ? undefined : 'the journal is damaged: lines were lost or changed';
        return { ...recording, endedAt: entry.at, flaw };
      }
      checksum = crc32(`${line}\n`, checksum);
      if (entry?.type === 'started') recording.startedAt = entry.at;
      else if (entry && 'source' in entry) addEntry(recording, entry);
    }
  }
  return { ...recording, flaw: reasonToRefuse(path) ?? 'the journal ends early' };
}

/** The file as it is now, and then what has been added to it by the time of the answer. */
async function* textOf(path: string, answering?: Promise<unknown>): AsyncGenerator<string> {
  // One for both parts, which may meet within a character.
  const decoder = new StringDecoder();
  let start = 0;
  for (const turn of [undefined, answering]) {
    await turn;
    if (reasonToRefuse(path)) continue;
    for await (const bytes of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
      start += bytes.length;
      yield decoder.write(bytes);
    }
  }
}

function reasonToRefuse(path: string): string | undefined {
  if (!existsSync(path)) return 'the journal is missing';
  if (statSync(path).size <= journalLimit) return undefined;
  const remedy = 'Record a shorter run, or stop what keeps changing';
  return `the journal is larger than the limit of ${journalLimit / 2 ** 20} MiB. ${remedy}`;
}

/** The checksum reports a line that is left out. */
function parseEntry(line: string): Entry | undefined {
  try {
    const entry = JSON.parse(line) as Entry;
    const isWhole = entry.type === 'caught-up' ? Array.isArray(entry.requests) : typeof entry.at === 'number';
    return isWhole ? entry : undefined;
  } catch {
    return undefined;
  }
}
