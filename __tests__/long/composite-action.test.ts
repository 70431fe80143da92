import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { compositeStep, runWorkflow, withThisCopy, type Step } from '../support/act.ts';
import { startArtifactService } from '../support/artifact-service.ts';
import { containersOf, ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { yamlExample } from '../support/manual.ts';
import { createSandbox } from '../support/sandbox.ts';

const clusterName = 'composite';
const sandbox = createSandbox();
const service = await startArtifactService();
afterAll(() => {
  service.close();
  sandbox.remove();
});

const brokenInstall = `
  kindguard push ${testImages.busybox} >reference
  grep "^$REGISTRY/" reference
  kubectl create deployment api --namespace app --image "$(cat reference)" -- sh -c 'echo "error: no licence"; exit 1'
  kubectl wait pod --all --namespace app --for 'jsonpath={.status.containerStatuses[0].restartCount}=2' --timeout 60s
  exit 1`;

test("a job that fails after the manual's composite action, nested in another, gets its cause and its artifact", async () => {
  await ensureImage(testImages.busybox);
  const { runs, ...fields } = yamlExample('docs/steps.md', 'using: composite') as { runs: { steps: Step[] } };
  const inner = compositeStep(sandbox, 'cluster', withThisCopy(runs.steps, { workers: '0' }), fields);
  const outputs = { registry: { value: '${{ steps.cluster.outputs.registry }}' } };
  const outer = compositeStep(sandbox, 'outer', [{ ...inner, with: { name: clusterName } }], { outputs });

  const run = await runWorkflow(
    sandbox,
    [outer, { name: 'test', run: brokenInstall, env: { REGISTRY: '${{ steps.outer.outputs.registry }}' } }],
    Object.entries(service.env).map(([variable, value]) => `--env=${variable}=${value}`),
  );

  expect(run.log).toMatch(/condition met[^]*treated as failed/);
  expect(run.steps).toMatchObject({ 'Main outer': 'success', 'Main test': 'failure', 'Post outer': 'success' });
  expect(run.annotations.filter(({ level }) => level === 'error')).toMatchObject([
    { stage: 'Post', title: 'Cause', message: expect.stringMatching(/^app\/deployment\/api: .*no licence/s) },
  ]);
  const [name = ''] = [...service.artifacts.keys()].sort();
  expect(name).toMatch(/^kindguard-e2e-composite-[\da-f]{12}$/);
  await service.download(name, join(sandbox.folder, 'out'));
  expect(readFileSync(join(sandbox.folder, 'out/causes.txt'), 'utf8')).toContain('no licence');
  expect(await containersOf(clusterName)).toEqual([]);
});
