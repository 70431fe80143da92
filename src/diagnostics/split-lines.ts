const runtimeLine = /^(\S+ (stdout|stderr)) ([PF]) ?/;

/**
 * The runtime splits a line at 16 KiB, and so a credential in it, and marks all but the last part `P`.
 * In a log that has lost its start, the first line of each stream may be such a part, and is left out.
 */
export function joinSplitLines(log: string, hasStart: boolean): string {
  const lines: string[] = [];
  const open = new Map<string, string>();
  const begun = new Set(hasStart ? ['stdout', 'stderr'] : []);
  for (const line of log.split('\n')) {
    const [prefix, head, stream = '', tag] = runtimeLine.exec(line) ?? [];
    if (prefix === undefined) {
      lines.push(line);
      continue;
    }
    const text = (open.get(stream) ?? '') + line.slice(prefix.length);
    if (tag === 'P') {
      open.set(stream, text);
      continue;
    }
    open.delete(stream);
    if (begun.has(stream)) lines.push(`${head ?? ''} F ${text}`);
    begun.add(stream);
  }
  // The mark lets the filter find the start of a value.
  const unfinished = [...open].flatMap(([stream, text]) => (begun.has(stream) ? `${stream} P ${text}…\n` : []));
  return lines.join('\n') + unfinished.join('');
}
