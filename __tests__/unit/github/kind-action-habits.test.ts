import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { silentLog, type Environment } from '../../../src/base/world.ts';
import { findKindActionHabits, type HabitInputs } from '../../../src/github/kind-action-habits.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const workflow = '.github/workflows/e2e.yml';

const worldWith = (env: Environment) => ({
  env: { ...sandbox.env, GITHUB_WORKSPACE: sandbox.folder, ...env },
  log: silentLog,
  signal: new AbortController().signal,
});

function habitsIn(
  files: Record<string, string>,
  inputs: HabitInputs = {},
  clusterName = 'kind',
  env: Environment = {},
) {
  for (const [path, text] of Object.entries(files)) sandbox.write(path, text);
  const registry = { http: { address: 'localhost:5000', service: 'unused' } };
  return findKindActionHabits(worldWith(env), { clusterName, registry }, inputs);
}

test.each([
  ['cluster_name', 'kind load docker-image app --name chart-testing'],
  ['cluster_name', 'kind export logs -n="chart-testing"'],
  ['cluster_name', 'kubectl --context kind-chart-testing get pods'],
  ['cluster_name', 'docker exec chart-testing-control-plane true'],
  ['cluster_name', 'KIND_CLUSTER ?= chart-testing'],
  ['registry_name', 'docker push kind-registry:5000/app'],
  ['registry_name', 'IMAGE: kind-registry:5000/app'],
  ['kubeconfig', 'cp ~/.kube/config .'],
  ['KIND_REGISTRY', 'docker push ${KIND_REGISTRY}/app'],
  ['KIND_REGISTRY', 'tags: ${{ env.KIND_REGISTRY }}/app'],
])('names %s for: %s', async (subject, line) => {
  expect(await habitsIn({ [workflow]: `first\r\n${line}\r\n${line}\r\n` })).toMatchObject([
    { check: 'migration', subject, outcome: 'warn', file: workflow, line: 2 },
  ]);
});

test('says nothing of lines that work, of prose, or of ignored files', async () => {
  const files = {
    [workflow]:
      'uses: helm/chart-testing-action@v2\nname: Run chart-testing on the kind cluster\nrun: echo $KIND_REGISTRY_PORT\n',
    'pod.yaml': 'image: kind-registry:5000/app\n',
    Makefile: 'KUBECONFIG ?= ~/.kube/config\n',
    'README.md': 'docker push kind-registry:5000/app\n',
    'dist/main.mjs': 'kind-chart-testing',
    '.gitignore': 'build/\n',
    'build/log': 'kind-chart-testing\n',
  };
  expect(await habitsIn(files)).toEqual([]);
});

test('says nothing once the inputs match the lines', async () => {
  const files = { [workflow]: 'kubectl --kubeconfig ~/.kube/config --context kind-chart-testing $KIND_REGISTRY\n' };
  const env = { KIND_REGISTRY: 'localhost:5000' };
  expect(await habitsIn(files, { kubeconfig: '~/.kube/config' }, 'chart-testing', env)).toEqual([]);
});

test("follows registry_name, and sees that pods lose the old name when the cluster's changes", async () => {
  const named = await habitsIn({ Makefile: 'docker push mine:5000/app' }, { registry_name: 'mine' });
  expect(named).toMatchObject([{ message: expect.stringContaining('Push to localhost:5000') }]);
  const renamed = await habitsIn({ 'pod.yaml': 'image: kind-registry:5000/app' }, {}, 'other');
  expect(renamed).toMatchObject([
    { file: 'pod.yaml', message: expect.stringContaining('registry_name: kind-registry') },
  ]);
});

test('gives no advice, and no error, without git', async () => {
  expect(await habitsIn({ [workflow]: 'kind-chart-testing' }, {}, 'kind', { PATH: sandbox.folder })).toEqual([]);
});

test('the kubeconfig that the advice names is in the home folder', () => {
  expect(makePlan(worldWith({ HOME: sandbox.folder }), { kubeconfig: '~/.kube/config' }).kubeconfig).toBe(
    `${sandbox.folder}/.kube/config`,
  );
});
