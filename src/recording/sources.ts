import type { Source } from './source.ts';

/** All that the recorder follows. */
export const sources: Source<unknown>[] = [];
