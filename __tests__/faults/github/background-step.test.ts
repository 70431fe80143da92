// What GitHub's runner does to a step with `background: true`, by its BackgroundStepCoordinator.cs. act cannot run one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';
import { failing } from '../../support/faults/stubs.ts';

/** Resolves once a call matches, which then hangs until its node is removed, as `docker exec` would. */
function hangsAt(job: Job, on: RegExp): Promise<void> {
  const removal = new Promise<string>((resolve) =>
    job.rules.push({ on: /^docker rm/, act: () => resolve('exit 137') }),
  );
  return new Promise((resolve) => job.rules.push({ on, act: () => (resolve(), removal) }));
}

const proof = /^docker exec .*nsenter/s;
const guarded = { ...bare, guards: 'strict', wait: '5m' };

test.concurrent.each([
  {
    main: 'was never signalled',
    freeze: false,
    end: { code: 1, log: expect.stringContaining('cancelled by SIGTERM') },
  },
  { main: 'does not react to signals', freeze: true, end: { signal: 'SIGKILL' } },
])('a post step that gets no state, since main $main and still runs, ends it and removes all', ({ freeze, end }) =>
  withFakeHost(async (host, job) => {
    const use = await job.use(guarded);
    const isStuck = hangsAt(job, proof);
    const main = use.main();
    await isStuck;
    if (freeze) job.signalStep('SIGSTOP');

    // A step that `cancel` has ended does not fail the job.
    expect((await succeeds(use.post('success'))).log).not.toMatch(/::(error|warning)/);
    await expectNothingLeft(host, job);
    expect(await main).toMatchObject(end);
    expect(readdirSync(join(job.sandbox.folder, 'runner'))).toEqual([]);
  }),
);

test.concurrent('a use that made no cluster leaves alone that of another in the same composite action', () =>
  withFakeHost(async (host, job) => {
    const step = { GITHUB_ACTION: 'set-up' };
    const [first, second] = [await job.use(bare, step), await job.use({ ...bare, install_only: 'true' }, step)];
    await succeeds(first.main());
    await succeeds(second.main());

    await succeeds(second.post());
    expect(await host.contents()).toHaveLength(2);
    await succeeds(first.post());
    await expectNothingLeft(host, job);
  }),
);

test.concurrent(
  'two uses side by side share the kubeconfig, and each post step removes its own cluster, with its state or without',
  () =>
    withFakeHost(async (host, job) => {
      const uses = [await job.use({ ...bare, cluster_name: 'east' }), await job.use({ ...bare, cluster_name: 'west' })];
      const [east] = await Promise.all(uses.map((use) => succeeds(use.main())));
      expect(
        readFileSync(east!.outputs.kubeconfig!, 'utf8')
          .match(/(?<=cluster: )kind-\w+/g)
          ?.sort(),
      ).toEqual(['kind-east', 'kind-west']);

      // The main step has ended just after the runner has put this step's environment together.
      const noState = { STATE_inputs: '', STATE_images: '', STATE_cluster_name: '', STATE_session: '' };
      await succeeds(uses[1]!.post('success', noState));
      expect(await host.contents()).toEqual(['east-control-plane', 'east-worker']);
      await succeeds(uses[0]!.post());
      await expectNothingLeft(host, job);
    }),
);

test.concurrent.each([
  { what: 'an image', inputs: { load_images: 'app:dev' }, command: 'load' },
  { what: 'a checks file', inputs: { checks: 'built/checks.yaml' }, command: 'check' },
  { what: 'a manifest', inputs: { checks: 'checks.yaml' }, command: 'check' },
])('$what that is not built yet is refused before anything is made, with what to do', ({ inputs, command }) =>
  withFakeHost(async (_, job) => {
    job.sandbox.write('checks.yaml', 'tests: [{ name: install, steps: [{ apply: built/install.yaml }] }]');
    job.rules.push({ on: /^docker image inspect .*app:dev/, act: () => failing('No such image: app:dev') });

    const { code, log } = await (await job.use({ ...bare, ...inputs })).main();
    expect(log).toMatch(new RegExp(`::error .*"kindguard ${command}" after the "wait" step`));
    expect([code, job.calls.filter((call) => call.startsWith('kind create'))]).toEqual([1, []]);
  }),
);
