import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { bundle } from '../../../scripts/bundle-parts.ts';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

test('a change to a module that every command uses changes two files of dist/', async () => {
  const before = await bundle();
  const after = await bundle({
    name: 'change',
    setup: (plugin) =>
      plugin.onLoad({ filter: /src\/base\/finding\.ts$/ }, ({ path }) => ({
        contents: `${readFileSync(path, 'utf8')}console.log('changed');`,
        loader: 'ts',
      })),
  });
  expect([...after.keys()].sort()).toEqual([...before.keys()].sort());
  expect([...after.keys()].filter((name) => after.get(name) !== before.get(name)).sort()).toEqual([
    'cli.mjs',
    'kindguard.mjs',
  ]);
}, 120_000);

test.each([
  ['--help', []],
  ['up --dry-run', ['cel.cjs', 'execa.cjs', 're2.cjs', 'yaml.cjs']],
])('of the large libraries, "%s" loads %j', async (line, libraries) => {
  const lister = sandbox.write(
    'lister.cjs',
    "process.on('exit', () => console.error(JSON.stringify(Object.keys(require.cache))));",
  );
  const args = [`--require=${lister}`, join(projectRoot, 'dist/cli.mjs'), ...line.split(' ')];
  const { stderr } = await execa(process.execPath, args, { env: sandbox.env, extendEnv: false });
  const loaded = (JSON.parse(stderr.split('\n').at(-1)!) as string[]).map((path) => basename(path));
  expect(loaded.filter((name) => name !== 'lister.cjs').sort()).toEqual(libraries);
});
