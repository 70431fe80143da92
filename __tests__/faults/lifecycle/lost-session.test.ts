import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  addNeighbours,
  damageAll,
  damages,
  emptyRunnerTemp,
  sessionFolder,
  usersKubeconfig,
} from '../../support/faults/damage.ts';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';

// The long suite damages each file in turn. These are the worst cases.

const lossWarning = /::warning .*session\.json is missing or damaged/;
const nodes = ['kind-control-plane', 'kind-worker'];

test.concurrent.each([
  { guards: 'fail', code: 0, level: 'warning' },
  { guards: 'strict', code: 1, level: 'error' },
])('after RUNNER_TEMP was emptied, post removes all, with guards: $guards and a(n) $level', ({ guards, code, level }) =>
  withFakeHost(async (host, job) => {
    const [neighbours, kubeconfig] = [await addNeighbours(host), usersKubeconfig(job)];
    const use = await job.use({ ...bare, guards, kubeconfig: kubeconfig.path });
    await succeeds(use.main());
    emptyRunnerTemp(job);

    expect(await use.post()).toMatchObject({ code, log: expect.stringMatching(`::${level} .*guards were not judged`) });
    await expectNothingLeft(host, job, neighbours);
    expect(kubeconfig.read()).toEqual(kubeconfig.before);
  }),
);

test.concurrent('post removes what a main step that was killed had made, without the folder', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    job.inject('kill', /^docker run/);
    expect((await use.main()).signal).toBe('SIGKILL');
    emptyRunnerTemp(job);

    await succeeds(use.post('failure'));
    await expectNothingLeft(host, job);
  }),
);

test.concurrent('a borrowed cluster is left as it was found, without the folder', () =>
  withFakeHost(async (host, job) => {
    host.addCluster('kind');
    const use = await job.use({ ...bare, existing: 'reuse', registry: 'http' });
    await succeeds(use.main());
    emptyRunnerTemp(job);

    expect((await succeeds(use.post())).log).toMatch(lossWarning);
    expect([...host.api.created.keys()]).toEqual([]);
    await expectNothingLeft(host, job, nodes);
  }),
);

test.concurrent('post has nothing to say or to leave after the job has run down itself', () =>
  withFakeHost(async (host, job) => {
    const use = await job.use(bare);
    await succeeds(use.main());
    await succeeds(job.kindguard(['down']));
    host.addCluster('kind');

    expect((await succeeds(use.post())).log).toBe('');
    expect(readdirSync(join(job.sandbox.folder, 'runner'))).toEqual([]);
    await expectNothingLeft(host, job, nodes);
  }),
);

test.concurrent("a lost session's post step leaves a later session of that name alone", () =>
  withFakeHost(async (host, job) => {
    const [first, second] = [await job.use(bare), await job.use({ ...bare, guards: 'warn' })];
    await succeeds(first.main());
    emptyRunnerTemp(job);
    host.docker.containers = [];
    await succeeds(second.main());
    const running = job.leftovers();

    await succeeds(first.post());
    expect([job.leftovers(), await host.contents()]).toEqual([running, nodes]);
  }),
);

test.concurrent.each(['folder', 'rubbish'] as const)('down finds its own cluster and no other: %s', (loss) =>
  withFakeHost(async (host, job) => {
    const neighbours = await addNeighbours(host);
    await succeeds((await job.use({ ...bare, guards: 'fail' })).main());
    if (loss === 'folder') emptyRunnerTemp(job);
    else {
      damageAll(join(job.sandbox.folder, 'state'), loss);
      expect(await job.kindguard(['env'])).toMatchObject({
        code: 1,
        log: expect.stringContaining('Run "kindguard down"'),
      });
    }

    expect((await succeeds(job.kindguard(['down'], { KIND_CLUSTER_NAME: '' }))).log).toMatch(lossWarning);
    await expectNothingLeft(host, job, neighbours);
  }),
);

test.concurrent('down takes neither the cluster of another state folder, nor of another job with the same one', () =>
  withFakeHost(async (host, job) => {
    await succeeds((await job.use(bare)).main());
    emptyRunnerTemp(job);
    const others = [{ KINDGUARD_HOME: join(job.sandbox.folder, 'other') }, { GITHUB_RUN_ID: '2' }];

    for (const env of others) expect((await succeeds(job.kindguard(['down'], env))).log).toContain('nothing to do');
    expect(await host.contents()).toEqual(nodes);
  }),
);

test.concurrent('with session.json and the records of its processes cut, the guards are judged all the same', () =>
  withFakeHost(async (host, job) => {
    const kubeconfig = usersKubeconfig(job);
    await succeeds((await job.use({ ...bare, guards: 'warn', kubeconfig: kubeconfig.path })).main());
    for (const file of ['session.json', 'recorder.process', 'kind-create.process'])
      damages.cut(join(sessionFolder(job), file));

    const { log } = await succeeds(job.kindguard(['down']));
    expect(log).toMatch(lossWarning);
    expect(log).toMatch(/PASS +workloads/);
    await expectNothingLeft(host, job);
    expect(kubeconfig.read()).toEqual(kubeconfig.before);
  }),
);

test.concurrent('down in a later job finds the nodes of a session whose records are cut', () =>
  withFakeHost(async (host, job) => {
    const neighbours = await addNeighbours(host);
    await succeeds((await job.use(bare)).main());
    for (const file of ['session.json', 'session.copy.json']) damages.cut(join(sessionFolder(job), file));

    expect((await succeeds(job.kindguard(['down'], { GITHUB_RUN_ID: '2' }))).log).toMatch(lossWarning);
    await expectNothingLeft(host, job, neighbours);
  }),
);

test.concurrent("a damaged session is in nobody's way, and another's record does not aim down at that cluster", () =>
  withFakeHost(async (host, job) => {
    await succeeds((await job.use(bare)).main());
    job.sandbox.write('state/sessions/broken/session.json', readFileSync(join(sessionFolder(job), 'session.json')));
    await succeeds(job.kindguard(['down', '--cluster-name=broken']));
    expect(await host.contents()).toEqual(nodes);

    damageAll(sessionFolder(job), 'empty');
    const again = await job.use({ ...bare, existing: 'replace' });
    await succeeds(again.main());
    await succeeds(again.post());
    await expectNothingLeft(host, job);
  }),
);
