import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { XMLParser } from 'fast-xml-parser';
import type { Environment } from '../../src/base/world.ts';
import { checksFixture, expectAsCommented, expectationsOf } from '../support/checks-expectations.ts';
import { useCluster } from '../support/cluster.ts';
import { serveDownloads, sha256Of, type DownloadServer } from '../support/download-server.ts';
import { testImages } from '../support/environment.ts';
import { createSandbox, type Call } from '../support/sandbox.ts';

const atStart = createSandbox();
const first = atStart.write('first.yaml', `setup: [${making('at-start')}]`);
atStart.write(
  'more/a/checks.yaml',
  'tests: [{ name: it is set up, steps: [{ object: { of: cm/at-start }, within: 0s }] }]',
);

const cluster = useCluster('suites', [`--checks=${first}\r\n${join(atStart.folder, 'more')}\n`]);
const { sandbox } = cluster;
afterAll(() => atStart.remove());

function making(name: string): string {
  return `apply: { apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} }, data: { a: original } }`;
}

const outcomes = ({ findings }: Call) => findings.map(({ subject, outcome }) => `${subject}: ${outcome}`);

/** The suites of the session's JUnit file whose names end so. */
function junitSuites(...ends: string[]) {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    isArray: (name) => name === 'testcase',
  });
  const { testsuites } = parser.parse(readFileSync(join(cluster.session().folder, 'results.xml'))) as {
    testsuites: { testsuite: { name: string; time?: string; testcase: { name: string; time?: string }[] }[] };
  };
  return ends.map((end) => testsuites.testsuite.find(({ name }) => name.endsWith(end)));
}

test('the checks input takes files and folders, one a line', () => {
  expect(junitSuites('first.yaml', 'more/a/checks.yaml')).toMatchObject([
    { failures: '0', testcase: [{ name: 'setup' }] },
    { failures: '0', testcase: [{ name: 'it is set up' }] },
  ]);
});

describe('the steps', () => {
  const fixtures = ['helm', 'helm-faults', 'ready', 'replicas', 'actions', 'operated'];
  // The cache outlasts a run, so each has a download of its own.
  const manifest = `# ${randomUUID()}\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: downloaded }\ndata: { text: '\${{ env.HOME }}' }\n`;
  let server: DownloadServer;
  let calls: Call[];

  beforeAll(async () => {
    const repository = join(sandbox.folder, 'repository');
    await execa('helm', ['package', join(dirname(checksFixture('helm')), 'chart'), `--destination=${repository}`]);
    await execa('helm', ['repo', 'index', repository]);
    const archive = join(repository, 'worker-1.0.0.tgz');
    server = await serveDownloads({
      '/install.yaml': [503, manifest],
      '/changed.yaml': [`${manifest}# changed\n`],
      '/index.yaml': [readFileSync(join(repository, 'index.yaml'), 'utf8')],
      '/worker-1.0.0.tgz': [(response) => response.end(readFileSync(archive))],
    });
    const env: Environment = {
      BUSYBOX: await cluster.publish(testImages.busybox),
      SERVER: server.origin,
      SHA256: sha256Of(manifest),
      ARCHIVE: archive,
      HELM_CACHE_HOME: join(sandbox.folder, 'helm'),
      // Helm would prefer it to the kubeconfig.
      HELM_KUBEAPISERVER: server.origin,
    };
    calls = await Promise.all(fixtures.map((name) => cluster.kindguard(['check', checksFixture(name)], { env })));
  });
  afterAll(() => server.close());

  for (const [index, fixture] of fixtures.entries()) {
    test.each(expectationsOf(fixture))('$name', (expectation) =>
      expectAsCommented(calls[index]!, fixture, expectation),
    );
  }

  test('a download is tried again, and then taken from the cache', () => {
    expect(server.requests.filter(({ url }) => url === '/install.yaml')).toHaveLength(2);
  });

  test('a failed step does not have what the operator logged about another resource', () => {
    const messages = calls[fixtures.indexOf('operated')]!.findings.map(({ message }) => message).join('\n');
    expect(messages).toContain('no room');
    expect(messages).not.toContain('licence');
  });
});

describe('several files', () => {
  /** Writes two files into a folder of that name. Each of their parts notes that it ran, and then does the rest. */
  function suite(name: string, { setup = '', one = '', timeout = '' } = {}) {
    const note = (text: string, more = '') => `run: 'echo ${text} >>../${name}.log; ${more}'`;
    sandbox.write(
      `${name}/1-checks.yaml`,
      `${timeout && `timeout: ${timeout}`}
setup:
  - ${making(name)}
  - patch: { of: cm/${name}, merge: { data: { a: patched } }, revert: true }
  - ${note('setup-1', setup)}
tests: [{ name: one, steps: [${note('one', one)}] }]
finally:
  - { object: { of: cm/${name}, match: { data: { a: original } } }, within: 0s }
  - ${note('finally-1')}`,
    );
    sandbox.write(
      `${name}/2-checks.yaml`,
      `setup: [{ ${note('setup-2', 'echo saved')}, save: made }]
tests:
  - name: two
    steps:
      - { object: { of: cm/${name}, expr: "object.data.a == 'patched' && made.stdout == 'saved'" }, within: 0s }
      - ${note('two')}
finally: [${note('finally-2')}]`,
    );
    return {
      ran: () =>
        readFileSync(join(sandbox.folder, `${name}.log`), 'utf8')
          .trim()
          .replaceAll('\n', ' '),
    };
  }

  test.concurrent('run every setup, every test and every finally in reverse, with one summary', async () => {
    const { ran } = suite('ordered', { one: 'sleep 1; false' });
    const summary = sandbox.write('summary.md', '');
    const env = { GITHUB_STEP_SUMMARY: summary };
    const { code, stdout } = await cluster.kindguard(['check', 'ordered'], { env, format: 'github' });

    expect([code, ran()]).toEqual([1, 'setup-1 setup-2 one two finally-2 finally-1']);
    expect(stdout).toMatch(/^::error .*file=ordered\/1-checks.yaml,line=6,/m);
    expect(readFileSync(summary, 'utf8').match(/^### .*/gm)).toEqual([expect.stringContaining('1 failed, 5 passed')]);
    const [one, two] = junitSuites('ordered/1-checks.yaml', 'ordered/2-checks.yaml');
    expect([one, two]).toMatchObject([
      { failures: '1', testcase: [{ name: 'setup' }, { name: 'one' }, { name: 'finally' }] },
      { failures: '0', testcase: [{ name: 'setup' }, { name: 'two' }, { name: 'finally' }] },
    ]);
    expect(Number(one?.testcase[1]?.time)).toBeGreaterThanOrEqual(1);
  });

  test.concurrent('run no test after a setup that fails', async () => {
    const { ran } = suite('unprepared', { setup: 'false' });
    const call = await cluster.kindguard(['check', 'unprepared']);

    expect([call.code, ran()]).toEqual([1, 'setup-1 finally-2 finally-1']);
    expect(outcomes(call).slice(0, 4)).toEqual(['setup: fail', 'setup: skipped', 'one: skipped', 'two: skipped']);
    expect(call.findings[0]).toMatchObject({ file: 'unprepared/1-checks.yaml', line: 5 });
  });

  test.concurrent('stop at the first failure with --fail-fast', async () => {
    const { ran } = suite('hasty', { one: 'false' });
    const call = await cluster.kindguard(['check', 'hasty', '--fail-fast']);

    expect([call.code, ran()]).toEqual([1, 'setup-1 setup-2 one finally-2 finally-1']);
    expect(outcomes(call).slice(2)).toEqual(['one: fail', 'two: skipped', 'finally: pass', 'finally: pass']);
  });

  test.concurrent('are all set up for --test', async () => {
    const { ran } = suite('chosen');
    const { code } = await cluster.kindguard(['check', 'chosen', '--test=two']);
    expect([code, ran()]).toEqual([0, 'setup-1 setup-2 two finally-2 finally-1']);
  });

  test.concurrent('have a timeout each', async () => {
    const { ran } = suite('slow', { one: 'sleep 60', timeout: '10s' });
    const call = await cluster.kindguard(['check', 'slow']);

    expect([call.code, ran()]).toEqual([1, 'setup-1 setup-2 one two finally-2 finally-1']);
    expect(outcomes(call).slice(2, 4)).toEqual(['one: unknown', 'two: pass']);
  });

  test.concurrent('are all cleaned up after a signal', async () => {
    const { ran } = suite('cancelled', { one: 'kubectl create cm cancelled-now; sleep 60' });
    const running = sandbox.start(['check', 'cancelled']);
    await cluster.kubectl(['wait', 'cm/cancelled-now', '--for=create', '--timeout=60s']);
    running.kill('SIGTERM');
    expect([(await running).exitCode, ran()]).toEqual([1, 'setup-1 setup-2 one finally-2 finally-1']);
  });

  test.concurrent('fail for a finally that fails, and still run the rest of it', async () => {
    const file = sandbox.write('unclean.yaml', `finally:\n  - run: exit 4\n  - ${making('unclean')}`);
    const { code, findings } = await cluster.kindguard(['check', file]);
    expect({ code, findings }).toMatchObject({ code: 1, findings: [{ subject: 'finally', outcome: 'fail', line: 2 }] });
    expect(await cluster.kubectl(['get', 'cm/unclean', '-oname'])).toBe('configmap/unclean');
  });

  test.concurrent('do not show in one what another reads from env', async () => {
    const step = `run: { command: 'echo "$WORD" >word', env: { WORD: '\${{ env.MAGIC_WORD }}' } }`;
    const files = [
      sandbox.write('shared/a.yaml', `setup: [${step}]`),
      sandbox.write('shared/b.yaml', 'tests: [{ name: shows, steps: [run: cat word; false] }]'),
    ];
    const { findings } = await cluster.kindguard(['check', ...files], { env: { MAGIC_WORD: 'abracadabra' } });
    expect(findings[1]?.message).toBe('run: the command exited with 1\n${{ env.MAGIC_WORD }}');
  });

  test.concurrent('say so where helm is missing', async () => {
    const file = sandbox.write('no-helm.yaml', 'setup: [helm: { release: a, uninstall: true }]');
    const { findings } = await cluster.kindguard(['check', file], { env: { PATH: join(sandbox.folder, 'none') } });
    expect(findings).toMatchObject([{ outcome: 'unknown', message: expect.stringContaining('no helm on PATH') }]);
  });
});
