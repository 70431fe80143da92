import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import { processesOf } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';
import { failing } from '../../support/faults/stubs.ts';

const noExitEvent = 'Error response from daemon: tried to kill container, but did not receive an exit event';

test.concurrent('a removal that fails once is tried again, and the job stays green', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    await succeeds(use.main());
    const answers = [failing(noExitEvent)];
    job.rules.push({ on: /^docker rm/, act: () => answers.shift() });

    expect((await succeeds(use.post())).log).not.toMatch(/::(error|warning)/);
    expect(answers).toEqual([]);
    await expectNothingLeft(host, job);
  }),
);

test.concurrent.each([
  { ignore_failed_clean: 'false', code: 1, level: 'error' },
  { ignore_failed_clean: 'true', code: 0, level: 'warning' },
])(
  'a removal that always fails gives an $level with ignore_failed_clean: $ignore_failed_clean',
  ({ code, level, ...inputs }) =>
    withFakeHost(async (_, job) => {
      const use = await job.use({ ...bare, ...inputs, guards: 'fail' });
      await succeeds(use.main());
      job.inject('fail', /^docker rm/, noExitEvent);

      const post = await use.post();
      expect(post.log).toMatch(new RegExp(`::${level} .*kind delete cluster --name kind.*${noExitEvent}`));
      expect(post.code).toBe(code);
      // The recorder and the kubeconfig are gone all the same, and the session stays for another try.
      expect(job.leftovers()).toEqual(['sessions']);
    }),
);

test.concurrent('a removal that reports success is not believed while the nodes are there', () =>
  withFakeHost(async (_, job) => {
    const use = await job.use(bare);
    await succeeds(use.main());
    job.rules.push({ on: /^docker rm/, act: () => (job.hurry(), '') });

    expect(await use.post()).toMatchObject({ code: 1, log: expect.stringMatching(/kind-worker is still there/) });
  }),
);

test.concurrent('the legs of a matrix upload under different names, and a refusal keeps no cluster', () =>
  withFakeHost(async (host, firstLeg) => {
    for (const job of [firstLeg, await host.startJob()]) {
      const use = await job.use({ ...bare, diagnostics: 'always' }, host.uploadEnv);
      await succeeds(use.main());
      expect((await succeeds(use.post())).log).toMatch(/::warning .*the upload failed.*409/);
      await expectNothingLeft(host, job);
    }
    expect(new Set(host.artifacts).size).toBe(2);
  }),
);

test.concurrent('a recorder that ignores SIGTERM is killed', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use({ ...bare, guards: 'warn' });
    await succeeds(use.main());
    const [recorder] = processesOf(job.sandbox);
    process.kill(recorder!.pid, 'SIGSTOP');
    job.hurry();

    await succeeds(use.post());
    await expectNothingLeft(host, job);
  }),
);

test.concurrent('a kubeconfig that the job has ruined is named and left alone, and the cluster goes', () =>
  withFakeHost(async (host, job) => {
    const kubeconfig = job.sandbox.write('kubeconfig', '');
    const use = await job.use({ ...bare, kubeconfig });
    await succeeds(use.main());
    writeFileSync(kubeconfig, 'contexts: 7');

    expect(await use.post()).toMatchObject({
      code: 1,
      log: expect.stringMatching(/Remove the context failed.*not a kubeconfig/),
    });
    expect(readFileSync(kubeconfig, 'utf8')).toBe('contexts: 7');
    expect(await host.contents()).toEqual([]);
  }),
);

test.concurrent("a killed process's lock on the kubeconfig does not keep the context there", () =>
  withFakeHost(async (_, job) => {
    const kubeconfig = job.sandbox.write('kubeconfig', '');
    const use = await job.use({ ...bare, kubeconfig });
    await succeeds(use.main());
    job.sandbox.write('kubeconfig.lock', '');

    await succeeds(use.post());
    expect(readFileSync(kubeconfig, 'utf8')).not.toContain('kind-kind');
  }),
);

test.concurrent('a Docker that hangs from the start leaves post with nothing to complain of', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    job.inject('hang', /^docker/);
    expect((await use.main()).code).toBe(1);
    job.inject('hang', /^docker/);

    expect((await succeeds(use.post('failure'))).log).not.toMatch(/::(error|warning)/);
    await expectNothingLeft(host, job);
  }),
);

test.concurrent('a cancel ends a start that hangs, and post removes what it had made', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    job.rules.push({ on: /kubectl create/, act: ({ ended }) => (job.signalStep('SIGINT'), ended.then(() => '')) });

    expect(await use.main()).toMatchObject({ code: 1, log: expect.stringMatching(/::error .*cancelled by SIGINT/) });
    job.hurry();
    await succeeds(use.post('failure'));
    await expectNothingLeft(host, job);
  }),
);

test.concurrent.each([
  { when: 'before the registry is installed', on: /^docker exec .*images import/s },
  { when: 'while its probe pods run', on: /^docker exec .*nsenter/s },
])('a reused cluster is left as it was found when main is killed $when', ({ on }) =>
  withFakeHost(async (host, job) => {
    host.addCluster('kind');
    const use = await job.use({ ...bare, existing: 'reuse', registry: 'http', wait: '1m' });
    job.inject('kill', on);
    expect((await use.main()).signal).toBe('SIGKILL');

    await succeeds(use.post('failure'));
    expect([...host.api.created.keys()]).toEqual([]);
    expect(job.calls.filter((call) => /^docker exec .*rm --recursive.*localhost:/s.test(call))).toHaveLength(2);
    await expectNothingLeft(host, job, ['kind-control-plane', 'kind-worker']);
  }),
);

test.concurrent('results that cannot be read do not keep the cluster from being deleted', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    const { results = '' } = (await succeeds(use.main())).outputs;
    writeFileSync(results.replace(/results\.json$/, 'report.json'), '[{');

    expect((await use.post()).log).toMatch(/::error .*what earlier calls found could not be read/);
    await expectNothingLeft(host, job);
  }),
);
