/** Whether `[namespace/]name`, with `*`, fits a release's `namespace/name`. No namespace means any. */
export function fitsPattern(pattern: string, release: string): boolean {
  const parts = release.split('/').toReversed();
  return pattern
    .split('/')
    .toReversed()
    .every((glob, index) => fitsGlob(glob, parts[index] ?? ''));
}

// Not a regular expression, whose backtracking grows with each star.
function fitsGlob(glob: string, text: string): boolean {
  const [first = '', ...middle] = glob.split('*');
  const last = middle.pop();
  if (last === undefined) return glob === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.slice(position).endsWith(last);
}
