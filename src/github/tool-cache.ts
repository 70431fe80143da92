import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFile, find } from '@actions/tool-cache';
import { withLock } from '../base/files.ts';
import { findIntact } from '../tools/install.ts';
import type { ToolStore } from '../tools/tool-store.ts';

// The cache is keyed by a semantic version. Two builds of one version must not share a place, so the hash is the key.
const keyOf = (sha256: string): string => `0.0.0-sha${sha256.slice(0, 16)}`;

export const runnerToolStore: ToolStore = {
  find(name, sha256) {
    const folder = find(`kindguard-${name}`, keyOf(sha256));
    return folder && existsSync(join(folder, name)) ? join(folder, name) : undefined;
  },
  // cacheFile first empties the folder, from which another job that shares the cache may be running the program.
  keep(name, sha256, file) {
    const tool = `kindguard-${name}`;
    const folder = join(process.env.RUNNER_TOOL_CACHE ?? '', tool);
    mkdirSync(folder, { recursive: true });
    return withLock(
      folder,
      async () =>
        (await findIntact(runnerToolStore, name, sha256)) ??
        join(await cacheFile(file, name, tool, keyOf(sha256)), name),
    );
  },
};
