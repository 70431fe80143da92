import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { installPackage, packageSources } from '../../support/installed-package.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

const sandboxes: Sandbox[] = [];
afterAll(() => sandboxes.forEach(({ remove }) => remove()));

test.each(packageSources)('the package from %s runs by itself, and has its licences and manual', async (source) => {
  const sandbox = createSandbox();
  sandboxes.push(sandbox);
  const command = await installPackage(sandbox, source);

  const { stdout } = await execa(command, ['up', '--dry-run'], { cwd: sandbox.folder, env: sandbox.env });
  expect(stdout).toContain('role: worker');

  const modules = join(sandbox.folder, 'project/node_modules');
  expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['kindguard']);
  expect(readdirSync(join(modules, 'kindguard'), { recursive: true })).toEqual(
    expect.arrayContaining(['LICENSE', 'dist/licenses.txt', 'docs/troubleshooting.md', 'schema/checks.schema.json']),
  );
});
