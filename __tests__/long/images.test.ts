import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { NotYet, poll } from '../../src/base/poll.ts';
import { freePort } from '../../src/docker/ports.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { docker, ensureImage } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { runOnNode } from '../support/pods.ts';

const cluster = describeCluster('images');
const { sandbox, nodes, kindguard, kubectl } = cluster;
const port = await freePort();
const certsFolder = dirname(
  dirname(sandbox.write('certs.d/theirs.test/hosts.toml', 'server = "http://images-control-plane:25000"\n[host]\n')),
);
const built: string[] = [];

async function build(tag: string, ...flags: string[]): Promise<string> {
  const dockerfile = sandbox.write('image/Dockerfile', `FROM ${testImages.busybox}\nCOPY name /name\n`);
  sandbox.write('image/name', tag);
  await docker(['build', '--quiet', `--tag=${tag}`, ...flags, dirname(dockerfile)]);
  built.push(tag);
  return tag;
}

const onBothNodes = (image: string, pullPolicy?: string) =>
  Promise.all(Object.values(nodes).map((node) => runOnNode(cluster, node, image, 'cat /name', pullPolicy)));

beforeAll(async () => {
  await ensureImage(testImages.busybox);
  const extraMounts = [{ hostPath: certsFolder, containerPath: '/etc/containerd/certs.d' }];
  const config = JSON.stringify({ nodes: ['control-plane', 'worker'].map((role) => ({ role, extraMounts })) });
  succeeded(
    await cluster.up([
      `--config=${config}`,
      `--registry-port=${port}`,
      '--registry-name=alias',
      `--load-images=${await build('early:1')}`,
    ]),
  );
});
afterAll(async () => {
  await kindguard(['down']);
  await docker(['rmi', '--force', ...built]);
  sandbox.remove();
});

describe('load', () => {
  test('puts images and archives on every node, as load_images does', async () => {
    const archive = join(sandbox.folder, 'saved.tar');
    await docker(['save', `--output=${archive}`, await build('saved:1')]);
    succeeded(await kindguard(['load', await build('late:1'), archive]));
    const images = ['early:1', 'late:1', 'saved:1'];
    expect(await Promise.all(images.map((image) => onBothNodes(image, 'Never')))).toEqual(
      images.map((image) => [image, image]),
    );
  });

  test('and push take an image of which only one platform was pulled', async () => {
    const reference = `localhost:${port}/several:1`;
    succeeded(await kindguard(['push', await build('several:one')]));
    // An index that also names a platform which is never pulled.
    const url = `http://localhost:${port}/v2/several/manifests`;
    const mediaType = 'application/vnd.oci.image.manifest.v1+json';
    sandbox.write(
      'other.yaml',
      'tests: [{ name: other, steps: [{ push: { image: "several:other", files: { a: b } } }] }]',
    );
    succeeded(await kindguard(['check', 'other.yaml']));
    const entry = async (tag: string, architecture: string) => {
      const { headers } = await fetch(`${url}/${tag}`, { method: 'HEAD', headers: { accept: mediaType } });
      return {
        mediaType,
        digest: headers.get('docker-content-digest'),
        size: Number(headers.get('content-length')),
        platform: { os: 'linux', architecture },
      };
    };
    const manifests = [
      await entry('one', await docker(['version', '--format={{.Server.Arch}}'])),
      await entry('other', 's390x'),
    ];
    const indexType = 'application/vnd.oci.image.index.v1+json';
    await fetch(`${url}/1`, {
      method: 'PUT',
      headers: { 'content-type': indexType },
      body: JSON.stringify({ schemaVersion: 2, mediaType: indexType, manifests }),
    });
    await docker(['pull', reference]);
    built.push(reference);

    succeeded(await kindguard(['load', reference]));
    expect(await onBothNodes(reference, 'Never')).toEqual(['several:one', 'several:one']);
    expect(await runOnNode(cluster, nodes.worker, await cluster.publish(reference), 'cat /name')).toBe('several:one');
  });

  test('names an image that is not there', async () => {
    expect(await kindguard(['load', 'absent:1'])).toMatchObject({
      code: 2,
      findings: [{ message: expect.stringContaining('"absent:1" is neither') }],
    });
  });
});

describe('the registry', () => {
  beforeAll(async () => cluster.publish(await build('team/app:1')));

  test('serves one push under every name that it has, and under one from a mounted certs.d', async () => {
    const { http, tls } = cluster.session().registry!;
    expect(http?.address).toBe(`localhost:${port}`);
    const names = [http!.address, http!.service, `alias:${port}`, tls!.address, tls!.service, 'theirs.test'];
    const printed = await Promise.all(
      names.map((name) => runOnNode(cluster, nodes.worker, `${name}/team/app:1`, 'cat /name')),
    );
    expect(printed).toEqual(names.map(() => 'team/app:1'));
  });

  test('writes nothing through that mount', () => {
    expect(readdirSync(certsFolder)).toEqual(['theirs.test']);
  });

  test('is published on loopback only', async () => {
    expect((await docker(['port', nodes.controlPlane])).split('\n')).toEqual(
      Array(3).fill(expect.stringContaining('-> 127.0.0.1:')),
    );
  });

  test('push --tls prints a reference by digest, and verifies the server', async () => {
    const { stdout } = succeeded(await kindguard(['push', 'team/app:1', '--tls'], { format: 'text' }));
    const { address, ca } = cluster.session().registry!.tls!;
    expect(stdout).toMatch(new RegExp(`^${address}/team/app@sha256:[0-9a-f]{64}$`));

    const ours = readFileSync(ca, 'utf8');
    const write = (text: string) => sandbox.write(ca.slice(sandbox.folder.length), text);
    write(await kubectl(['get', 'configmap', 'kube-root-ca.crt', '--output=jsonpath={.data.ca\\.crt}']));
    const refused = await kindguard(['push', 'team/app:1', '--tls']);
    write(ours);
    expect(refused).toMatchObject({ code: 1, findings: [{ message: expect.stringContaining('unable to verify') }] });
  });

  test('keeps its images through a drain and a restart', async () => {
    await kubectl(['drain', nodes.controlPlane, '--ignore-daemonsets', '--force', '--pod-selector=k8s-app!=kube-dns']);
    await kubectl(['delete', 'pods', '--all', '--namespace=kindguard']);
    const tags = await poll({ within: 60_000, signal: new AbortController().signal }, async (signal) => {
      const response = await fetch(`http://localhost:${port}/v2/team/app/tags/list`, { signal });
      if (!response.ok) throw new NotYet(String(response.status));
      return response.json();
    });
    await kubectl(['uncordon', nodes.controlPlane]);
    expect(tags).toEqual({ name: 'team/app', tags: ['1'] });
  });

  test('fails its TLS check on the node whose CA was removed, and names it', async () => {
    await docker(['exec', nodes.worker, 'sh', '-c', 'rm /etc/containerd/certs.d/*/ca.crt']);
    const other = describeCluster('images');
    const { code, findings } = await other.up(['--existing=reuse', '--diagnostics=never', '--guards=off']);
    other.sandbox.remove();

    expect(code).toBe(1);
    expect(findings.filter(({ outcome }) => outcome === 'fail')).toEqual([
      expect.objectContaining({
        subject: 'TLS pull on images-worker',
        message: expect.stringContaining("images-worker does not have the registry's CA"),
      }),
    ]);
  });
});

test('kubectl_image takes kubectl from an image named by digest, and leaves no container', async () => {
  const dockerfile = sandbox.write('tool/Dockerfile', 'FROM scratch\nCOPY kubectl /bin/kubectl\n');
  sandbox.write('tool/kubectl', '#!/bin/sh\necho Client Version: v1.2.3\n', 0o755);
  await docker(['build', '--quiet', '--tag=tool:1', dirname(dockerfile)]);
  const image = await cluster.publish('tool:1');
  built.push('tool:1', image);
  const flags = ['--install-only', `--kubectl-image=${image}`, '--kubectl-url=', '--kubectl-sha256='];
  const { stdout: exports } = succeeded(await cluster.up(flags, { format: 'text' }));

  expect((await execa('sh', ['-ec', `${exports}\nkubectl version`])).stdout).toBe('Client Version: v1.2.3');
  expect(await docker(['ps', '--all', '--quiet', '--filter=name=kindguard-kubectl'])).toBe('');
});

test("after `env`, kind's and kubectl's own commands work on the cluster", async () => {
  const { stdout: exports } = succeeded(await kindguard(['env'], { format: 'text' }));
  await docker(['save', `--output=${join(sandbox.folder, 'kind.tar')}`, await build('by-kind:1')]);
  const script = `${exports}
    kind get nodes --name "$KIND_CLUSTER_NAME" | sort
    kind load image-archive kind.tar
    kind export logs logs >/dev/null
    kubectl config current-context
    kindguard --version >/dev/null
    kind delete cluster`;
  const { stdout } = await execa('sh', ['-ec', script], { cwd: sandbox.folder, env: sandbox.env });

  expect(stdout.split('\n')).toEqual(['images-control-plane', 'images-worker', 'kind-images']);
  expect(readdirSync(join(sandbox.folder, 'logs'))).toContain('images-worker');
  expect(await kindguard(['down'])).toMatchObject({ code: 0 });
});
