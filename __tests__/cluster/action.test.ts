import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { actionStep, runWorkflow } from '../support/act.ts';
import { docker, ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { slowCacheWarning } from '../support/pods.ts';
import { nothing, watchForRemains } from '../support/remains.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const runLoaded = `
  for node in $(kind get nodes --name "$KIND_CLUSTER_NAME"); do
    kubectl run "loaded-$node" --image="$IMAGE" --image-pull-policy=Never --restart=Never \\
      --overrides="{\\"spec\\": {\\"nodeName\\": \\"$node\\"}}" --command -- true
  done
  kubectl wait pods --all --for=jsonpath='{.status.phase}'=Succeeded --timeout=60s`;

const runOnBothNodes = `
  for registry in "$KINDGUARD_REGISTRY" "$KINDGUARD_REGISTRY_TLS"; do
    docker tag "$IMAGE" "$registry/app:1"
    docker push "$registry/app:1"
    docker rmi "$registry/app:1"
    for node in $(kind get nodes --name "$KIND_CLUSTER_NAME"); do
      kubectl run "$node-\${registry#*:}" --image="$registry/app:1" --image-pull-policy=Always --restart=Never \\
        --overrides="{\\"spec\\": {\\"nodeName\\": \\"$node\\"}}" --command -- sh -c "echo ran on $node from $registry"
    done
  done
  kubectl wait pods --all --for=jsonpath='{.status.phase}'=Succeeded --timeout=60s
  for pod in $(kubectl get pods --output=name); do kubectl logs "$pod"; done
  echo "failed pulls and starts: $(kubectl get events --field-selector=type=Warning,involvedObject.kind=Pod --no-headers | grep -cv '${slowCacheWarning}')"`;

const clientInPod = `
  const get = (url, ca) => new Promise((resolve) =>
    require(url.split(':')[0]).get(url, { ca }, (response) => resolve(response.resume().statusCode)).on('error', (error) => resolve(error.code)));
  const { PLAIN, TLS, CA } = process.env;
  (async () => console.log('from a pod:', await get('http://' + PLAIN + '/v2/'), await get('https://' + TLS + '/v2/'), await get('https://' + TLS + '/v2/', CA)))();`;

const callFromPod = `
  kubectl run client --image="$(kindguard push "$IMAGE")" --restart=Never \\
    --env="PLAIN=$PLAIN" --env="TLS=$TLS" --env="CA=$(cat "$KINDGUARD_REGISTRY_CA")" --command -- node -e "$CLIENT"
  kubectl wait pod/client --for=jsonpath='{.status.phase}'=Succeeded --timeout=90s
  kubectl logs client`;

test('a job loads and pushes an image and runs it on both nodes at once, and nothing is left when a later step fails', async () => {
  await Promise.all(Object.values(testImages).map(ensureImage));
  const remains = await watchForRemains(sandbox, 'job');
  const output = (name: string) => `\${{ steps.kindguard.outputs.${name} }}`;
  const { log, steps, summary, annotations } = await runWorkflow(sandbox, [
    actionStep({ cluster_name: 'job', load_images: testImages.busybox }),
    { name: 'loaded', run: runLoaded, env: { IMAGE: testImages.busybox } },
    { name: 'run', run: runOnBothNodes, env: { IMAGE: testImages.busybox } },
    {
      name: 'call',
      run: callFromPod,
      env: {
        IMAGE: testImages.nodejs,
        CLIENT: clientInPod,
        PLAIN: output('registry_service'),
        TLS: output('registry_tls_service'),
      },
    },
    {
      name: 'results',
      run: 'grep -c \'"pass"\' "$RESULTS" && grep -c "<testcase" "${RESULTS%json}xml"',
      env: { RESULTS: output('results') },
    },
    { name: 'fail', run: 'exit 1' },
  ]);

  expect({ steps, log }).toMatchObject({
    steps: {
      'Main kindguard': 'success',
      'Main loaded': 'success',
      'Main run': 'success',
      'Main call': 'success',
      'Main results': 'success',
      'Main fail': 'failure',
      'Post kindguard': 'success',
    },
  });
  const runs = new Set(log.match(/^ran on \S+ from localhost:\d+$/gm));
  expect([...runs].map((line) => line.split(' ')[2]).sort()).toEqual([
    'job-control-plane',
    'job-control-plane',
    'job-worker',
    'job-worker',
  ]);
  expect(log).toContain('failed pulls and starts: 0');
  expect(log).toContain('from a pod: 200 UNABLE_TO_VERIFY_LEAF_SIGNATURE 200');
  expect(log).not.toMatch(/saved and sent|did not start ahead|is left out/);
  expect(log).not.toContain('PRIVATE KEY');
  expect(annotations).toEqual([]);
  expect(summary).toMatch(/✅ kindguard .*14 passed[^]*job-worker[^]*kind v[^]*localhost[^]*Start Kubernetes/);
  expect(await remains()).toEqual(nothing);
  expect(await docker(['network', 'ls', '--quiet', '--filter=name=^kind$'])).not.toBe('');
});
