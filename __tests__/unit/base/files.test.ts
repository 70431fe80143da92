import { lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { writePrivate } from '../../../src/base/files.ts';
import { createSession } from '../../../src/session/session.ts';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

// The limit comes with a signal, which a full disk does not send.
const withoutSignal = `--import=data:text/javascript,process.on('SIGXFSZ',()=>{})`;

/** Past a limit on the size of files, write(2) does as on a full disk: it takes a part, and fails the next time. */
const nodeWithRoomFor = (blocks: number, args: string[]) =>
  execa('sh', ['-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', process.execPath, withoutSignal, ...args], {
    env: sandbox.env,
    extendEnv: false,
    reject: false,
  });

test('a full disk leaves the old content, and no draft', async () => {
  const file = sandbox.write('full/session.json', 'old');
  const script = `(await import(process.argv[1])).writePrivate(process.argv[2], 'new'.repeat(5000))`;
  const { stderr } = await nodeWithRoomFor(1, [
    '--input-type=module',
    '-e',
    script,
    join(projectRoot, 'src/base/files.ts'),
    file,
  ]);
  expect([readFileSync(file, 'utf8'), readdirSync(dirname(file))]).toEqual(['old', ['session.json']]);
  expect(stderr).toContain(`there is no room to write ${file}, which is left as it was`);
});

test('a command whose results find no room says so, without a stack trace', async () => {
  const settings = { ownership: 'borrowed', guards: 'off', diagnostics: 'never', ignoreFailedClean: false } as const;
  createSession(sandbox.env, { ...settings, clusterName: 'a', context: 'kind-a', helmreleases: [] });
  sandbox.write('state/sessions/a/kubeconfig', '');
  const { stderr, stdout } = await nodeWithRoomFor(0, [join(projectRoot, 'dist/cli.mjs'), 'guard', 'workloads']);
  expect(stderr).toMatch(/The results file lacks these findings: there is no room/);
  expect(stdout + stderr).not.toMatch(/\n +at /);
});

test('a link stays a link', () => {
  const [file, link] = [sandbox.write('target', 'old'), join(sandbox.folder, 'link')];
  symlinkSync(file, link);
  writePrivate(link, 'new');
  expect([readFileSync(file, 'utf8'), lstatSync(link).isSymbolicLink()]).toEqual(['new', true]);
});
