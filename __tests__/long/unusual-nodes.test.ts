import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { nodePorts } from '../../src/registry/layout.ts';
import { whyPullFails } from '../../src/registry/node-pull.ts';
import { pins } from '../../src/tools/pins.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { ensureImage } from '../support/docker.ts';
import { testImages, testInputs } from '../support/environment.ts';
import { worldWith } from '../support/inputs.ts';

// One node with all that containerd may have been set to: a mirror in its image, as those of kind 0.13 to 0.17 have,
// the older TLS settings in the config, and a snapshotter other than overlayfs, as on ZFS.
const cluster = describeCluster('unusual-node');
const node = cluster.nodes.controlPlane;
const image = 'kindguard-test/node-with-mirror:1';
const cri = 'plugins."io.containerd.grpc.v1.cri"';
const byNodeName = `${node}:${nodePorts.tls}`;
let pushed: string;

beforeAll(async () => {
  const mirror = `[${cri}.registry.mirrors."k8s.gcr.io"]\\nendpoint = ["http://${node}:${nodePorts.http}"]`;
  const base = testInputs.node_image ?? pins.nodeImages[pins.kind]![0]!;
  await cluster.docker(
    ['build', '--network=none', `--tag=${image}`, '-'],
    `FROM ${base}\nRUN printf '\\n${mirror}\\n' >>/etc/containerd/config.toml`,
  );
  await ensureImage(testImages.busybox);
  const config = stringify({
    containerdConfigPatches: [
      `[${cri}.containerd]\nsnapshotter = "native"`,
      `[${cri}.registry.configs."${byNodeName}".tls]\ninsecure_skip_verify = true`,
    ],
  });
  succeeded(await cluster.up([`--node-image=${image}`, `--config=${config}`, `--load-images=${testImages.busybox}`]));
  pushed = (await cluster.publish(testImages.busybox)).replace(/^[^/]+/, '');
});
afterAll(async () => {
  await cluster.kindguard(['down']);
  await cluster.docker(['image', 'rm', image]);
  cluster.sandbox.remove();
});

const whyNoPullFrom = (host: string) => whyPullFails(worldWith(process.env), node, host + pushed);

test('a loaded image runs on the native snapshotter', async () => {
  const flags = ['--image-pull-policy=Never', '--restart=Never', `--image=${testImages.busybox}`];
  await cluster.kubectl(['run', 'loaded', ...flags, '--command', '--', 'sleep', '600']);
  await cluster.kubectl(['wait', 'pod/loaded', '--for=condition=Ready', '--timeout=60s']);
  const snapshots = (snapshotter: string) =>
    cluster.docker(['exec', node, 'ctr', '--namespace=k8s.io', 'snapshots', `--snapshotter=${snapshotter}`, 'list']);
  expect(await snapshots('native')).toContain('Active');
  expect(await snapshots('overlayfs')).not.toContain('Active');
});

test("the image's mirror still serves", async () => {
  expect(await whyNoPullFrom('k8s.gcr.io')).toBeUndefined();
});

test("the config's TLS settings hold on containerd 1, and on 2 are passed over as ever", async () => {
  const isFirst = / v?1\.\d+\./.test(await cluster.docker(['exec', node, 'containerd', '--version']));
  expect(await whyNoPullFrom(byNodeName)).toEqual(isFirst ? undefined : expect.stringContaining('unknown authority'));
});
