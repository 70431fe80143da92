import { expect, test } from '@jest/globals';
import { containersOf } from '../support/docker.ts';
import { testInputs } from '../support/environment.ts';
import { useMigratedJobs, verdictOf } from '../support/kind-action.ts';

const runJob = useMigratedJobs();

test('the old name, a kubeconfig, a wait, a verbosity and no registry; then the job deletes the cluster', async () => {
  const run = await runJob(`
    - uses: helm/kind-action@v1
      with:
        version: v0.33.0
        cluster_name: chart-testing
        kubeconfig: ./own-kubeconfig
        wait: 120s
        verbosity: 10
        registry: false
        ignore_failed_clean: true
    - run: |
        kubectl --kubeconfig ./own-kubeconfig --context kind-chart-testing get node chart-testing-control-plane
        test -z "$(kubectl get namespace kindguard --ignore-not-found)"
        kind delete cluster --name chart-testing`);
  expect(verdictOf(run)).toBe('passed');
  expect(run.annotations).toEqual([]);
  expect(await containersOf('chart-testing')).toEqual([]);
});

test('a job that only installs kind can make its own cluster', async () => {
  const image = testInputs.node_image ? `--image ${testInputs.node_image}` : '';
  const run = await runJob(`
    - { uses: helm/kind-action@v1, with: { install_only: true } }
    - run: |
        export KUBECONFIG=$PWD/kubeconfig
        trap 'kind delete cluster --name by-hand' EXIT
        kind create cluster --name by-hand ${image}
        kubectl get node by-hand-control-plane`);
  expect(verdictOf(run)).toBe('passed');
});
