import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { messageOf } from '../base/errors.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Filtered, Filtering } from '../recording/cluster-filter.ts';
import { mapEntryTexts } from '../recording/entry-texts.ts';
import type { Entry } from '../recording/entry.ts';
import { rewrittenJournal } from '../recording/journal.ts';

export interface Limits {
  /** In bytes. Of a longer text, the end is kept. */
  file: number;
  total: number;
}

export const sizeLimits: Limits = { file: 8 * mebibyte, total: 200 * mebibyte };

export type Filter = <T>(data: T, filtering?: Filtering<T>) => Promise<Filtered<T>>;

type Prepare = (text: string, hasStart: boolean) => string;

/** The folder of diagnostics. Nothing gets into it except through the filter. */
export class Bundle {
  readonly files: string[] = [];
  /** What was cut or left out, and why. */
  readonly notes: string[] = [];
  readonly #folder: string;
  readonly #filter: Filter;
  readonly #limits: Limits;
  readonly #inTurn = pLimit(1);
  readonly #unwritten = new Set<string>();
  #size = 0;
  #closed = false;

  constructor(folder: string, filter: Filter, limits = sizeLimits) {
    this.#folder = folder;
    this.#filter = filter;
    this.#limits = limits;
  }

  /** The file is there once `written` resolves. */
  add(path: string[], text: string, filtering?: Filtering<string>): void {
    void this.#addEnd(path, Buffer.from(text), undefined, filtering);
  }

  /** For data that is rendered into several files, with `addFiltered`. */
  async filtered<T>(data: T, map?: Filtering<T>['map']): Promise<T> {
    const filtered = await this.#filter(data, { map });
    if (filtered.incomplete) throw new Error(filtered.incomplete);
    return filtered.data;
  }

  addFiltered(path: string[], text: string): void {
    const [name, size] = [nameOf(path), Buffer.byteLength(text)];
    if (!this.#closed && this.#hasRoomFor(name, size)) this.#write(name, text);
  }

  /** `prepare` gets the text that is kept, before the filter does. */
  async copy(path: string[], source: string, prepare?: Prepare): Promise<void> {
    const file = await open(source);
    try {
      const { size } = await file.stat();
      const length = Math.min(size, this.#limits.file + 1);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, size - length);
      await this.#addEnd(path, buffer.subarray(0, bytesRead), prepare);
    } finally {
      await file.close();
    }
  }

  /** For a file that programs read, and that the filter of text could spoil: its data is filtered, and then rendered. */
  addRendered<T>(path: string[], data: T, render: (data: T) => string): Promise<void> {
    return this.addComposed(path, async (filter) => render((await filter(data)).data));
  }

  /** The same for a file of several parts, each of which `compose` must put through the filter. */
  async addComposed(path: string[], compose: (filter: Filter) => Promise<string>): Promise<void> {
    const text = await compose(this.#filter);
    if (!this.#closed) this.#write(nameOf(path), text);
  }

  /** Whole, since `kindguard explain --from` reads it, and filtered again: a value may have become known after a line was written. */
  async copyJournal(name: string, source: string, flaw?: string): Promise<void> {
    this.#write(name, '');
    const map = (entries: Entry[], change: (text: string) => string) =>
      entries.map((entry) => mapEntryTexts(entry, change));
    const refiltered = async (entries: Entry[]) => (await this.#filter(entries, { map })).data.map((entry) => [entry]);
    for await (const piece of rewrittenJournal(source, { change: refiltered })) {
      if (this.#closed) return;
      appendFileSync(join(this.#folder, name), piece);
    }
    if (flaw === undefined) return;
    const { data: end } = await this.#filter<Entry>({ at: Date.now(), type: 'broken-off', reason: flaw });
    if (!this.#closed) appendFileSync(join(this.#folder, name), `${JSON.stringify(end)}\n`);
  }

  written(): Promise<void> {
    return this.#inTurn(() => undefined);
  }

  /** Writes the index. Work that ignored its deadline can add nothing after this. */
  async close(missing: string[]): Promise<void> {
    this.#closed = true;
    for (const name of this.#unwritten) this.notes.push(`${name}: left out, since time ran out`);
    const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines, ''] : []);
    const { data } = await this.#filter([
      ...section('Not collected:', missing),
      ...section('Cut or left out:', this.notes),
    ]);
    const files = section(
      'Collected, with credentials replaced by [redacted], and values from outside the repository by [hidden N]:',
      this.files.toSorted(),
    );
    this.#write('index.txt', [...data, ...files].join('\n'));
  }

  /** Never rejects. */
  async #addEnd(
    path: string[],
    bytes: Buffer,
    prepare: Prepare = (text) => text,
    filtering?: Filtering<string>,
  ): Promise<void> {
    if (this.#closed) return;
    const name = nameOf(path);
    const kept = bytes.length > this.#limits.file ? wholeLines(bytes.subarray(-this.#limits.file)) : bytes;
    if (!this.#hasRoomFor(name, kept.length)) return;
    if (kept !== bytes) this.notes.push(`${name}: only its last ${this.#limits.file / mebibyte} MiB`);
    this.#unwritten.add(name);
    await this.#inTurn(() => this.#filterAndWrite(name, () => prepare(kept.toString(), kept === bytes), filtering))
      .catch((error: unknown) => this.notes.push(`${name}: left out: ${messageOf(error)}`))
      .finally(() => this.#unwritten.delete(name));
  }

  async #filterAndWrite(name: string, text: () => string, filtering?: Filtering<string>): Promise<void> {
    const filtered = this.#closed ? undefined : await this.#filter(text(), filtering);
    if (!filtered || this.#closed) return;
    if (filtered.incomplete) throw new Error(filtered.incomplete);
    this.#write(name, filtered.data);
  }

  #hasRoomFor(name: string, size: number): boolean {
    const hasRoom = this.#size + size <= this.#limits.total;
    if (hasRoom) this.#size += size;
    else this.notes.push(`${name}: left out, at the limit of ${this.#limits.total / mebibyte} MiB in all`);
    return hasRoom;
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
const nameOf = (path: string[]): string =>
  path.map((name) => name.replaceAll(/[^\w.-]|^\./g, '_').slice(0, 255)).join('/');
