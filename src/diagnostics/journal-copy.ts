import { createReadStream } from 'node:fs';
import { crc32 } from 'node:zlib';
import { mebibyte } from '../base/user-file.ts';
import { serviceHostKeeper } from '../credentials/service-hosts.ts';
import { journalLimit } from '../recording/journal.ts';

export type FilterData = <T>(data: T) => Promise<T>;

/**
 * The journal in pieces, filtered again, since a value may have become known after a line was written. Its checksums
 * are made to fit the new lines, and one that did not fit before still does not.
 */
export async function* refilteredJournal(path: string, filter: FilterData): AsyncGenerator<string> {
  const sums = { read: 0, written: 0 };
  const keepHosts = serviceHostKeeper();
  let unfinished = '';
  const chunks = createReadStream(path, { encoding: 'utf8', highWaterMark: mebibyte, end: journalLimit });
  for await (const chunk of chunks as AsyncIterable<string>) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    const read = lines.map(parsed);
    const entries = keepHosts(read, await filter(read));
    const written = entries.map((entry, index) => {
      if (typeof entry !== 'string' && entry.type === 'caught-up')
        entry.checksum = entry.checksum === sums.read ? sums.written : -1;
      const line = `${typeof entry === 'string' ? entry : JSON.stringify(entry)}\n`;
      sums.read = crc32(`${lines[index] ?? ''}\n`, sums.read);
      sums.written = crc32(line, sums.written);
      return line;
    });
    yield written.join('');
  }
}

/** A damaged line stays text. */
function parsed(line: string): { type?: unknown; checksum?: unknown } | string {
  try {
    return line.startsWith('{') ? (JSON.parse(line) as object) : line;
  } catch {
    return line;
  }
}
