import { expect, test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import { execa } from 'execa';

test.each(['stop a', 'container prune', 'image prune', 'volume prune'])(
  'the fake Docker refuses "%s", and fails the test even if the caller goes on',
  async (command) => {
    let ended: unknown;
    const job = withFakeHost(async ({ docker }) => {
      ended = await execa('sh', ['-c', docker.perform(command.split(' '))], { reject: false });
    });
    await expect(job).rejects.toThrow(`does not know: docker ${command}`);
    expect(ended).toMatchObject({ exitCode: 1, stderr: `unknown command: docker ${command}` });
  },
);
