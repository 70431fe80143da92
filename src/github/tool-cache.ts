import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFile, find } from '@actions/tool-cache';
import type { ToolStore } from '../tools/tool-store.ts';

// The cache is keyed by a semantic version. Two builds of one version must not share a place, so the hash is the key.
const keyOf = (sha256: string): string => `0.0.0-sha${sha256.slice(0, 16)}`;

export const runnerToolStore: ToolStore = {
  find(name, sha256) {
    const folder = find(`kindguard-${name}`, keyOf(sha256));
    return folder && existsSync(join(folder, name)) ? join(folder, name) : undefined;
  },
  keep: async (name, sha256, file) => join(await cacheFile(file, name, `kindguard-${name}`, keyOf(sha256)), name),
};
