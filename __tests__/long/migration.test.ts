import { beforeAll, expect, test } from '@jest/globals';
import { containersOf, docker, ensureImage } from '../support/docker.ts';
import { testImages, testInputs } from '../support/environment.ts';
import { useMigratedJobs, verdictOf } from '../support/kind-action.ts';

const runJob = useMigratedJobs();

beforeAll(() => ensureImage(testImages.busybox));

test('a job with no inputs gets its cluster, and is told which lines rely on the old defaults', async () => {
  const run = await runJob(
    `
    - { name: cluster, uses: helm/kind-action@v1 }
    - name: look
      run: kubectl cluster-info && kubectl get storageclass standard && kind get nodes
    - name: load
      run: kind load docker-image ${testImages.busybox} --name chart-testing
    - run: make push`,
    { Makefile: 'push:\n\tdocker push kind-registry:5000/app\n' },
  );
  expect(run.steps).toMatchObject({
    'Main cluster': 'success',
    'Main look': 'success',
    'Main load': 'failure',
    'Post cluster': 'success',
  });
  expect(run.annotations.filter(({ title }) => title?.startsWith('migration'))).toMatchObject([
    { file: '.github/workflows/e2e.yml', message: expect.stringContaining('Set "cluster_name: chart-testing"') },
    { file: 'Makefile', line: 2, message: expect.stringMatching(/Push to localhost:\d+/) },
  ]);
  expect(await containersOf('kind')).toEqual([]);
});

test('a job with a named registry, its own config and its own Docker network runs unchanged', async () => {
  const config = `
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"`;
  const run = await runJob(
    `
    - uses: helm/kind-action@v1
      id: kind
      env: { KIND_EXPERIMENTAL_DOCKER_NETWORK: migrated }
      with:
        cluster_name: migrated
        config: kind.yaml
        registry: true
        registry_name: team-registry
        registry_port: 5001
        registry_enable_delete: true
    - env:
        REGISTRY: \${{ steps.kind.outputs.LOCAL_REGISTRY }}
      run: |
        docker network inspect migrated | grep migrated-control-plane
        docker tag ${testImages.busybox} "$REGISTRY/app:1"
        digest=$(docker push "$REGISTRY/app:1" | grep -oE 'sha256:[0-9a-f]{64}' | tail -1)
        docker rmi "$REGISTRY/app:1"
        kubectl create job by-output --image="$REGISTRY/app:1" -- true
        kubectl create job by-name --image=team-registry:5001/app:1 -- true
        kubectl wait job --all --for=condition=Complete --timeout=60s
        curl --fail --silent --request DELETE "$REGISTRY/v2/app/manifests/$digest"
        test "$(curl --silent --output /dev/null --write-out '%{http_code}' "$REGISTRY/v2/app/manifests/1")" = 404`,
    { 'kind.yaml': config },
  );
  await docker(['network', 'rm', '--force', 'migrated']);
  expect(verdictOf(run)).toBe('passed');
  expect(run.annotations).toEqual([]);
  expect(await containersOf('migrated')).toEqual([]);
});

test('install_only gives the tools and no cluster', async () => {
  const run = await runJob(`
    - { name: tools, uses: helm/kind-action@v1, with: { install_only: true } }
    - name: look
      run: kubectl version --client && kind version && test -z "$(kind get nodes --name kind)"`);
  expect(run.steps).toMatchObject({ 'Main tools': 'success', 'Main look': 'success' });
  expect(run.annotations).toEqual([]);
});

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
