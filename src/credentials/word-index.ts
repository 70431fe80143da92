/** What ends a word, beside white space: the punctuation of URLs, assignments, lists and quotes. */
export const wordBreaks = '=:/,;@?&"\'`()[]{}<>|\\';

/** What joins the parts of a word. */
export const partBreaks = '-_.';

const [inPart, betweenParts, betweenWords] = [0, 1, 2];

const classOf = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte <= 32 || wordBreaks.includes(character)) return betweenWords;
  return partBreaks.includes(character) ? betweenParts : inPart;
});

// With this many words in this many bits, fewer than one unknown word in a million is taken for a known one.
const capacity = 3_000_000;
const bits = 2 ** 27;
const probes = 8;

/** The words of any amount of text, and their parts, in 16 MiB: a Bloom filter. */
export class WordIndex {
  #table: Int32Array | undefined;
  #count = 0;

  /** It takes no more words. */
  get isFull(): boolean {
    return this.#count >= capacity;
  }

  /** A word at either end of the bytes is taken for whole. */
  add(bytes: Uint8Array): void {
    let [word, part] = [0, 0];
    for (let at = 0; at <= bytes.length && !this.isFull; at++) {
      const sort = classOf[bytes[at] ?? 0];
      if (sort === inPart) continue;
      if (at > part) this.#visit(bytes, part, at, true);
      if (sort === betweenWords && word < part) this.#visit(bytes, word, at, true);
      part = at + 1;
      if (sort === betweenWords) word = part;
    }
  }

  has(word: string): boolean {
    if (!this.#table) return false;
    const bytes = Buffer.from(word);
    return this.#visit(bytes, 0, bytes.length, false);
  }

  /** Whether the word was there. */
  #visit(bytes: Uint8Array, start: number, end: number, isAdded: boolean): boolean {
    const table = (this.#table ??= new Int32Array(bits / 32));
    let [first, step] = [0x811c9dc5, 0x9747b28c];
    for (let at = start; at < end; at++) {
      const byte = bytes[at] ?? 0;
      first = Math.imul(first ^ byte, 0x01000193);
      step = Math.imul(step ^ byte, 0x5bd1e995);
      step ^= step >>> 15;
    }
    let wasThere = true;
    for (let probe = 0, bit = first ^ (first >>> 15); probe < probes; probe++, bit = (bit + (step | 1)) | 0) {
      const [index, mask] = [(bit & (bits - 1)) >>> 5, 1 << (bit & 31)];
      const cell = table[index] ?? 0;
      if (cell & mask) continue;
      if (!isAdded) return false;
      wasThere = false;
      table[index] = cell | mask;
    }
    if (!wasThere) this.#count++;
    return wasThere;
  }
}
