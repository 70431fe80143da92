import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import type { Finding } from '../../src/base/finding.ts';
import { poll } from '../../src/base/poll.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { recorderName } from '../../src/recording/recorder-process.ts';
import { signalBackground } from '../../src/session/background.ts';
import { findSession, sessionKubeconfig } from '../../src/session/session.ts';
import { useCluster } from '../support/cluster.ts';
import { sharedFile, testImages } from '../support/environment.ts';
import { installHelmReleaseCrd, playTrace } from '../support/flux-player.ts';
import { readRecording, readTraces, recordingsFolder, type Trace } from '../support/flux-traces.ts';

const cluster = useCluster('guards', ['--workers=0']);
const { signal } = new AbortController();

const play = (trace: Pick<Trace, 'spec' | 'steps'>, namespace: string, name = 'demo') =>
  playTrace(cluster.target().api, trace, { namespace, name });
const guard = (...args: string[]) => cluster.kindguard(['guard', `--cluster-name=${cluster.name}`, ...args]);
const outcomesIn = (findings: Finding[], prefix = '') =>
  Object.fromEntries(findings.filter(({ subject }) => subject.startsWith(prefix)).map((f) => [f.subject, f.outcome]));

async function expectOutcomesOf(traces: Trace[], namespace: string): Promise<void> {
  await Promise.all(traces.map((trace) => play(trace, namespace, trace.name)));
  const { code, findings } = await guard('helmreleases', '--select', `${namespace}/*`);
  const expected = Object.fromEntries(traces.map(({ name, expected }) => [`${namespace}/${name}`, expected]));
  expect(outcomesIn(findings, `${namespace}/`)).toEqual(expected);
  expect(code).toBe(1);
}

/** A second session on the same cluster, through a context of the user's. */
async function record(name: string, flags: string[] = [], user?: string) {
  const own = readFileSync(sessionKubeconfig(cluster.session()), 'utf8').replaceAll(cluster.session().context, name);
  const token = user && (await cluster.kubectl(['create', 'token', user])).trim();
  const kubeconfig = cluster.sandbox.write(
    `${name}.kubeconfig`,
    token ? own.replace(/client-certificate-data: .*\n.*client-key-data: .*/, `token: ${token}`) : own,
  );
  const kindguard = (...args: string[]) => cluster.sandbox.kindguard(args, { env: { KUBECONFIG: kubeconfig } });
  expect(await kindguard('record', '--context', name, '--diagnostics=never', ...flags)).toMatchObject({ code: 0 });
  const { folder } = findSession(cluster.sandbox.env, name)!;
  return {
    guard: (...args: string[]) => kindguard('guard', '--cluster-name', name, ...args),
    down: (...args: string[]) => kindguard('down', '--cluster-name', name, ...args),
    signal: (sent: NodeJS.Signals) => signalBackground(folder, recorderName, sent),
  };
}

test('a cluster that has just started gives no warning', async () => {
  const { code, findings } = await guard();
  expect(findings.filter(({ outcome }) => outcome !== 'pass')).toMatchObject([
    { check: 'helmreleases', outcome: 'skipped' },
  ]);
  expect(code).toBe(0);
});

describe('with trouble in the cluster', () => {
  // It is judged last, since a finalizer takes a minute to count as stuck.
  beforeAll(async () => {
    const image = await cluster.publish(testImages.busybox);
    const pod = (name: string, container: object, restartPolicy = 'Always') => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name },
      spec: {
        restartPolicy,
        containers: [{ name: 'main', image, volumeMounts: [{ name: 'kept', mountPath: '/kept' }], ...container }],
        volumes: [{ name: 'kept', emptyDir: {} }],
      },
    });
    const sh = (script: string) => ({ command: ['sh', '-c', script] });
    const items = [
      pod('healthy', sh('sleep 1000')),
      pod('crashing', sh('exit 3')),
      { ...pod('meant', sh('exit 3')), metadata: { name: 'meant', labels: { 'kindguard/expected': 'true' } } },
      pod('recovering', sh('echo >> /kept/runs; [ "$(wc -l < /kept/runs)" -gt 2 ] && sleep 1000')),
      pod('greedy', { ...sh('x=x; while :; do x=$x$x; done'), resources: { limits: { memory: '32Mi' } } }, 'Never'),
      pod('unpulled', { image: `${cluster.session().registry!.http!.address}/missing:1` }),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'held', finalizers: ['example.com/hold'] } },
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'held', finalizers: ['example.com/hold'] },
        stringData: { key: 'hunter2' },
      },
    ];
    await cluster.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await cluster.kubectl(['delete', 'configmap/held', 'secret/held', '--wait=false']);
  });

  const crd = sharedFile('flux/helmreleases.crd.yaml');
  (crd ? test : test.skip)("each trace gives its outcome under Flux's own CRD (needs ../shared)", async () => {
    await installHelmReleaseCrd(cluster.target().api, crd);
    await expectOutcomesOf(readTraces(join(dirname(crd!), 'traces')), 'traces');
    await cluster.kubectl(['delete', '--filename', crd!]);
    expect(outcomesIn((await guard('helmreleases')).findings)['traces/clean-install']).toBe('pass');
  });

  test("each of the controller's recordings gives its outcome", async () => {
    await installHelmReleaseCrd(cluster.target().api);
    await expectOutcomesOf(readTraces(recordingsFolder), 'recordings');
    await play(readRecording('clean-install'), 'clean');
  });

  test('parallel calls each see an uninstall that happened just before', async () => {
    const calls = ['a', 'b', 'c'].map(async (name) => {
      await play(readRecording('outside-helm-uninstall'), 'parallel', name);
      return outcomesIn((await guard('helmreleases', '--select', name)).findings)[`parallel/${name}`];
    });
    expect(await Promise.all(calls)).toEqual(['fail', 'fail', 'fail']);
  });

  test('a pattern that matches nothing fails at its line, and --report keeps the status', async () => {
    const file = cluster.sandbox.write(
      'checks.yaml',
      'guards:\n  helmreleases:\n    namespace: clean\n    select:\n      - demo\n      - typo-*\n',
    );
    const { code, findings } = await guard('helmreleases', '--checks', file, '--report');
    expect(findings.filter(({ subject }) => subject.startsWith('clean/'))).toMatchObject([
      { subject: 'clean/typo-*', outcome: 'fail', line: 6 },
      { subject: 'clean/demo', outcome: 'pass', line: 5 },
    ]);
    expect(code).toBe(0);
  });

  test('a release that cannot be read, or is Ready with no history, does not hide the others', async () => {
    const steps = (status: object) => ({ spec: {}, steps: [{ status }] });
    await play(readRecording('clean-install'), 'mixed', 'clean');
    await play(steps({ history: 'none' }), 'mixed', 'odd');
    await play(steps({ conditions: [{ type: 'Ready', status: 'True' }] }), 'mixed', 'no-history');
    const { findings } = await guard('helmreleases', '--namespace=mixed', '--select=*');
    expect(outcomesIn(findings, 'mixed/')).toEqual({
      'mixed/clean': 'pass',
      'mixed/odd': 'unknown',
      'mixed/no-history': 'fail',
    });
    await cluster.kubectl(['delete', 'helmrelease/no-history', '--namespace=mixed']);
  });

  test("the journal holds neither values nor a Secret's data", async () => {
    const failure = { type: 'Warning', reason: 'InstallFailed', message: 'Helm install failed: bad value "hunter2"' };
    const steps = [{ event: failure }, { status: { conditions: [{ ...failure, type: 'Released', status: 'False' }] } }];
    await play({ spec: { values: { password: 'hunter2' } }, steps }, 'values');
    expect(outcomesIn((await guard()).findings, 'values/')).toEqual({ 'values/demo': 'warn' });
    expect(readFileSync(journalPath(cluster.session().folder), 'utf8')).not.toMatch(/hunter2|aHVudGVyMg/);
  });

  test('a recording that starts late uses Events, and `down` leaves its cluster standing', async () => {
    const late = await record('late', ['--helmreleases', 'clean/demo\nparallel/a']);
    const { code, findings } = await late.down();
    expect(findings.find(({ subject }) => subject === 'clean/demo')).toMatchObject({
      outcome: 'pass',
      message: expect.stringContaining('partly observed'),
    });
    expect([code, outcomesIn(findings)['parallel/a']]).toEqual([1, 'fail']);
    expect(await cluster.kubectl(['get', '--raw=/readyz'])).toBe('ok');
  });

  test.each([
    ['fail', 'parallel/a', 1, 'fail'],
    ['fail', 'values/demo', 0, 'warn'],
    ['strict', 'values/demo', 1, 'fail'],
    ['warn', 'parallel/a', 0, 'warn'],
    ['off', 'parallel/a', 0, undefined],
  ])('in the mode %s, `down` with %s exits with %d', async (mode, release, status, outcome) => {
    const { code, findings } = await (await record('mode', ['--guards', mode, '--helmreleases', release])).down();
    expect([code, outcomesIn(findings)[release]]).toEqual([status, outcome]);
  });

  function expectBlind({ code, findings }: { code?: number; findings: Finding[] }, cause: RegExp): void {
    expect(findings.filter(({ outcome }) => outcome === 'pass')).toEqual([]);
    expect(findings.find(({ subject }) => subject === 'clean/demo')).toMatchObject({
      outcome: 'unknown',
      message: expect.stringMatching(cause),
    });
    expect(code).toBe(1);
  }

  test('Forbidden never passes', async () => {
    await cluster.kubectl(['create', 'serviceaccount', 'nobody']);
    const forbidden = await record('forbidden', ['--helmreleases=clean/demo'], 'nobody');
    expectBlind(await forbidden.guard(), /Forbidden/);
    await forbidden.down();
  });

  test('a killed recorder never passes', async () => {
    const killed = await record('killed', ['--helmreleases=clean/demo']);
    killed.signal('SIGKILL');
    expectBlind(await killed.guard(), /the recorder is not running/);
    await killed.down();
  });

  test('a hanging read never passes, and the recorder carries on after it', async () => {
    await cluster.docker(['pause', cluster.nodes.controlPlane]);
    const hung = await guard('--select=clean/demo').finally(() =>
      cluster.docker(['unpause', cluster.nodes.controlPlane]),
    );
    expectBlind(hung, /did not answer/);
    expect(outcomesIn((await guard('helmreleases', '--select=clean/demo')).findings)['clean/demo']).toBe('pass');
  });

  test('workloads warns of what lasts, and only lists what recovered', async () => {
    await poll({ within: 90_000, every: 3000, signal }, async () => {
      const { code, findings } = await guard('workloads');
      const headlines = findings
        .filter(({ subject }) => subject.startsWith('default/'))
        .map((f) => `${f.outcome} ${f.subject} ${f.message}`);
      expect(headlines.sort()).toEqual([
        expect.stringMatching(/^pass default\/pod\/recovering .* and recovered/),
        expect.stringMatching(/^warn default\/configmap\/held has been stuck for .* on example.com\/hold/),
        expect.stringMatching(/^warn default\/pod\/crashing .*crashed repeatedly[^]*exit code 3/),
        expect.stringMatching(/^warn default\/pod\/greedy .*OOM-killed/),
        expect.stringMatching(/^warn default\/pod\/unpulled .*could not pull[^]*missing:1/),
        expect.stringMatching(/^warn default\/secret\/held has been stuck/),
      ]);
      expect(code).toBe(0);
    });
  });

  test('workloads warns of a namespace that a dead APIService holds up, until that is removed', async () => {
    const name = 'v1.dead.example.com';
    const service = { namespace: 'default', name: 'none' };
    const spec = { group: 'dead.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1, service };
    const apiService = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name }, spec };
    const found = async () => (await guard('workloads')).findings.filter(({ subject }) => subject === 'namespace/held');
    await cluster.kubectl(['create', 'namespace', 'held']);
    await cluster.kubectl(['create', '--filename=-'], JSON.stringify(apiService));
    await cluster.kubectl(['delete', 'namespace', 'held', '--wait=false']);
    await poll({ within: 60_000, every: 3000, signal }, async () => {
      expect(await found()).toMatchObject([
        { outcome: 'warn', message: expect.stringContaining('dead.example.com/v1') },
      ]);
    });

    await cluster.kubectl(['delete', 'apiservice', name]);
    await cluster.kubectl(['wait', '--for=delete', 'namespace/held', '--timeout=90s']);
    expect(await found()).toEqual([]);
  });

  test('a stopped API server never passes, and a restart hides nothing of a release that stayed', async () => {
    const onNode = (script: string) => cluster.docker(['exec', cluster.nodes.controlPlane, 'bash', '-euc', script]);
    await onNode('systemctl stop kubelet; kill -KILL $(grep -lx kube-apiserver /proc/[0-9]*/comm | cut -d/ -f3)');
    expectBlind(await guard('--select=clean/demo'), /did not answer|ECONN|aborted/);

    await onNode('systemctl start kubelet');
    await poll({ within: 90_000, signal }, () => cluster.target().api.text('GET', '/readyz', { signal }));
    expect(outcomesIn((await guard('helmreleases', '--select=clean/demo')).findings)['clean/demo']).toBe('pass');
  });
});
