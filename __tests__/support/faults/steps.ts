import { expect } from '@jest/globals';
import { poll } from '../../../src/base/poll.ts';
import type { Environment } from '../../../src/base/world.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { testImages } from '../environment.ts';
import { withFakeHost } from './fake-host.ts';
import { injectedFailure, type Fault, type Host, type Job, type StepRun } from './job.ts';

/** A step of `up` or `down`, and one call through which it is broken. */
export interface Step {
  title: string;
  of: 'main' | 'post';
  on: RegExp;
  /** A call that reads what that one writes. It hangs too, or the fast clock would take its wait for healthy work. */
  reader?: RegExp;
  inputs?: RawInputs;
  /** The seconds within which it must give up. */
  within: number;
  /** What the message says of a hang. */
  hang: RegExp;
  /** What the message says of a failure, if not the words of what failed. */
  fail?: RegExp;
  /** It only warns. */
  isOptional?: true;
  /** What real Docker needs for it. Without this, only a fake can cause the fault. */
  real?: 'own cluster' | 'any cluster';
  /** It gives up only once kind has ended, and a fast clock would outrun a real kind. */
  outlastsKind?: true;
}

const guarded = { guards: 'fail' };
const withRegistry = { registry: 'http' };
const diagnosed = { diagnostics: 'always' };

// prettier-ignore
export const steps: Step[] = [
  { of: 'main', title: 'Install the tools', on: /^GET \/kubectl/, inputs: { kubectl_sha256: '0'.repeat(64) }, within: 180, fail: /could not download kubectl.*HTTP 500/, hang: /could not download kubectl.*timeout/i },
  { of: 'main', title: 'Check the host', on: /^docker info/, within: 30, hang: /Docker cannot be used: docker info did not finish/, real: 'own cluster' },
  { of: 'main', title: 'Claim the name', on: /^docker volume inspect/, within: 60, hang: /docker volume did not finish/, real: 'own cluster' },
  { of: 'main', title: 'Fetch the images', on: /^docker image inspect/, within: 60, hang: /docker image did not finish/, real: 'own cluster' },
  { of: 'main', title: 'Start the nodes', on: /^docker run/, within: 900, hang: /kind could not create the cluster.*Preparing nodes/, real: 'own cluster' },
  { of: 'main', title: 'Start Kubernetes', on: /^docker exec .* kubectl create/, within: 900, hang: /kind could not create the cluster.*(control-plane|CNI)/, real: 'own cluster' },
  { of: 'main', title: 'Start the API server', on: /^docker exec .*HOSTNAME\/6443/s, within: 45, hang: /docker exec did not finish/, real: 'own cluster', outlastsKind: true },
  { of: 'main', title: 'Connect', on: /^docker exec .* cat \/etc\/kubernetes\/admin\.conf/, within: 75, hang: /kind get did not finish/, real: 'any cluster' },
  { of: 'main', title: 'Start the recorder', on: /^announce recorder/, inputs: guarded, within: 60, hang: /the recorder does not answer/, real: 'any cluster' },
  { of: 'main', title: 'Pack the registry', on: /^docker save/, inputs: withRegistry, within: 600, hang: /docker save did not finish/, real: 'any cluster' },
  { of: 'main', title: 'Prepare the registry', on: /^docker exec .*images import/s, inputs: withRegistry, within: 600, hang: /could not import the image.*did not finish/, real: 'any cluster' },
  { of: 'main', title: 'Start the registry', on: /^PATCH .*\/daemonsets\//, inputs: withRegistry, within: 65, hang: /did not answer PATCH .*daemonsets/ },
  { of: 'main', title: 'Check the registry', on: /^docker exec .*PullImage/s, inputs: withRegistry, within: 60, hang: /HTTP pull on .*docker exec/, real: 'any cluster' },
  { of: 'main', title: 'Load the images', on: /^docker save/, reader: /^docker exec .*images import/s, inputs: { load_images: testImages.busybox }, within: 600, hang: /docker save did not finish/, real: 'any cluster' },
  { of: 'main', title: 'Prove that it is ready', on: /^docker exec .*nsenter/s, inputs: { wait: '40s' }, within: 45, hang: /DNS on .*docker exec/, real: 'any cluster' },
  { of: 'main', title: 'Run the checks', on: /^docker version/, inputs: { checks: 'checks.yaml' }, within: 125, hang: /checks\.yaml.*(did not finish|after 2m)/, real: 'any cluster' },
  { of: 'post', title: 'Judge the guards', on: /^GET \/api\/v1\/pods/, inputs: guarded, within: 90, fail: /workloads.*(injected failure|does not answer)/, hang: /workloads.*(does not|did not) answer/, isOptional: true },
  { of: 'post', title: 'Collect diagnostics', on: /^docker logs/, inputs: diagnosed, within: 45, fail: /kind's logs: kind export exited with 1/, hang: /kind's logs: .*(did not finish|time ran out)/, isOptional: true, real: 'any cluster' },
  { of: 'post', title: 'Delete the cluster', on: /^docker rm/, within: 50, hang: /could not be deleted.*docker rm/, real: 'own cluster' },
  { of: 'post', title: 'Upload diagnostics', on: /^announce uploader/, inputs: diagnosed, within: 35, hang: /the upload failed.*did not finish/s, isOptional: true, real: 'any cluster' },
];

const faults = ['fail', 'hang', 'kill'] as const;

/** Each step with each fault. The faults take turns at being a step's first, which every run of the tests includes. */
export const cases = steps.flatMap((step, index) =>
  faults.map((fault, turn) => ({ ...step, fault, isFirst: turn === index % faults.length })),
);

/** Only the cluster itself. A test switches on what it is about. */
export const bare = { registry: 'false', guards: 'off', diagnostics: 'never', wait: '0s', tune: 'false' };

// For the healthy work around the fault, on a busy machine.
const slack = 60;

/** Runs main and post with the fault, and expects a timely end, a message with the cause, and no trace afterwards. */
export async function expectCleanEnd(
  host: Host,
  job: Job,
  step: Step & { fault: Fault },
  { inputs, env }: { inputs?: RawInputs; env?: Environment } = {},
): Promise<void> {
  const before = await host.contents();
  job.sandbox.write('checks.yaml', 'tests: [{ name: own test, steps: [{ run: docker version }] }]');
  // A killed step needs no fast clock, so the recorder can be among what it leaves running.
  const use = await job.use({ ...bare, ...(step.fault === 'kill' && guarded), ...inputs, ...step.inputs }, env);
  if (step.of === 'post') await succeeds(use.main());

  const wasMet = job.inject(step.fault, step.on);
  if (step.fault === 'hang' && step.reader) job.inject('hang', step.reader);
  const broken = await use[step.of]();
  if (!wasMet()) throw new Error(`no call matched ${step.on}:\n${broken.log}`);
  expectExplained(broken, step);

  // After a post step that failed, this is the `kindguard down` that its message asks for.
  const cleanUp = await succeeds(use.post('failure'));
  expect(cleanUp.took).toBeLessThan(240_000);
  await expectNothingLeft(host, job, before);
}

export const expectCleanEndOnFakes = (step: Step & { fault: Fault }): Promise<void> =>
  withFakeHost(async (host, job) => {
    host.addCluster('kind-2');
    await expectCleanEnd(host, job, step, { env: host.uploadEnv });
  });

function expectExplained(run: StepRun, { fault, within, fail, hang, isOptional }: Step & { fault: Fault }): void {
  expect(run.signal).toBe(fault === 'kill' ? 'SIGKILL' : undefined);
  if (fault === 'kill') return;
  expect(run.log).toMatch(fault === 'hang' ? hang : (fail ?? injectedFailure));
  expect(run).toMatchObject({ code: isOptional ? 0 : 1 });
  expect(run.took).toBeLessThan((within + slack) * 1000);
}

export async function expectNothingLeft(host: Host, job: Job, others: string[] = []): Promise<void> {
  // A process takes a moment to die, and a call that a killed step made takes one to finish.
  await poll({ within: 5000, every: 50, signal: new AbortController().signal }, async () => {
    expect([...job.leftovers(), ...(await host.contents())].sort()).toEqual(others.toSorted());
  });
}

/** Fails with the step's log. */
export async function succeeds(step: Promise<StepRun>): Promise<StepRun> {
  const run = await step;
  if (run.code !== 0) throw new Error(`the step ended with ${run.code ?? run.signal}:\n${run.log}`);
  return run;
}
