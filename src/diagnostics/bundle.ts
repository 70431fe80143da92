import { mkdirSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { mebibyte } from '../base/user-file.ts';

export interface Limits {
  /** In bytes. Of a longer text, the end is kept. */
  file: number;
  total: number;
}

export const sizeLimits: Limits = { file: 8 * mebibyte, total: 200 * mebibyte };

/** The folder of diagnostics. Nothing gets into it except through the redactor and within the limits. */
export class Bundle {
  readonly files: string[] = [];
  /** What was cut or left out, and why. */
  readonly notes: string[] = [];
  readonly #folder: string;
  readonly #redact: (text: string) => string;
  readonly #limits: Limits;
  #size = 0;
  #closed = false;

  constructor(folder: string, redact: (text: string) => string, limits = sizeLimits) {
    this.#folder = folder;
    this.#redact = redact;
    this.#limits = limits;
  }

  add(path: string[], text: string): void {
    this.#addEnd(path, Buffer.from(text));
  }

  async copy(path: string[], source: string): Promise<void> {
    const file = await open(source);
    try {
      const { size } = await file.stat();
      const length = Math.min(size, this.#limits.file + 1);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, size - length);
      this.#addEnd(path, buffer.subarray(0, bytesRead));
    } finally {
      await file.close();
    }
  }

  /** Writes the index. Work that ignored its deadline can add nothing after this. */
  close(missing: string[]): void {
    const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines, ''] : []);
    const index = [
      ...section('Not collected:', missing),
      ...section('Cut or left out:', this.notes),
      ...section('Collected, with credentials replaced by [redacted]:', this.files.toSorted()),
    ];
    this.#write('index.txt', this.#redact(index.join('\n')));
    this.#closed = true;
  }

  #addEnd(path: string[], bytes: Buffer): void {
    if (this.#closed) return;
    const name = path.map(safeName).join('/');
    const kept = bytes.length > this.#limits.file ? wholeLines(bytes.subarray(-this.#limits.file)) : bytes;
    if (this.#size + kept.length > this.#limits.total) {
      this.notes.push(`${name}: left out, at the limit of ${this.#limits.total / mebibyte} MiB in all`);
      return;
    }
    if (kept !== bytes) this.notes.push(`${name}: only its last ${this.#limits.file / mebibyte} MiB`);
    this.#size += kept.length;
    this.#write(name, this.#redact(kept.toString()));
  }

  #write(name: string, text: string): void {
    const file = join(this.#folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    this.files.push(name);
  }
}

// Half a line could be half a credential, which nothing would recognise.
const wholeLines = (end: Buffer): Buffer => end.subarray(end.includes('\n') ? end.indexOf('\n') + 1 : end.length);

// An artifact refuses several characters, and a file system long names.
const safeName = (name: string): string => name.replaceAll(/[^\w.-]|^\./g, '_').slice(0, 255);
