/** Of a line that is longer, only this many bytes are read. */
export const lineLimit = 64 * 1024;

const newline = 0x0a;
const notYetKnown = '';

/** Milliseconds since the epoch with their fraction, which tells the lines of one millisecond apart. */
export function preciseTime(stamp: string): number {
  const [, seconds, fraction = '', zone = ''] = /^(\d{4}-.{14})(\.\d+)?(Z|[+-]\d\d:\d\d)$/.exec(stamp) ?? [];
  return seconds === undefined ? NaN : Date.parse(seconds + zone) + Number(`0${fraction}`) * 1000;
}

/**
 * Reads a container runtime's log file, in pieces that may end anywhere. Each record is `TIME STREAM TAG TEXT`; the
 * runtime splits a long line into records with the tag P, and ends it with F.
 */
export class CriLog {
  readonly #emit: (at: number, line: string) => void;
  #rest = Buffer.alloc(0);
  readonly #partial = new Map<string, Buffer>();
  /** After a skip, the stream whose line may have lost its start. What is left may be the end of a credential. */
  #cutStream: string | undefined;

  constructor(emit: (at: number, line: string) => void) {
    this.#emit = emit;
  }

  add(piece: Buffer): void {
    const bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, piece]) : piece;
    let start = 0;
    for (let end; (end = bytes.indexOf(newline, start)) >= 0; start = end + 1) this.#record(bytes, start, end);
    this.#rest = Buffer.from(bytes.subarray(start, start + lineLimit));
  }

  /** The next piece does not follow the last one. */
  skip(): void {
    this.#rest = Buffer.alloc(0);
    this.#partial.clear();
    this.#cutStream = notYetKnown;
  }

  #record(bytes: Buffer, start: number, end: number): void {
    const head = bytes.toString('latin1', start, Math.min(end, start + 60));
    const [header, stamp = '', stream = '', tag] = /^(\S+) (stdout|stderr) ([PF])\S* ?/.exec(head) ?? [];
    if (header === undefined) return;
    const from = start + header.length;
    // The records of one line follow each other, so only the first line of all can have lost its start.
    if (this.#cutStream === notYetKnown || this.#cutStream === stream) {
      this.#cutStream = tag === 'F' ? undefined : stream;
      return;
    }
    const before = this.#partial.get(stream);
    const text = bytes.subarray(from, Math.min(end, from + lineLimit - (before?.length ?? 0)));
    const joined = before ? Buffer.concat([before, text]) : text;
    if (tag === 'P') return void this.#partial.set(stream, Buffer.from(joined));
    this.#partial.delete(stream);
    const at = preciseTime(stamp);
    if (!Number.isNaN(at)) this.#emit(at, joined.toString());
  }
}
