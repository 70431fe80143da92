import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** So many characters in a row count as a leak, which also finds a value that was cut or only partly hidden. */
const stretch = 12;

const encodings: Record<string, (bytes: Buffer) => string> = {
  plain: (bytes) => bytes.toString(),
  base64: (bytes) => bytes.toString('base64'),
  base64url: (bytes) => bytes.toString('base64url'),
  hex: (bytes) => bytes.toString('hex'),
  HEX: (bytes) => bytes.toString('hex').toUpperCase(),
};

const entities: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

/** Undoes the escapes of URLs, HTML, Mermaid and JSON. */
function unescaped(text: string): string {
  return text
    .replaceAll(/(?:%|\\+u00|\\+x)([\da-f]{2})|&#x([\da-f]+);/gi, (_, short?: string, long?: string) =>
      String.fromCharCode(parseInt(short ?? long ?? '', 16)),
    )
    .replaceAll(/&?#(\d+);/g, (_, code: string) => String.fromCharCode(Number(code)))
    .replaceAll(/&(lt|gt|amp|quot|apos);/g, (_, name: string) => entities[name]!)
    .replaceAll(/\\+(["/])/g, '$1');
}

/** For values by name: a search that gives, for each one that is in a text, its form and what stands around it. */
export function searchFor(values: Map<string, string>): (text: string) => Map<string, string> {
  // Of all stretches of a value, one in three is aligned with any base64 that holds it.
  const needles = [...values].flatMap(([name, value]) =>
    Array.from({ length: value.length - stretch + 1 }, (_, at) => Buffer.from(value.slice(at, at + stretch))).flatMap(
      (bytes) => Object.entries(encodings).map(([form, encode]) => ({ name, form, needle: encode(bytes) })),
    ),
  );
  const byStart = Map.groupBy(needles, ({ needle }) => needle.slice(0, stretch));
  return (text) => {
    const found = new Map<string, string>();
    for (const line of new Set(text.split('\n')))
      for (const spelling of new Set([line, unescaped(line), unescaped(unescaped(line))]))
        for (let at = 0; at + stretch <= spelling.length; at++)
          for (const { name, form, needle } of byStart.get(spelling.slice(at, at + stretch)) ?? [])
            if (!found.has(name) && spelling.startsWith(needle, at))
              found.set(name, `${form}: ${spelling.slice(Math.max(0, at - 40), at + 50)}`);
    return found;
  };
}

/** With a report's objects, logs and steps as text. Any other text stays as it is. */
export const unpacked = (text: string): string =>
  text.replace(/(?<=<script type="application\/gzip" id="records">)[^<]*/, (packed) =>
    gunzipSync(Buffer.from(packed, 'base64')).toString(),
  );

/** The text of every file below a folder, by its path after that prefix. */
export const filesUnder = (folder: string, prefix: string): [string, string][] =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => {
      const bytes = readFileSync(file);
      const isGzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
      return [join(prefix, relative(folder, file)), unpacked((isGzipped ? gunzipSync(bytes) : bytes).toString())];
    });
