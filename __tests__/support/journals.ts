import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { journalPath } from '../../src/recording/journal.ts';
import { causeFixtures } from './cause-cases.ts';
import type { Sandbox } from './sandbox.ts';

const packed = (name: string): string => join(causeFixtures, 'journals', `${name}.jsonl.br`);

export const keepJournal = (folder: string, name: string): void =>
  writeFileSync(packed(name), brotliCompressSync(readFileSync(journalPath(folder))));

/** Gives the path of the unpacked journal, in a folder of its own. */
export const unpackJournal = (sandbox: Sandbox, name: string): string =>
  sandbox.write(journalPath(name), brotliDecompressSync(readFileSync(packed(name))));
