import { join } from 'node:path';

/** The path of another of our programs. The bundle is flat, so every chunk sits beside every entry. */
export const entryPoint = (name: 'cli' | 'recorder' | 'uploader'): string => join(import.meta.dirname, `${name}.mjs`);
