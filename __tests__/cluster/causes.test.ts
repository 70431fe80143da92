import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { NotYet, poll } from '../../src/base/poll.ts';
import { applyCases, explained, loadImages, readCases, wrongAnswer, type Explained } from '../support/cause-cases.ts';
import { succeeded } from '../support/cluster.ts';
import { testImages } from '../support/environment.ts';
import { applyIn, defineGates, gatedObjects } from '../support/gated-objects.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const { kindguard, kubectl, sandbox } = cluster;

// One for each of the three questions, and a chain. The long suite plays them all.
const cases = readCases('known').filter(({ id }) => /^c(03|06|07|14)-/.test(id));
const made = cases.map(({ namespace }) => namespace!);

async function namespaceWith(name: string, ...objects: object[]): Promise<string> {
  made.push(name);
  await kubectl(['create', 'namespace', name]);
  if (objects.length > 0) await applyIn(cluster, name, ...objects);
  return `--namespace=${name}`;
}

const until = (isDone: () => boolean | Promise<boolean>) =>
  poll(
    {
      within: 120_000,
      every: 1000,
      signal: new AbortController().signal,
      isFatal: (error) => !(error instanceof NotYet),
    },
    async () => {
      if (!(await isDone())) throw new NotYet();
    },
  );

beforeAll(async () => {
  await Promise.all([loadImages(cluster, ...Object.values(testImages)), defineGates(cluster)]);
  await applyCases(cluster, cases);
});
afterAll(() => kubectl(['delete', 'namespace', '--wait=false', '--ignore-not-found', ...made]));

describe('kindguard wait', () => {
  test.concurrent.each(gatedObjects)(
    'says why it waits for a $kind, and returns once that is ready',
    async (object) => {
      const name = `wait-${object.kind}`;
      const inNamespace = await namespaceWith(name, ...object.manifests(name));
      const waiting = sandbox.start(['wait', inNamespace, '--within=2m']);
      let said = '';
      let hasEnded = false;
      void waiting.then(() => (hasEnded = true));
      waiting.stderr.on('data', (chunk: Buffer) => (said += chunk.toString()));
      await until(() => said.includes(`waiting for ${name}/${object.kind}/gated: it `) || hasEnded);
      expect({ hasEnded, said }).toMatchObject({ hasEnded: false });

      const [, { exitCode }] = await Promise.all([
        object.release(cluster, name),
        // With no time to wait, this only passes if the object was ready when kindguard returned.
        waiting.then(
          async (result) => (
            await kubectl(['wait', `${object.kind}/gated`, inNamespace, `--for=${object.readyWhen}`, '--timeout=0']),
            result
          ),
        ),
      ]);
      expect(exitCode).toBe(0);
    },
  );

  test('lists as skipped what it cannot interpret', async () => {
    const inNamespace = await namespaceWith('wait-note', {
      apiVersion: 'wait.example.com/v1',
      kind: 'Note',
      metadata: { name: 'plain' },
    });
    expect(await kindguard(['wait', inNamespace])).toMatchObject({
      code: 0,
      findings: [
        { subject: 'wait-note/note/plain', outcome: 'skipped' },
        { outcome: 'pass', message: expect.stringMatching(/^0 objects ready/) },
      ],
    });
  });

  test('fails for a namespace with nothing in it', async () => {
    expect(await kindguard(['wait', '--namespace=wait-misspelt', '--within=5s'])).toMatchObject({
      code: 1,
      findings: [{ subject: 'wait-misspelt', outcome: 'fail' }],
    });
  });

  test('fails at its deadline with the causes', async () => {
    const { code, stdout } = await kindguard(['wait', '--namespace=c14', '--within=2s'], { format: 'text' });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^Cause: c14\/persistentvolumeclaim\/data: .*gp3/)]);
  });
});

describe('kindguard explain', () => {
  test.each(cases)('names the cause of $id', async (truth) => {
    let wrong: string | undefined;
    await until(
      async () => !(wrong = wrongAnswer(truth, (await explained(cluster, `--namespace=${truth.namespace}`)).causes)),
    ).catch(() => undefined);
    expect(wrong).toBeUndefined();
  });

  test('gives the same cause from the diagnostics, after its namespace is gone', async () => {
    await kubectl(['delete', 'namespace', 'c07']);
    const folder = join(sandbox.folder, 'cause-diagnostics');
    succeeded(await kindguard(['diagnose', `--out=${folder}`]));
    const page = join(sandbox.folder, 'again/report.html');
    const { causes } = await explained(cluster, `--from=${folder}`, '--namespace=c07', `--html=${page}`);
    expect(causes).toMatchObject([{ subject: expect.stringMatching(/^c07\//), reason: 'crash', active: true }]);
    for (const file of [page, join(folder, 'report.html'), join(folder, 'causes.txt')])
      expect(readFileSync(file, 'utf8')).toContain(causes[0]!.subject);
    expect(readFileSync(join(folder, 'describe/custom-resources.txt'), 'utf8')).toContain(
      'wait-gate/gate/gated\n  Ready=True',
    );
  });
});

test('a step says what it waits for, and when it fails leads with the cause at the line of its field', async () => {
  await namespaceWith('applied');
  const [manifest] = gatedObjects[0]!.manifests('applied') as [object];
  const text = JSON.stringify(manifest, undefined, 2).replace(
    `"image": "${testImages.busybox}"`,
    '"image": "absent:1",\n"imagePullPolicy": "Never"',
  );
  sandbox.write('applied/app.json', text);
  sandbox.write(
    'applied/checks.yaml',
    'namespace: applied\ntests:\n  - name: it starts\n    steps:\n      - apply: app.json\n      - rollout: deployment/gated\n        within: 25s\n',
  );

  const { code, stdout, stderr, findings } = await kindguard(['check', 'applied/checks.yaml']);
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining('line 6: rollout: waiting: deployment/gated: 0 of 1 pods'),
  ]);
  expect(findings[0]!.message.split('\n')[1]).toMatch(/^Cause: applied\/deployment\/gated: .*absent:1/);
  const line = text.split('\n').findIndex((each) => each.includes('"image"')) + 1;
  expect((JSON.parse(stdout) as Explained).causes[0]).toMatchObject({
    subject: 'applied/deployment/gated',
    file: 'applied/app.json',
    line,
  });
});
