import { existsSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { crc32 } from 'node:zlib';
import { mebibyte } from '../base/user-file.ts';
import { journalVersion, type Entry } from './entry.ts';
import { emptyRecording, entryAdder, type Recording } from './recording.ts';

/** In bytes. No more of a journal is read. */
export const journalLimit = 160 * mebibyte;

// Far above any entry: a longer line is damage, and is not worth holding in memory.
const lineLimit = 8 * mebibyte;

export const journalPath = (folder: string): string => join(folder, 'journal.jsonl');

export const pastLimit = (limit: number): string =>
  `the journal has reached its limit of ${limit / mebibyte} MiB. Record a shorter run, or stop what keeps changing`;

export interface Reading {
  /** Reads up to the recorder's answer to this request. Default: to the end. */
  request?: string;
  /** What is there already is read while the recorder is still answering. */
  answering?: Promise<unknown>;
  /** The names of sources that are not needed. */
  without?: string[];
}

/** A journal without the answer that was asked for, or with a line lost or changed, has a flaw. */
export async function readJournal(path: string, reading: Reading = {}): Promise<Recording> {
  if (!existsSync(path)) await reading.answering;
  if (!existsSync(path)) return { ...emptyRecording(Date.now()), flaw: 'the journal is missing' };
  const read = await stat(path);
  const { recording, version, isWhole } = await readEntries(path, reading);
  if (version > journalVersion)
    throw new Error(`${path} has format ${version}, from a newer kindguard. Use that release on it.`);
  const present = await stat(path).catch(() => read);
  // The recorder has thinned it meanwhile, and answered in the new file.
  if (!isWhole && present.ino !== read.ino) return readJournal(path, reading);
  if (!isWhole) recording.flaw = present.size > journalLimit ? pastLimit(journalLimit) : 'the journal ends early';
  return version === journalVersion ? recording : (await import('./migration/migrate.ts')).migrated(recording);
}

async function readEntries(path: string, { request, answering, without = [] }: Reading) {
  const recording = emptyRecording(0);
  const add = entryAdder(recording);
  let checksum = 0;
  let isWhole = false;
  let isOld = false;
  let version: number | undefined;
  reading: for await (const lines of linesOf(path, answering)) {
    for (const line of lines) {
      const entry = without.length > 0 && without.includes(headOf(line)?.source ?? '') ? undefined : parseEntry(line);
      recording.startedAt ||= entry?.at ?? 0;
      if (entry?.type === 'caught-up') {
        recording.endedAt = Math.max(recording.endedAt, entry.at);
        recording.flaw = entry.checksum === checksum ? undefined : 'the journal is damaged: lines were lost or changed';
        isWhole = request === undefined || entry.requests.includes(request);
        if (isWhole && request !== undefined) break reading;
      } else if (entry?.type === 'started') version = entry.version ?? 2;
      else if (entry?.type === 'broken-off') [recording.flaw, isWhole] = [entry.reason, true];
      else if (entry) {
        add(entry);
        // For a journal that has lost its first line.
        isOld ||= entry.source === 'pods';
      }
      checksum = withLine(checksum, line);
    }
  }
  recording.startedAt ||= recording.endedAt ||= Date.now();
  return { recording, isWhole, version: version ?? (isOld ? 2 : journalVersion) };
}

const withLine = (checksum: number, line: string): number => crc32('\n', crc32(line, checksum));

/** Much cheaper than parsing it. Undefined unless the line has an entry with data. */
export function headOf(line: string): { source: string; key: string } | undefined {
  const [, source, key = ''] =
    /^\{"at":\d+,"source":"([^"]+)","type":"(?:seen|changed|added)","key":"([^"\\]*)"/.exec(line) ?? [];
  return source === undefined ? undefined : { source, key };
}

/** The whole lines of the file as it is now, and then those that have been added by the time of the answer. */
export async function* linesOf(path: string, answering?: Promise<unknown>): AsyncGenerator<string[]> {
  const file = await open(path);
  const decoder = new StringDecoder();
  const piece = Buffer.alloc(mebibyte / 4);
  let position = 0;
  let unfinished = '';
  try {
    for (const turn of [undefined, answering]) {
      await turn;
      for (let size; position <= journalLimit && (size = (await file.read(piece, { position })).bytesRead) > 0;) {
        position += size;
        const [first = '', ...lines] = decoder.write(piece.subarray(0, size)).split('\n');
        if (unfinished.length < lineLimit) unfinished += first;
        if (lines.length === 0) continue;
        lines.unshift(unfinished);
        unfinished = lines.pop() ?? '';
        yield lines;
      }
    }
  } finally {
    await file.close();
  }
}

/** Undefined for a damaged line, which the checksum reports. */
export function parseEntry(line: string): Entry | undefined {
  try {
    const entry = JSON.parse(line) as Entry;
    const hasShape =
      entry.type === 'caught-up'
        ? Array.isArray(entry.requests)
        : entry.type === 'started' || entry.type === 'broken-off' || typeof entry.source === 'string';
    return hasShape && typeof entry.at === 'number' ? entry : undefined;
  } catch {
    return undefined;
  }
}

export interface Rewriting {
  change: (entries: Entry[]) => Promise<Entry[][]> | Entry[][];
  /** Such a line is copied unread. */
  stays?: (line: string) => boolean;
}

/**
 * The journal in pieces, with each entry replaced by any number of others. A damaged line is dropped. The checksums are
 * made to fit the new lines, and one that did not fit before still does not. `sums` gets those of both files.
 */
export async function* rewrittenJournal(
  path: string,
  { change, stays }: Rewriting,
  sums = { read: 0, written: 0 },
): AsyncGenerator<string> {
  for await (const lines of linesOf(path)) {
    const staying = lines.map((line) => stays?.(line));
    const entries = lines.map((line, index) => (staying[index] ? undefined : parseEntry(line)));
    const changed = (await change(entries.filter((each) => each !== undefined))).values();
    let text = '';
    const write = (line: string) => {
      sums.written = withLine(sums.written, line);
      text += `${line}\n`;
    };
    for (const [index, line] of lines.entries()) {
      if (staying[index]) write(line);
      for (const entry of (entries[index] && changed.next().value) ?? []) {
        if (entry.type === 'caught-up') entry.checksum = entry.checksum === sums.read ? sums.written : -1;
        write(JSON.stringify(entry));
      }
      sums.read = withLine(sums.read, line);
    }
    yield text;
  }
}
