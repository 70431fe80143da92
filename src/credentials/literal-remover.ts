export const removed = '[redacted]';

/** Anything shorter is found all over a log by chance. */
export const shortestLiteral = 4;

/**
 * Replaces every occurrence of the literals, overlapping ones too. They are looked up by their first characters,
 * since one alternation of a cluster's thousands of Secret values would try each of them at every position.
 */
export function literalRemover(
  literals: string[],
  standIn: (literal: string) => string = () => removed,
): (text: string) => string {
  const usable = [...new Set(literals)].filter(({ length }) => length >= shortestLiteral);
  const byStart = Map.groupBy(
    usable.sort((a, b) => b.length - a.length),
    (literal) => startOf(literal, 0),
  );
  return (text) => {
    const pieces: string[] = [];
    let copiedTo = 0;
    for (let at = 0; at <= text.length - shortestLiteral; at++) {
      const found = byStart.get(startOf(text, at))?.find((literal) => text.startsWith(literal, at));
      if (!found) continue;
      if (at >= copiedTo) pieces.push(text.slice(copiedTo, at), standIn(found));
      copiedTo = Math.max(copiedTo, at + found.length);
    }
    return pieces.join('') + text.slice(copiedTo);
  };
}

function startOf(text: string, at: number): number {
  let hash = 0;
  for (let offset = 0; offset < shortestLiteral; offset++)
    hash = ((hash << 7) ^ text.charCodeAt(at + offset)) & 0xfffffff;
  return hash;
}
