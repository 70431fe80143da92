import { afterAll, beforeAll } from '@jest/globals';
import { describeCluster, succeeded, type TestCluster } from './cluster-handle.ts';

export { describeCluster, succeeded, type TestCluster };

/** One cluster for all tests of the file or `describe` block. */
export function useCluster(name: string, flags: string[] = []): TestCluster {
  const cluster = describeCluster(name);
  beforeAll(async () => void succeeded(await cluster.up(flags)));
  afterAll(async () => {
    await cluster.kindguard(['down', `--cluster-name=${name}`]);
    cluster.sandbox.remove();
  });
  return cluster;
}
