import { appendFileSync, createReadStream, existsSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { crc32 } from 'node:zlib';
import { mebibyte } from '../base/user-file.ts';
import type { Entry, SourceEntry } from './entry.ts';
import type { Recording } from './recording.ts';
import type { Source } from './source.ts';

/** In bytes, for what the guards judge and for what only explains. Reading takes about four times this in memory. */
export const journalLimits = { guards: 100 * mebibyte, causes: 50 * mebibyte };

/** Above both, with room for the answers to requests. */
export const journalLimit = journalLimits.guards + journalLimits.causes + 10 * mebibyte;

// Far above any entry: a longer line is damage, and is not worth holding in memory.
const lineLimit = 1024 * 1024;

export const journalPath = (folder: string): string => join(folder, 'journal.jsonl');

export interface JournalWriter {
  add(entry: SourceEntry): void;
  caughtUp(requests: string[]): void;
}

/** Each entry is written at once, so that a recorder that is killed loses nothing that it had seen. */
export function createJournal(path: string, sources: Source<unknown>[] = [], limits = journalLimits): JournalWriter {
  const file = openSync(path, 'wx', 0o600);
  const explaining = new Set(sources.flatMap(({ name, onlyExplains }) => (onlyExplains ? name : [])));
  const used = { guards: 0, causes: 0 };
  const cutOff = new Set<string>();
  let checksum = 0;
  function write(entry: Entry): number {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    appendFileSync(file, line);
    checksum = crc32(line, checksum);
    return line.length;
  }
  write({ at: Date.now(), type: 'started' });
  return {
    add(entry) {
      const { at, source } = entry;
      const part = explaining.has(source) ? 'causes' : 'guards';
      if (used[part] < limits[part]) used[part] += write(entry);
      else if (!cutOff.has(source)) {
        // What it has noted until now still counts.
        cutOff.add(source);
        write({ at, source, type: 'unreadable', reason: pastLimit(limits[part]), denied: true });
      }
    },
    caughtUp: (requests) => void write({ at: Date.now(), type: 'caught-up', requests, checksum }),
  };
}

const pastLimit = (limit: number): string =>
  `the journal has reached its limit of ${limit / mebibyte} MiB. Record a shorter run, or stop what keeps changing`;

export const emptyRecording = (at: number): Recording => ({ startedAt: at, endedAt: at, entries: new Map() });

export function addEntry(recording: Recording, entry: SourceEntry): void {
  const entries = recording.entries.get(entry.source);
  if (entries) entries.push(entry);
  else recording.entries.set(entry.source, [entry]);
  recording.endedAt = entry.at;
}

/**
 * Reads up to the answer to the request or, with none, to the end. A journal without that answer, or with a line lost
 * or changed, has a flaw. What is there already is read while the recorder is still `answering`.
 */
export async function readJournal(
  path: string,
  request?: string,
  answering?: Promise<unknown>,
  sources?: Source<unknown>[],
): Promise<Recording> {
  const recording = emptyRecording(Date.now());
  const wanted = sources && new Set(sources.map(({ name }) => name));
  let checksum = 0;
  let unfinished = '';
  let isWhole = false;
  for await (const chunk of textOf(path, answering)) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, lineLimit);
    for (const line of lines) {
      const source = /^\{"at":\d+,"source":"([\w-]+)"/.exec(line)?.[1];
      const entry = source === undefined || (wanted?.has(source) ?? true) ? parseEntry(line) : undefined;
      if (entry?.type === 'caught-up') {
        recording.endedAt = entry.at;
        recording.flaw = entry.checksum === checksum ? undefined : 'the journal is damaged: lines were lost or changed';
        if (request !== undefined && entry.requests.includes(request)) return recording;
        isWhole = request === undefined;
      }
      checksum = crc32(`${line}\n`, checksum);
      if (entry?.type === 'started') recording.startedAt = recording.endedAt = entry.at;
      else if (entry && 'source' in entry) addEntry(recording, entry);
    }
  }
  return isWhole ? recording : { ...recording, flaw: whyUnfinished(path) };
}

/** The file as it is now, and then what has been added to it by the time of the answer. */
async function* textOf(path: string, answering?: Promise<unknown>): AsyncGenerator<string> {
  // One for both parts, which may meet within a character.
  const decoder = new StringDecoder();
  let start = 0;
  for (const turn of [undefined, answering]) {
    await turn;
    if (!existsSync(path) || start > journalLimit) continue;
    // An unfinished line is copied with each piece, so the pieces are as large as a line can be.
    const pieces = createReadStream(path, { start, end: journalLimit, highWaterMark: lineLimit });
    for await (const bytes of pieces as AsyncIterable<Buffer>) {
      start += bytes.length;
      yield decoder.write(bytes);
    }
  }
}

function whyUnfinished(path: string): string {
  if (!existsSync(path)) return 'the journal is missing';
  return statSync(path).size > journalLimit ? pastLimit(journalLimit) : 'the journal ends early';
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
