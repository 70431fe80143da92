import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';

export default async function removeSharedClusters() {
  const root = process.env.SHARED_CLUSTERS;
  const down = (name) =>
    execa(
      process.execPath,
      [join(import.meta.dirname, '../../dist/cli.mjs'), 'down', `--cluster-name=${name}`, '--job-status=failure'],
      {
        // The tests have broken things on purpose, so the guards' verdict is not asked for. A failed clean-up still counts.
        env: { KINDGUARD_HOME: join(root, name, 'state'), TMPDIR: join(root, name, 'tmp'), GITHUB_ACTIONS: '' },
      },
    );
  await Promise.all(readdirSync(root).map(down));
  rmSync(root, { recursive: true });
}
