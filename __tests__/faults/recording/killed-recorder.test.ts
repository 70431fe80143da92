import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { poll } from '../../../src/base/poll.ts';
import { journalPath } from '../../../src/recording/journal.ts';
import { recorderName } from '../../../src/recording/recorder-process.ts';
import { signalBackground } from '../../../src/session/background.ts';
import { requireSession } from '../../../src/session/session.ts';
import { succeeded } from '../../support/cluster-handle.ts';
import { useSecretsApi } from '../../support/recorded-stand-in.ts';

const { api, sandbox } = await useSecretsApi();

test('a recorder that is killed loses nothing that it had written, and the gap is stated everywhere', async () => {
  succeeded(await sandbox.kindguard(['record', '--context=fake', '--logs']));
  const { folder } = requireSession(sandbox.env);
  api.addPod('early', 'no such image');
  await poll({ within: 30_000, every: 100, signal: new AbortController().signal }, () =>
    Promise.try(() => expect(readFileSync(journalPath(folder), 'utf8')).toContain('no such image')),
  );
  signalBackground(folder, recorderName, 'SIGKILL');
  api.deletePod('early');
  api.addPod('late', 'no such tag');

  const out = join(sandbox.folder, 'out');
  await sandbox.kindguard(['diagnose', `--out=${out}`]);
  expect(readFileSync(join(out, 'objects/shop/pods.yaml'), 'utf8')).toMatch(/no such image[^]*no such tag/);
  const gap = /part of the history: the recorder is not running: something killed it/;
  expect(readFileSync(join(out, 'index.txt'), 'utf8')).toMatch(gap);
  for (const flags of [[], [`--from=${out}`]])
    expect((await sandbox.kindguard(['explain', ...flags])).stdout).toMatch(gap);
});
