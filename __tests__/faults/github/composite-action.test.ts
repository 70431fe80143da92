import { expect, test } from '@jest/globals';
import { actionStep, compositeStep, runWorkflow } from '../../support/act.ts';
import { withFakeHost, type FakeHost } from '../../support/faults/fake-host.ts';
import { processesOf, type Job } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';

const diagnosed = { ...bare, diagnostics: 'failure' };

const underAct = (job: Job, steps: object[]) => runWorkflow({ ...job.sandbox, env: job.env }, steps);

const cluster = async (host: FakeHost, inputs: object) => actionStep({ ...(await host.inputs()), ...inputs });

test.concurrent('under act, a job that fails after a nested composite action gets its diagnostics', () =>
  withFakeHost(async (host, job) => {
    const inner = compositeStep(job.sandbox, 'inner', [await cluster(host, diagnosed)]);
    const run = await underAct(job, [compositeStep(job.sandbox, 'outer', [inner]), { run: 'exit 1' }]);
    expect(run.log).toMatch(/PASS +diagnostics kind: \d+ files in/);
    expect(run.log).toMatch(/treated as failed.*act/);
    expect(await host.contents()).toEqual([]);
  }),
);

test.concurrent('under act, a green job without one is not in doubt, and is told of an input of another action', () =>
  withFakeHost(async (host, job) => {
    const run = await underAct(job, [await cluster(host, { ...diagnosed, image: 'kindest/node:v1.30.0' })]);
    expect(run.log).not.toMatch(/diagnostics kind|treated as failed/);
    expect([run.code, run.annotations]).toMatchObject([
      0,
      [{ level: 'warning', message: expect.stringContaining('Set "node_image: kindest/node:v1.30.0"') }],
    ]);
  }),
);

test.concurrent('a job that is only assumed to have failed is still failed by a guard', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use({ ...bare, guards: 'strict' });
    await succeeds(use.main());
    for (const { pid } of processesOf(job.sandbox)) process.kill(pid, 'SIGKILL');

    const post = await use.post('');
    expect(post).toMatchObject({ code: 1, log: expect.stringMatching(/treated as failed.*job_status/) });
    expect(await host.contents()).toEqual([]);
  }),
);

// https://github.com/actions/runner/issues/2030
test.concurrent("the post step goes by main's inputs, where the runner gives it others", () =>
  withFakeHost(async (host, job) => {
    job.sandbox.write('.github/workflows/e2e.yml', 'run: cp ~/.kube/config . && docker push mine:5000/app\n');
    const kubeconfig = job.sandbox.write('kubeconfig', '');
    const use = await job.use({ ...bare, cluster_name: 'nested', registry: 'http', registry_name: 'mine', kubeconfig });
    await succeeds(use.main());

    const lost = { INPUT_CLUSTER_NAME: '', INPUT_REGISTRY_NAME: '', INPUT_KUBECONFIG: '' };
    const { log } = await succeeds(use.post('failure', lost));
    expect(log.match(/(?<=::warning title=migration\b.*?::)\w+/g)).toEqual(['registry_name']);
    await expectNothingLeft(host, job);
  }),
);
