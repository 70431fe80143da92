import { copyFileSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { homeOf, type Environment } from '../base/world.ts';

/** Keeps programs between runs, each in a folder of its own that can go on PATH. It vouches for nothing. */
export interface ToolStore {
  find(name: string, sha256: string): string | undefined;
  /** Copies the file in, and returns the copy's path. */
  keep(name: string, sha256: string, file: string): Promise<string>;
}

/** The command's store. The action uses the runner's tool cache instead. */
export function userToolStore(env: Environment): ToolStore {
  const root = resolve(env.XDG_CACHE_HOME || join(homeOf(env), '.cache'), 'kindguard');
  const pathOf = (name: string, sha256: string) => join(root, `${name}-${sha256.slice(0, 16)}`, name);
  return {
    find: (name, sha256) => [pathOf(name, sha256)].find((path) => existsSync(path)),
    keep(name, sha256, file) {
      const path = pathOf(name, sha256);
      mkdirSync(dirname(path), { recursive: true });
      // Another process may be running the file that this replaces.
      copyFileSync(file, `${path}.${process.pid}`);
      renameSync(`${path}.${process.pid}`, path);
      return Promise.resolve(path);
    },
  };
}
