import type { Asking } from '../diagnostics/find-causes.ts';

export function baselineLoader(folder?: string): Asking['loadBaseline'] {
  if (folder !== undefined) return async () => (await import('../diagnostics/find-causes.ts')).baselineIn(folder);
  return undefined;
}
