import { fitsGlob } from '../../base/glob.ts';

/** Whether `[namespace/]name`, with `*`, fits a release's `namespace/name`. No namespace means any. */
export function fitsPattern(pattern: string, release: string): boolean {
  const parts = release.split('/').toReversed();
  return pattern
    .split('/')
    .toReversed()
    .every((glob, index) => fitsGlob(glob, parts[index] ?? ''));
}
