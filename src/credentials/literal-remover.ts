export const removed = '[redacted]';

/** Anything shorter is found all over a log by chance. */
export const shortestLiteral = 4;

/** Ours, and that of `kubectl describe`. */
const clipMark = /…|\.\.\.$/gm;

function nextClip(text: string, from: number): number {
  clipMark.lastIndex = from;
  return clipMark.exec(text)?.index ?? -1;
}

/** Whether it may be what is left of a literal that was clipped. "Waiting for postgres..." is no URL. */
const isTelling = (start: string): boolean => start.length >= 12 || (start.length >= 6 && /[^a-z]/.test(start));

/**
 * Texts to remove, each with what stands in for it. They are looked up by their first characters, since one
 * alternation of a cluster's thousands of Secret values would try each of them at every position.
 */
export class Literals {
  /** In characters. */
  size = 0;
  readonly #standIns = new Map<string, string>();
  readonly #byStart = new Map<number, string[]>();
  readonly #isSpared: (literal: string) => boolean;

  constructor(isSpared: (literal: string) => boolean = () => false) {
    this.#isSpared = isSpared;
  }

  add(literal: string, standIn = removed): void {
    if (literal.length < shortestLiteral || this.#standIns.has(literal)) return;
    this.#standIns.set(literal, standIn);
    this.size += literal.length;
    const start = startOf(literal, 0);
    const alike = this.#byStart.get(start) ?? [];
    this.#byStart.set(start, alike);
    alike.push(literal);
  }

  /** The longest at each position. */
  *find(text: string): Generator<Occurrence> {
    if (this.size === 0) return;
    let clip = nextClip(text, 0);
    for (let at = 0; at <= text.length - shortestLiteral; at++) {
      const alike = this.#byStart.get(startOf(text, at));
      if (!alike) continue;
      if (clip >= 0 && clip < at) clip = nextClip(text, at);
      const beforeClip = text.slice(at, Math.max(clip, at));
      let longest: Occurrence | undefined;
      for (const literal of alike) {
        const isClipped = literal.startsWith(beforeClip) && isTelling(beforeClip);
        const end = text.startsWith(literal, at) ? at + literal.length : isClipped ? clip : 0;
        if (end > (longest?.end ?? 0) && !this.#isSpared(literal))
          longest = { at, end, standIn: this.#standIns.get(literal) ?? removed };
      }
      if (longest) yield longest;
    }
  }
}

interface Occurrence {
  at: number;
  end: number;
  standIn: string;
}

/** In one pass, so that a literal which overlaps another, of any of the sets, leaves no part of that one behind. */
export function removeLiterals(text: string, sets: Literals[]): string {
  const found = sets.flatMap((each) => [...each.find(text)]).sort((a, b) => a.at - b.at || b.end - a.end);
  const pieces: string[] = [];
  let copiedTo = 0;
  for (const { at, end, standIn } of found) {
    if (at >= copiedTo) pieces.push(text.slice(copiedTo, at), standIn);
    copiedTo = Math.max(copiedTo, end);
  }
  return pieces.join('') + text.slice(copiedTo);
}

function startOf(text: string, at: number): number {
  let hash = 0;
  for (let offset = 0; offset < shortestLiteral; offset++)
    hash = ((hash << 7) ^ text.charCodeAt(at + offset)) & 0xfffffff;
  return hash;
}
