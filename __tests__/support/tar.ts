import { buffer } from 'node:stream/consumers';
import { extract, pack } from 'tar-stream';

type Entry = string | Buffer | { type: 'symlink' | 'link' | 'directory'; linkname?: string };

export function tarOf(entries: Record<string, Entry>): Promise<Buffer> {
  const tar = pack();
  for (const [name, entry] of Object.entries(entries)) {
    if (typeof entry === 'string' || Buffer.isBuffer(entry)) tar.entry({ name }, entry);
    else tar.entry({ name, ...entry });
  }
  tar.finalize();
  return buffer(tar);
}

/** The content of each entry, or the target of a link. */
export async function entriesOf(bytes: Buffer): Promise<Record<string, string>> {
  const entries: Record<string, string> = {};
  const tar = extract();
  tar.end(bytes);
  for await (const entry of tar)
    entries[entry.header.name] = (await buffer(entry)).toString() || entry.header.linkname || '';
  return entries;
}
