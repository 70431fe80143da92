import { mkdirSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { findSession } from '../../src/session/session.ts';
import { checksFixture } from './checks-expectations.ts';
import { describeCluster, succeeded, type TestCluster } from './cluster-handle.ts';
import { createSandbox } from './sandbox.ts';

/**
 * The default cluster, which the file has to itself until its tests have ended. It is then handed on as it is, with its
 * objects and its session. A file that finds it in use gets a second one, and does not wait.
 */
export function useSharedCluster(): TestCluster {
  const folder = takeFreeFolder(process.env.SHARED_CLUSTERS!);
  const cluster = describeCluster(basename(folder), createSandbox(folder));
  beforeAll(async () => {
    if (findSession(cluster.sandbox.env, cluster.name)?.state === 'ready') {
      await cluster.kubectl(['uncordon', ...Object.values(cluster.nodes)]);
      await cluster.kubectl(['wait', 'nodes', '--all', '--for=condition=Ready', '--timeout=90s']);
    } else {
      // The only start that runs the `checks` input, whose result checks.test.ts looks for.
      succeeded(await cluster.up([`--checks=${checksFixture('at-start')}`]));
    }
  });
  afterAll(() => rmdirSync(join(folder, 'in-use')));
  return cluster;
}

function takeFreeFolder(root: string): string {
  for (let number = 1; ; number++) {
    const folder = join(root, `shared-${number}`);
    mkdirSync(folder, { recursive: true });
    try {
      mkdirSync(join(folder, 'in-use'));
      return folder;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}
