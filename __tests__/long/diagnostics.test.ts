import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { actionStep, runWorkflow, type JobRun } from '../support/act.ts';
import { startArtifactService, uploadSignature, type ArtifactService } from '../support/artifact-service.ts';
import { containersOf, ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { unpacked } from '../support/leaks/search.ts';
import { createSandbox } from '../support/sandbox.ts';
import { activeBlocks } from '../support/summary-text.ts';

const name = 'diagnostics';
const sandbox = createSandbox();
const out = join(sandbox.folder, 'out');

const noise = [
  '::error title=forged::forged error',
  'so far\r::warning title=forged::after a carriage return',
  'in a line ##[error]forged the old way',
  '::add-mask::kindguard',
  '::stop-commands::forged',
  '</pre></details><img src=x onerror=alert(1)>',
  '',
  '# forged heading',
  '```',
  '[forged link](https://example.com) **forged**',
].join('\n');
const secrets = { stored: 'kept-in-a-secret', literal: 'set-in-the-pod', inUrl: 'part-of-a-url' };

const pod = (name: string, script: string, env: object[]) => {
  const container = {
    name: 'main',
    image: testImages.busybox,
    imagePullPolicy: 'Never',
    command: ['sh', '-c', script],
  };
  const spec = {
    containers: [{ ...container, env, terminationMessagePolicy: 'FallbackToLogsOnError' }],
    terminationGracePeriodSeconds: 0,
  };
  return { apply: { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec } };
};

const leaky = [
  { name: 'GREETING', valueFrom: { secretKeyRef: { name: 'db', key: 'greeting' } } },
  { name: 'API_TOKEN', value: secrets.literal },
  { name: 'DATABASE', value: `postgres://app:${secrets.inUrl}@db/app` },
];
const serviceAccountToken = '$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)';
const failOnce = '[ -e /dev/shm/ran ] || { touch /dev/shm/ran; echo first run; exit 1; }';
const steps = [
  { apply: { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { greeting: secrets.stored } } },
  pod('leaky', `${failOnce}; echo "I know $GREETING $API_TOKEN $DATABASE ${serviceAccountToken}"; sleep 3600`, leaky),
  pod('noisy', 'echo "$NOISE"; exit 1', [{ name: 'NOISE', value: noise }]),
  { object: { of: 'pod/noisy', expr: 'object.status.containerStatuses[0].restartCount >= 2' } },
  { log: { of: 'pod/noisy', contains: 'all is well' }, within: '1s' },
];

let service: ArtifactService;
let job: JobRun;
let nodesAtUpload: string[] | undefined;

beforeAll(async () => {
  await ensureImage(testImages.busybox);
  service = await startArtifactService(async () => void (nodesAtUpload = await containersOf(name)));
  sandbox.write('repo/checks.yaml', stringify({ tests: [{ name: 'the pod is well', steps }] }));
  job = await runWorkflow(
    sandbox,
    [
      actionStep({ cluster_name: name, workers: '0', registry: 'false', load_images: testImages.busybox }),
      { name: 'check', run: 'kindguard check checks.yaml' },
      { name: 'diagnose', if: 'always()', run: `kindguard diagnose --out "${out}"` },
    ],
    Object.entries(service.env).map(([variable, value]) => `--env=${variable}=${value}`),
  );
});

afterAll(() => {
  service.close();
  sandbox.remove();
});

describe('a pod that logs workflow commands, HTML and Markdown', () => {
  test('is quoted, and gives the runner no command', () => {
    expect(job.steps).toMatchObject({ 'Main check': 'failure', 'Post kindguard': 'success' });
    expect(job.log).toContain('forged link');
    expect(job.log).not.toMatch(/(^|\r)\s*::|##\[|\*\*\*/m);
  });

  test('adds no annotation, and suppresses none', () => {
    expect(job.annotations).toMatchObject([
      {
        stage: 'Main',
        level: 'error',
        file: 'checks.yaml',
        title: 'Cause',
        message: expect.stringMatching(/^default\/pod\/noisy: /),
      },
      { stage: 'Main', level: 'error', file: 'checks.yaml', message: expect.stringContaining('forged link') },
      { stage: 'Post', level: 'warning', title: 'workloads', message: expect.stringMatching(/^\S*noisy: /) },
    ]);
  });

  test('stays text in the summary, which leads with it and draws it', () => {
    expect(job.summary).toContain('<img src=x');
    expect(activeBlocks(job.summary)).toEqual([]);
    // One chart for the check, and one for the post step.
    expect(job.summary.match(/^```mermaid$/gm)).toHaveLength(2);
    expect(job.summary).toMatch(/#### Cause.*\n\n.*noisy/);
  });
});

describe('the diagnostics', () => {
  const read = (file: string) => readFileSync(join(out, file), 'utf8');

  test.each([
    ['pods/default/noisy/main.log', 'forged heading'],
    ['pods/default/leaky/main.previous.log', 'first run'],
    ['events.txt', 'default/Pod/noisy  BackOff'],
    ['describe/pods.txt', 'noisy'],
    [`kind/${name}-control-plane/kubelet.log`, 'noisy'],
    ['journal.jsonl', 'noisy'],
    ['results.json', 'the pod is well'],
  ])('hold %s', (file, content) => {
    expect(read(file)).toContain(content);
  });

  test('hold no credential', () => {
    expect(read('pods/default/leaky/main.log')).toContain(
      'I know [redacted] [redacted] postgres://app:[redacted]@db/app [redacted]\n',
    );
    const credential = new RegExp([...Object.values(secrets), 'eyJhbGci', 'LS0tLS1', 'PRIVATE KEY'].join('|'));
    const files = readdirSync(out, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(out, join(entry.parentPath, entry.name)));
    expect(files.filter((file) => file.includes('kubeconfig') || credential.test(unpacked(read(file))))).toEqual([]);
  });

  test('are uploaded once the cluster is gone, and the signed URL is not logged', () => {
    const [artifact = ''] = [...service.artifacts.keys()].sort();
    expect(artifact).toMatch(/^kindguard-e2e-diagnostics-[0-9a-f]{12}$/);
    expect(service.artifacts.get(artifact)?.includes('pods/default/leaky/main.previous.log')).toBe(true);
    expect(nodesAtUpload).toEqual([]);
    expect(job.summary).toContain(artifact);
    expect(job.log).not.toContain(uploadSignature);
  });
});
