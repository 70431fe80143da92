import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { runnerJob } from '../../../__tests__/support/runner-step.ts';
import type { Environment } from '../../../src/base/world.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { configText } from '../../../src/kind/config/compose.ts';
import { defaultConfig } from '../../../src/kind/config/read.ts';
import { Api } from '../../../src/kube/api.ts';
import { configPathPatch } from '../../../src/registry/node-hosts.ts';
import type { Supply } from './supply.ts';
import { waitUntilUsable } from './usable.ts';

export interface Side {
  name: string;
  command: (step: 'main' | 'post') => [string, ...string[]];
  /** Runs with its defaults. Any other side is given helm/kind-action's inputs for the same cluster. */
  isOurs?: boolean;
}

/** In seconds. */
export interface Times {
  usable: number;
  /** The part of `usable` for which a core had nothing to do, as the mean over the cores. */
  idle: number;
  main: number;
  post: number;
  /** When each phase that the side logged with a tick ended. */
  phases: Map<string, number>;
}

/** What a job does with its cluster. */
export interface Workload {
  inputs: (side: Side) => RawInputs;
  /** Returns when it was done, by performance.now(). `env` is that of a later step. */
  run: (side: Side, job: { api: Api; env: Environment; registry: string; nodes: number }) => Promise<number>;
}

const name = 'benchmark';

const pushAndResolve: Workload = {
  inputs: () => ({}),
  run: (_, { api, registry, nodes }) => waitUntilUsable(api, registry, nodes),
};

export async function measure(side: Side, supply: Supply, workers: number, workload = pushAndResolve): Promise<Times> {
  const folder = mkdtempSync(join(tmpdir(), 'kindguard-benchmark-'));
  const kubeconfig = join(folder, 'kubeconfig');
  const inputs = {
    ...supply.inputs,
    cluster_name: name,
    // The runner fills in the status. Without one, the post step collects diagnostics as for a failed job.
    ...(side.isOurs ? { workers: String(workers), job_status: 'success' } : baselineInputs(folder, workers)),
    ...workload.inputs(side),
  };
  const job = runnerJob(folder, inputs, await supply.reset());
  const run = (step: 'main' | 'post') => {
    const [program, ...args] = side.command(step);
    return execa(program, args, { env: { ...job.env(), KUBECONFIG: kubeconfig }, cwd: folder, all: true });
  };
  // What the previous run left for the disk to do is not this one's cost.
  await execa('sync');

  const idleBefore = idleSeconds();
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  const times: Times = { usable: NaN, idle: NaN, main: NaN, post: NaN, phases: new Map() };
  try {
    for await (const line of run('main').iterable({ from: 'all' })) {
      const phase = /✓ ([\w ≤=-]*\w)/.exec(line)?.[1];
      if (phase) times.phases.set(phase, elapsed());
    }
    times.main = elapsed();
    const api = Api.fromFile(job.read('GITHUB_ENV').KUBECONFIG ?? kubeconfig, `kind-${name}`);
    const PATH = [
      ...readFileSync(join(folder, 'GITHUB_PATH'), 'utf8').split('\n').filter(Boolean),
      process.env.PATH,
    ].join(':');
    const env = { ...job.env(), KIND_CLUSTER_NAME: name, ...job.read('GITHUB_ENV'), PATH };
    const registry = job.read('GITHUB_OUTPUT').LOCAL_REGISTRY ?? '';
    const usableAt = await workload.run(side, { api, env, registry, nodes: workers + 1 });
    times.usable = (usableAt - start) / 1000;
    times.idle = idleSeconds() - idleBefore;
  } finally {
    const postStart = elapsed();
    await run('post');
    times.post = elapsed() - postStart;
    rmSync(folder, { recursive: true });
  }
  const proof = (times.phases.get('Prove that it is ready') ?? NaN) - (times.phases.get('Start Kubernetes') ?? NaN);
  console.log(
    `${side.name}: main ${times.main.toFixed(1)} s, usable ${times.usable.toFixed(1)} s ` +
      `(idle ${times.idle.toFixed(1)} s), post ${times.post.toFixed(1)} s${side.isOurs ? `, proof ${proof.toFixed(1)} s` : ''}`,
  );
  return times;
}

// Node's own figures leave out the time spent waiting for the disk.
function idleSeconds(): number {
  const [idle, waitingForDisk] = readFileSync('/proc/stat', 'utf8').split(/ +/).slice(4, 6);
  return (Number(idle) + Number(waitingForDisk)) / 100 / cpus().length;
}

function baselineInputs(folder: string, workers: number): RawInputs {
  const config = join(folder, 'kind.yaml');
  writeFileSync(config, configText({ ...defaultConfig(workers).config, containerdConfigPatches: [configPathPatch] }));
  return {
    config,
    registry: 'true',
    registry_name: 'kind-registry',
    registry_port: '5000',
    ignore_failed_clean: 'false',
  };
}
