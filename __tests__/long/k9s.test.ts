import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { backingOff, logged, object, pod, seen } from '../support/cause-recordings.ts';
import { diagnosticsOf, served, whileReplayed } from '../support/replay.ts';
import { createSandbox } from '../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

test('k9s lists, describes and shows logs on a replay', async () => {
  const web = pod('default/web', { ...backingOff, restartCount: 0 });
  const folder = diagnosticsOf(sandbox, 'job', [
    ...served('Pod', 'Node', 'Namespace', 'Event', 'CustomResourceDefinition.apiextensions.k8s.io'),
    seen(1, object('Namespace', 'default')),
    seen(1, web),
    logged(2, web, 'cannot-reach-db'),
  ]);
  sandbox.write('k9s/config.yaml', 'k9s: { skipLatestRevCheck: true }\n');
  const own = { HOME: sandbox.folder, K9S_CONFIG_DIR: join(sandbox.folder, 'k9s'), TERM: 'xterm' };

  await whileReplayed(sandbox, [folder], async (env) => {
    const terminal = execa(
      'script',
      ['-qefc', 'stty rows 50 cols 200; exec k9s --splashless --command pods', '/dev/null'],
      {
        env: { ...sandbox.env, ...env, ...own },
        extendEnv: false,
        timeout: 120_000,
      },
    );
    const output = terminal.iterable({ binary: true });
    async function press(keys: string, until: string): Promise<void> {
      terminal.stdin.write(keys);
      let screen = '';
      while (!stripVTControlCharacters(screen).includes(until)) {
        const next = await output.next();
        if (next.done) throw new Error(`k9s has ended without showing "${until}"`);
        screen += Buffer.from(next.value).toString();
      }
    }
    await press('', 'CrashLoopBackOff');
    await press('l', 'cannot-reach-db');
    await press('\x1b', 'CrashLoopBackOff');
    await press('d', 'web:1');
    terminal.stdin.write('\x03');
    await Array.fromAsync(output);
    expect((await terminal).exitCode).toBe(0);
  });
});
