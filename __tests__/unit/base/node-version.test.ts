import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

const asNode20 = `--import=data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.19.0'})`;
const onNode20 = (entry: string, ...args: string[]) =>
  execa(process.execPath, [asNode20, join(projectRoot, `dist/${entry}.mjs`), ...args], {
    // Should the version get through, the bad input stops the step, and there is no Docker for it to find.
    env: { ...sandbox.env, INPUT_WORKERS: 'many', PATH: sandbox.folder, HOME: sandbox.folder },
    extendEnv: false,
    reject: false,
  });

test.each(['cli up --dry-run', 'main', 'post'])('%s names the Node that it needs', async (line) => {
  const [entry = '', ...args] = line.split(' ');
  expect(await onNode20(entry, ...args)).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringMatching(/^kindguard needs Node 24 or later.*PATH\.$/),
  });
});

test('the usage needs no new Node', async () => {
  expect(await onNode20('cli', 'up', '--help')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Usage'),
  });
});
