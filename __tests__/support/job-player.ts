import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { poll } from '../../src/base/poll.ts';
import { silentLog } from '../../src/base/world.ts';
import { filterSocket } from '../../src/recording/cluster-filter.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { askRecorder, recorderName } from '../../src/recording/recorder-process.ts';
import { startBackground, stopBackground } from '../../src/session/background.ts';
import { updateSession } from '../../src/session/session.ts';
import { loadImages } from './cause-cases.ts';
import type { TestCluster } from './cluster-handle.ts';
import { docker, ensureImage } from './docker.ts';
import { projectRoot, testImages } from './environment.ts';
import { jobFixtures, type Job } from './whole-jobs.ts';

const programsOf = ({ sandbox }: TestCluster): string => join(sandbox.folder, 'programs');

/** Builds the operator and its suite, and puts the operator's image on the nodes. */
export async function buildOperator(cluster: TestCluster): Promise<void> {
  const [programs, image] = [programsOf(cluster), 'site-operator:dev'];
  const go = (args: string[], env = {}) =>
    execa('go', [...args, '-gcflags=all=-l -dwarf=false', '-ldflags=-s -w'], {
      cwd: join(jobFixtures, 'operator'),
      env: { CGO_ENABLED: '0', ...env },
    });
  await go(['build', '-o', join(programs, 'image/manager')], { GOOS: 'linux' });
  await go(['test', '-c', '-vet=off', '-o', join(programs, 'e2e.test')]);
  await ensureImage(testImages.busybox);
  writeFileSync(join(programs, 'image/Dockerfile'), `FROM ${testImages.busybox}\nCOPY manager /\n`);
  await docker(['build', '--quiet', `--tag=${image}`, join(programs, 'image')]);
  await loadImages(cluster, image).finally(() => docker(['rmi', image]));
}

/** Plays the job on a cluster that is as new, with a journal that holds nothing else. */
export async function playJob(cluster: TestCluster, job: Job): Promise<{ failed: boolean; output: string }> {
  const workspace = join(cluster.sandbox.folder, job.id);
  cpSync(jobFixtures, workspace, { recursive: true });
  if (job.values) cluster.sandbox.write(`${job.id}/shop/ci/job-values.yaml`, stringify(job.values));
  const withImage = (text: string) => text.replaceAll('lab/busybox:1', testImages.busybox);
  for (const file of globSync(join(workspace, '**/*.yaml'))) writeFileSync(file, withImage(readFileSync(file, 'utf8')));

  const { kubectl, kubeconfig } = cluster.target();
  const PATH = [programsOf(cluster), dirname(kubectl), process.env.PATH].join(':');
  const shell = execa({
    cwd: workspace,
    env: { ...cluster.sandbox.env, KUBECONFIG: kubeconfig, PATH },
    extendEnv: false,
    all: true,
  });
  const bash = (script: string) => ['-euo', 'pipefail', '-c', `source steps.sh\n${script}`];

  await recordAnew(cluster, workspace, () => shell('bash', bash('check_in; reset_cluster')));
  const { failed, all } = await shell('bash', bash(withImage(job.run)), { reject: false });
  return { failed, output: all };
}

/** "kindguard record" would start a journal too, but it cannot read the audit log. */
async function recordAnew(cluster: TestCluster, workspace: string, unrecorded: () => Promise<unknown>): Promise<void> {
  const session = cluster.session();
  const { folder } = session;
  const world = { env: cluster.sandbox.env, log: silentLog, signal: new AbortController().signal };
  await stopBackground(world, folder, recorderName);
  for (const file of [journalPath(folder), filterSocket(session)]) rmSync(file, { force: true });
  await unrecorded();
  // The requests before this time count as the cluster's own start, and are left out.
  updateSession(session, { startedAt: Date.now(), readyAt: Date.now(), workspace });
  await startBackground(world, folder, recorderName, [
    process.execPath,
    join(projectRoot, 'dist/recorder.mjs'),
    folder,
  ]);
  // Until it has a journal, the signal of a request would end it.
  await poll({ within: 60_000, signal: world.signal }, () => access(journalPath(folder)));
  const problem = await askRecorder(world, session, 'causes').answering;
  if (problem) throw new Error(problem);
}
