import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { poll } from '../../src/base/poll.ts';
import { explained, loadImages } from '../support/cause-cases.ts';
import { useCluster } from '../support/cluster.ts';
import { projectRoot, testImages } from '../support/environment.ts';

// Each test breaks a part of the cluster itself, and asks only about the namespace of its victim.
const cluster = useCluster('parts', ['--workers=0', '--registry=false']);
const kubectl = (words: string, ...more: string[]) => cluster.kubectl([...words.split(' '), ...more]);
const onNode = (script: string) => cluster.docker(['exec', cluster.nodes.controlPlane, 'sh', '-c', script]);

beforeAll(async () => {
  await loadImages(cluster, ...Object.values(testImages));
  if (!(await kubectl('get storageclass standard')).includes('rancher.io/local-path')) {
    await kubectl('delete storageclass standard');
    await kubectl('apply --filename', join(projectRoot, 'scripts/lab/local-path.yaml'));
  }
  await run('default', 'web', 'httpd -f -p 8000 -h /etc');
  await kubectl('expose pod web --port=8000');
  await kubectl('wait pod/web --for=condition=Ready --timeout=90s');
});

async function run(namespace: string, name: string, script: string, spec = {}): Promise<void> {
  if (namespace !== 'default') await kubectl(`create namespace ${namespace}`);
  const containers = [{ name, image: testImages.busybox, command: ['sh', '-c', script] }];
  const pod = { metadata: { namespace, name, labels: { name } }, spec: { containers, ...spec } };
  await kubectl(`wait serviceaccount/default --for=create --namespace=${namespace}`);
  await cluster.kubectl(['create', '--filename=-'], JSON.stringify({ apiVersion: 'v1', kind: 'Pod', ...pod }));
}

const runWithVolume = (namespace: string, mode: string) => {
  const spec = { accessModes: [mode], resources: { requests: { storage: '1Mi' } } };
  return run(namespace, 'db', 'sleep 1000', {
    volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: { spec } } }],
  });
};

const runClient = (namespace: string, host: string) =>
  run(namespace, 'client', `timeout 3 nc ${host} 8000 </dev/null || { echo cannot connect to ${host}:8000; exit 1; }`, {
    restartPolicy: 'OnFailure',
  });

/** Gives the means to mend it. */
async function breakImage(daemonSet: string): Promise<() => Promise<unknown>> {
  await kubectl(`set image daemonset/${daemonSet} *=127.0.0.1:1/missing:1 --namespace=kube-system`);
  await kubectl(`wait daemonset/${daemonSet} --for=jsonpath={.status.numberReady}=0 --namespace=kube-system`);
  return async () => {
    await kubectl(`rollout undo daemonset/${daemonSet} --namespace=kube-system`);
    await kubectl(`rollout status daemonset/${daemonSet} --timeout=90s --namespace=kube-system`);
  };
}

const expectFirst = (namespace: string, subject: RegExp, message: RegExp, victim: string) =>
  poll({ within: 45_000, every: 2000, signal: new AbortController().signal }, async () => {
    const { causes } = await explained(cluster, `--namespace=${namespace}`);
    expect(causes.filter(({ active }) => active)).toMatchObject([
      {
        subject: expect.stringMatching(subject),
        message: expect.stringMatching(message),
        victims: expect.arrayContaining([`${namespace}/pod/${victim}`]),
      },
    ]);
  });

test('a pod that waits for its volume is the victim of a claim that the provisioner refuses', async () => {
  await Promise.all([runWithVolume('once', 'ReadWriteOnce'), runWithVolume('many', 'ReadWriteMany')]);
  await kubectl('wait pod/db --for=condition=Ready --timeout=90s --namespace=once');
  await expectFirst('many', /claim\/db-data$/, /only supports ReadWriteOnce/, 'db');
  expect((await explained(cluster, '--namespace=once')).causes).toEqual([]);
});

test("or of the provisioner's helper, which cannot pull its image", async () => {
  const containers = [{ name: 'helper-pod', image: '127.0.0.1:1/helper:1' }];
  const helper = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'helper-pod' }, spec: { containers } };
  const patch = JSON.stringify({ data: { 'helperPod.yaml': JSON.stringify(helper) } });
  await kubectl('patch configmap local-path-config --namespace=local-path-storage --patch', patch);
  await kubectl('delete pod --selector=app=local-path-provisioner --namespace=local-path-storage');
  await runWithVolume('helper', 'ReadWriteOnce');
  await expectFirst('helper', /^local-path-storage\/pod\/helper-pod-create/, /cannot pull/, 'db');
});

test('a name that does not resolve follows from a CoreDNS that is down', async () => {
  await kubectl('scale deployment/coredns --replicas=0 --namespace=kube-system');
  try {
    await kubectl('delete pod --selector=k8s-app=kube-dns --grace-period=1 --namespace=kube-system');
    await runClient('dns', 'web.default');
    await expectFirst('dns', /deployment\/coredns$/, /is scaled to 0/, 'client');
  } finally {
    await kubectl('scale deployment/coredns --replicas=1 --namespace=kube-system');
    await kubectl('wait pod/client --for=jsonpath={.status.phase}=Succeeded --timeout=90s --namespace=dns');
  }
});

test('a new Service that cannot be reached follows from a kube-proxy that is down', async () => {
  const mend = await breakImage('kube-proxy');
  try {
    await kubectl('expose pod web --port=8000 --name=late');
    await runClient('proxy', 'late.default');
    await expectFirst('proxy', /daemonset\/kube-proxy$/, /cannot pull/, 'client');
  } finally {
    await mend();
  }
});

test('a pod that gets no network follows from a CNI that is down', async () => {
  await breakImage(/kindnet|pod-network/.exec(await kubectl('get daemonsets --namespace=kube-system'))![0]);
  await onNode('rm /etc/cni/net.d/*');
  await kubectl('wait nodes --all --for=condition=Ready=false --timeout=60s');
  await run('cni', 'app', 'sleep 1000');
  await expectFirst('cni', /daemonset\/(kindnet|pod-network)$/, /cannot pull/, 'app');
});
