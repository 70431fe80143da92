import { relative } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { findingsOf } from '../../../../src/base/errors.ts';
import { silentLog } from '../../../../src/base/world.ts';
import { loadSuite } from '../../../../src/checks/file/suite.ts';
import { readGuardSettings } from '../../../../src/checks/guard-settings.ts';
import { createSandbox } from '../../../support/sandbox.ts';

const { folder, write, remove } = createSandbox();
afterAll(remove);

const oneTest = (name: string) => `setup: [run: a]\ntests: [{ name: ${name}, steps: [run: a] }]\n`;
write('e2e/b/checks.yaml', oneTest('b'));
write('e2e/a.checks.yml', oneTest('a'));
write('e2e/.c/deep/checks.yaml', oneTest('c'));
write('e2e/b/deploy.yaml', 'kind: Pod\n');
write('broken/a-checks.yaml', 'tests: 1\n');
write('broken/b-checks.yaml', '\nsetpu: []\n');
write('bare/deploy.yaml', 'kind: Pod\n');

const load = (paths: string[], only?: string[]) =>
  loadSuite(
    {},
    paths.map((path) => `${folder}/${path}`),
    { subject: 'check', only },
  );

function refusals(...args: Parameters<typeof load>) {
  try {
    return load(...args);
  } catch (error) {
    return findingsOf(error, 'thrown', '');
  }
}

test('a folder means the checks files below it, by path, and a file counts once', () => {
  expect(load(['e2e/./b/checks.yaml', 'e2e']).map(({ path }) => relative(folder, path))).toEqual([
    'e2e/b/checks.yaml',
    'e2e/.c/deep/checks.yaml',
    'e2e/a.checks.yml',
  ]);
});

test('the problems of all paths are reported together', () => {
  expect(refusals(['e2e', 'bare', 'broken', 'none'])).toMatchObject([
    { check: 'input', message: expect.stringContaining('holds no file whose name ends in "checks.yaml"') },
    { file: expect.stringMatching(/a-checks.yaml$/), line: 1 },
    { file: expect.stringMatching(/b-checks.yaml$/), line: 2, message: expect.stringContaining('"setup"?') },
    { message: expect.stringContaining('none does not exist') },
  ]);
});

test('--test keeps every setup, and needs its name in only one file', () => {
  const files = load(['e2e'], ['a']);
  expect(files.map(({ setup, tests }) => [setup.steps.length, tests.length])).toEqual([
    [1, 0],
    [1, 1],
    [1, 0],
  ]);
  expect(refusals(['e2e'], ['nothing'])).toMatchObject([
    { subject: '--test', message: expect.stringContaining('c, a, b') },
  ]);
});

test("a file's guards can be read where its setup could not run", () => {
  const file = write('guarded.yaml', 'guards: { helmreleases: { select: [a] } }\nsetup: [apply: none.yaml]\n');
  const world = { env: {}, log: silentLog, signal: new AbortController().signal };
  expect(readGuardSettings(world, file).helmreleases).toHaveLength(1);
});
