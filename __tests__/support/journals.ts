import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import type { KubeObject } from '../../src/kube/objects.ts';
import { mapEntryTexts } from '../../src/recording/entry-texts.ts';
import { kindOfSource, type Entry } from '../../src/recording/entry.ts';
import { journalPath, rewrittenJournal } from '../../src/recording/journal.ts';
import { causeFixtures } from './cause-cases.ts';
import type { Sandbox } from './sandbox.ts';

const packed = (name: string, file = 'jsonl'): string => join(causeFixtures, 'journals', `${name}.${file}.br`);

const withoutPaths = (text: string): string =>
  text.replaceAll(/\/[\w./-]+\/(pkg\/mod|__tests__\/fixtures\/jobs)\//g, '');

/** Without the objects that Kubernetes and kind install, and without this machine's paths in stack traces. */
export async function keepJournal(folder: string, name: string): Promise<void> {
  const leftOut = new Set<string>();
  function kept(entry: Entry): Entry[] {
    if (!('key' in entry)) return [entry];
    const kind = kindOfSource(entry.source);
    if (entry.type === 'seen' && kind) {
      const { namespace = '' } = (entry.data as KubeObject).metadata;
      const isBuiltIn =
        entry.by === 'list' && /\.(rbac\.authorization|flowcontrol\.apiserver|apiregistration)\.k8s\.io$/.test(kind);
      if (isBuiltIn || /^(kube-|local-path-storage)/.test(namespace)) leftOut.add(entry.key);
    }
    if (leftOut.has(entry.key.split('/')[0]!)) return [];
    return [mapEntryTexts(entry, withoutPaths)];
  }
  const pieces = await Array.fromAsync(
    rewrittenJournal(journalPath(folder), { change: (entries) => entries.map(kept) }),
  );
  writeFileSync(packed(name), brotliCompressSync(pieces.join('')));
}

/** Beside its journal. `tests` is the content of a `tests.json`. */
export const keepTests = (tests: string, name: string): void =>
  writeFileSync(packed(name, 'tests.json'), brotliCompressSync(withoutPaths(tests)));

/** Gives the path of the unpacked journal, in a folder of its own. The job's tests are beside it, if it had a suite. */
export function unpackJournal(sandbox: Sandbox, name: string): string {
  const unpacked = (file?: string) => brotliDecompressSync(readFileSync(packed(name, file)));
  if (existsSync(packed(name, 'tests.json'))) sandbox.write(join(name, 'tests.json'), unpacked('tests.json'));
  return sandbox.write(journalPath(name), unpacked());
}
