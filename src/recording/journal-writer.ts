import { appendFileSync, closeSync, fstatSync, openSync, renameSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { mebibyte } from '../base/user-file.ts';
import { journalVersion, type Entry, type SourceEntry } from './entry.ts';
import { journalLimit, pastLimit, rewrittenJournal } from './journal.ts';
import { isJudged, thinner } from './thinning.ts';

/** In bytes. */
export const journalBudget = {
  /** Past this, all but the newest entries are thinned. */
  ample: 48 * mebibyte,
  newest: 12 * mebibyte,
  /** Past this, even after thinning, only what the guards judge is recorded. */
  causes: 100 * mebibyte,
  /** Past this, nothing is. The rest of the limit is for the answers to requests. */
  all: journalLimit - 10 * mebibyte,
};

/** Each entry is written at once, so that a recorder that is killed loses nothing that it had written. */
export class JournalWriter {
  readonly #path: string;
  readonly #budget: typeof journalBudget;
  readonly #cutOff = new Set<string>();
  #file: number;
  #size = 0;
  #checksum = 0;
  #thinAt: number;

  constructor(path: string, budget = journalBudget) {
    this.#path = path;
    this.#budget = budget;
    this.#thinAt = budget.ample;
    this.#file = openSync(path, 'wx', 0o600);
    this.#write([{ at: Date.now(), type: 'started', version: journalVersion }]);
  }

  add(entries: SourceEntry[]): void {
    const kept = entries.flatMap((entry): SourceEntry | [] => {
      const { at, source } = entry;
      const limit = isJudged(source) ? this.#budget.all : Math.min(this.#budget.causes, this.#budget.all);
      if (this.#size < limit) return entry;
      if (this.#cutOff.has(source)) return [];
      // What a source has noted until now still counts.
      this.#cutOff.add(source);
      return { at, source, type: 'unreadable', reason: pastLimit(limit), denied: true };
    });
    this.#write(kept);
  }

  caughtUp(requests: string[]): void {
    this.#write([{ at: Date.now(), type: 'caught-up', requests, checksum: this.#checksum }]);
  }

  /** Replaces the file in one step, if it is past its budget. Nothing may be added meanwhile. */
  async thin(): Promise<void> {
    if (this.#size < this.#thinAt || this.#cutOff.size > 0) return;
    const { ample, newest } = this.#budget;
    const draft = `${this.#path}.draft`;
    const file = openSync(draft, 'w', 0o600);
    const sums = { read: 0, written: 0 };
    try {
      const thinning = await thinner(this.#path, this.#size - newest, ample / 8);
      for await (const text of rewrittenJournal(this.#path, thinning, sums)) appendFileSync(file, text);
      renameSync(draft, this.#path);
    } catch (error) {
      closeSync(file);
      this.#thinAt += newest;
      throw error;
    }
    closeSync(this.#file);
    this.#file = file;
    // Damage from before must still show.
    this.#checksum = sums.read === this.#checksum ? sums.written : (sums.written ^ 1) >>> 0;
    this.#size = fstatSync(file).size;
    this.#thinAt = Math.max(ample, this.#size + newest);
  }

  #write(entries: Entry[]): void {
    const lines = Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
    if (lines.length === 0) return;
    appendFileSync(this.#file, lines);
    this.#checksum = crc32(lines, this.#checksum);
    this.#size += lines.length;
  }
}
