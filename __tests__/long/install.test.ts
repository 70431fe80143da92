import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { containersOf } from '../support/docker.ts';
import { flagsFor, testInputs } from '../support/environment.ts';
import { installPackage, packageSources } from '../support/installed-package.ts';
import { createSandbox } from '../support/sandbox.ts';

test.each(packageSources)('the kindguard from %s brings a cluster up and down outside the checkout', async (source) => {
  const sandbox = createSandbox();
  const command = await installPackage(sandbox, source);
  const call = execa({ cwd: sandbox.folder, env: sandbox.env, extendEnv: false });
  try {
    const modules = join(sandbox.folder, 'project/node_modules');
    expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['kindguard']);
    expect(readdirSync(join(modules, 'kindguard'), { recursive: true })).toEqual(
      expect.arrayContaining(['LICENSE', 'dist/licenses.txt', 'docs/troubleshooting.md', 'schema/checks.schema.json']),
    );
    await call(command, ['up', ...flagsFor({ ...testInputs, cluster_name: 'installed', workers: '0' })]);
    const { stdout } = await call('sh', ['-c', 'eval "$("$0" env)" && kubectl get nodes --no-headers', command]);
    expect(stdout).toMatch(/^installed-control-plane +Ready /);
  } finally {
    await call(command, ['down']);
    sandbox.remove();
  }
  expect(await containersOf('installed')).toEqual([]);
});
