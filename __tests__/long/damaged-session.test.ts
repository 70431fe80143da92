import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import {
  addNeighbours,
  damages,
  filesUnder,
  sessionFolder,
  usersKubeconfig,
  type Damage,
} from '../support/faults/damage.ts';
import { withFakeHost } from '../support/faults/fake-host.ts';
import { bare, expectNothingLeft, succeeds } from '../support/faults/steps.ts';

type Ownership = 'made' | 'borrowed';

/** Starts a session, damages the file that `choose` picks, ends the session, and expects no trace of it. */
const expectCleanEnd = (
  ownership: Ownership,
  ender: 'down' | 'post',
  damage: Damage,
  choose: (files: string[]) => string,
) =>
  withFakeHost(async (host, job) => {
    if (ownership === 'borrowed') host.addCluster('kind');
    const [neighbours, kubeconfig] = [await addNeighbours(host), usersKubeconfig(job)];
    const checks = 'guards: { helmreleases: { ignore: [a/b] } }\ntests: [{ name: a, steps: [{ run: exit 0 }] }]';
    const inputs = { ...bare, guards: 'warn', registry: 'http', existing: 'reuse', kubeconfig: kubeconfig.path };
    const use = await job.use({ ...inputs, checks: job.sandbox.write('checks.yaml', checks) });
    await succeeds(use.main());
    const file = choose(filesUnder(sessionFolder(job)).sort());
    damages[damage](join(sessionFolder(job), file));

    const { log, code } = await (ender === 'down' ? job.kindguard(['down']) : use.post());
    expect({ file, code, log }).toEqual({ file, code: 0, log: expect.not.stringMatching(/teardown|\n +at /) });
    await expectNothingLeft(host, job, neighbours).catch((cause: unknown) => {
      throw new Error(`with ${file} ${damage}:\n${log}`, { cause });
    });
    expect([file, kubeconfig.read()]).toEqual([file, kubeconfig.before]);
    if (ownership === 'borrowed') expect([file, ...host.api.created.keys()]).toEqual([file]);
  });

describe.each(['made', 'borrowed'] as const)('a cluster that was %s', (ownership) => {
  const cases = (['down', 'post'] as const).flatMap((ender) =>
    (Object.keys(damages) as Damage[]).map((damage) => ({ ender, damage })),
  );
  // The files are those that a real start leaves, so a new one is covered without being listed.
  test.concurrent.each(cases)(
    '$ender leaves nothing, and touches no other, with each file in turn $damage',
    async ({ ender, damage }) => {
      let files: string[] = [];
      for (let index = 0; index === 0 || index < files.length; index++)
        await expectCleanEnd(ownership, ender, damage, (found) => (files = found)[index]!);
      expect(files).toEqual(expect.arrayContaining(['session.json', 'kubeconfig', 'recorder.process', 'report.json']));
    },
    30 * 60_000,
  );
});
