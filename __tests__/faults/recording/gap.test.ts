import { expect, test } from '@jest/globals';
import { poll } from '../../../src/base/poll.ts';
import { succeeded } from '../../support/cluster-handle.ts';
import { useSecretsApi } from '../../support/recorded-stand-in.ts';

const { api, sandbox } = await useSecretsApi();

test('the workloads guard passes until the watch of pods has a gap, and then says what it could not see', async () => {
  succeeded(await sandbox.kindguard(['record', '--context=fake', '--diagnostics=never']));
  expect((await sandbox.kindguard(['guard', 'workloads'])).findings).toMatchObject([{ outcome: 'pass' }]);

  api.expirePods();
  await poll({ within: 30_000, every: 200, signal: new AbortController().signal }, async () =>
    expect((await sandbox.kindguard(['guard', 'workloads'])).findings).toMatchObject([
      { outcome: 'warn', message: expect.stringMatching(/^the watch of pods had 1 gap.*was not seen\nFrom .* to /) },
    ]),
  );
});
