import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { actionStep, runWorkflow, type JobRun } from '../support/act.ts';
import { ensureImage } from '../support/docker.ts';
import { projectRoot, testImages } from '../support/environment.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => ((sandbox = createSandbox()), ensureImage(testImages.busybox)));
afterEach(() => sandbox.remove());

const shop = readFileSync(join(projectRoot, 'scripts/demo-cluster/shop.yaml'), 'utf8').replaceAll(
  '${{ env.IMAGE }}',
  testImages.busybox,
);
const lineOf = (text: string, words: string) => text.split('\n').findIndex((line) => line.includes(words)) + 1;

async function job(files: Record<string, string>, ...commands: string[]): Promise<JobRun> {
  for (const [path, text] of Object.entries(files)) sandbox.write(`repo/${path}`, text);
  // Only committed files are searched.
  const commit = 'git add . && git -c user.name=test -c user.email=test@example.com commit --quiet --message=Add';
  const steps = [commit, `kindguard load ${testImages.busybox}`, ...commands];
  return runWorkflow(sandbox, [actionStep({ cluster_name: 'annotated' }), ...steps.map((run) => ({ run }))]);
}

const causesOf = ({ annotations }: JobRun) => annotations.filter(({ title }) => title?.startsWith('Cause'));

const chart = {
  'charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 0.1.0\n',
  'charts/web/values.yaml': `image: ${testImages.busybox}\nhealth: /healthz\n`,
  'charts/web/templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: {{ .Values.image }}
          command: [httpd, -f, -p, '8080', -h, /etc]
          readinessProbe:
            httpGet: { port: 8080, path: {{ .Values.health }} }
            periodSeconds: 1
`,
};
const install = (flags = '') => `ct install --charts charts/web --helm-extra-args '--timeout 25s' ${flags}`;

test('a broken manifest is annotated at its field, once, however it was saved', async () => {
  const run = await job(
    { 'deploy/shop.yaml': `\uFEFF${shop.replaceAll('\n', '\r\n')}` },
    'kubectl apply --filename deploy/shop.yaml',
    'kubectl rollout status deployment/api --namespace shop --timeout 25s || kindguard wait --within 1s',
  );
  expect(causesOf(run)).toEqual([
    {
      stage: 'Main',
      level: 'error',
      title: 'Cause',
      file: 'deploy/shop.yaml',
      line: lineOf(shop, 'gp3'),
      message: expect.stringMatching(
        /^shop\/persistentvolumeclaim\/data: .*"gp3" does not exist[^]*so shop\/deployment\/api crashed/,
      ),
    },
  ]);
  expect(run.summary).toMatch(/post annotated[^]*Cause[^]*shop\/persistentvolumeclaim\/data[^]*deploy\/shop\.yaml/);
});

test('a broken chart under ct install is annotated in its template, after ct has deleted it', async () => {
  const run = await job(chart, install());
  const file = 'charts/web/templates/deployment.yaml';
  expect(run.annotations).toMatchObject([
    {
      stage: 'Post',
      level: 'error',
      file,
      line: lineOf(chart[file], 'readinessProbe'),
      message: expect.stringMatching(/404.*Helm release/),
    },
  ]);
});

test('a green job gets no annotation, though it had a negative test and left an oddity', async () => {
  const run = await job(
    chart,
    install(`--helm-extra-set-args '--set health=/hosts'`),
    'kubectl create service loadbalancer odd --tcp 80 && ! kubectl create configmap Invalid',
  );
  expect([run.code, run.annotations]).toEqual([0, []]);
  expect(run.summary).not.toContain('Cause');
});
