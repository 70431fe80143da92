import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { NotYet, poll } from '../../src/base/poll.ts';
import { blobPath } from '../../src/docker/image-archive.ts';
import { hostArchitecture } from '../../src/docker/platform.ts';
import { freePort } from '../../src/docker/ports.ts';
import { readArchive } from '../../src/registry/archive.ts';
import { blobOf, manifestOf, manifestType } from '../../src/registry/image.ts';
import { imageBuilder } from '../support/built-images.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';
import { docker } from '../support/docker.ts';
import { worldWith } from '../support/inputs.ts';
import { runOnNode } from '../support/pods.ts';
import { tarOf } from '../support/tar.ts';

const cluster = describeCluster('images');
const { sandbox, nodes, kindguard, kubectl } = cluster;
const port = await freePort();
const certsFolder = dirname(
  dirname(sandbox.write('certs.d/theirs.test/hosts.toml', 'server = "http://images-control-plane:25000"\n[host]\n')),
);
// Any other host's images are what the registry has under up/.
const upstream = '[host."http://images-control-plane:25000/v2/up"]\noverride_path = true\n';
const theirFiles = ['_default', 'upstream.test_8443_'].map((folder) =>
  sandbox.write(`certs.d/${folder}/hosts.toml`, upstream),
);
const { build, built, remove } = imageBuilder(sandbox);

const onBothNodes = (image: string, pullPolicy?: string) =>
  Promise.all(Object.values(nodes).map((node) => runOnNode(cluster, node, image, 'cat /name', pullPolicy)));

beforeAll(async () => {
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
  await remove();
  sandbox.remove();
});

describe('load_images', () => {
  const unpackedOn = (node: string) =>
    docker(['exec', node, 'sh', '-c', 'cat /var/lib/containerd/*/snapshots/*/fs/name 2>/dev/null || true']);

  test('leaves the image unpacked on the worker, and packed on the control plane', async () => {
    expect([await unpackedOn(nodes.worker), await unpackedOn(nodes.controlPlane)]).toEqual(['early:1', '']);
  });

  test('leaves nothing that flushes, and no tag in Docker', async () => {
    for (const node of Object.values(nodes))
      expect(await docker(['exec', node, 'ps', '-e', '-o', 'args='])).not.toContain('--file-system');
    expect(await docker(['image', 'ls'])).not.toContain('kindguard/staging');
  });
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

  test('puts a changed image in the place of the last', async () => {
    const { stderr } = succeeded(await kindguard(['load', await build('late:1', 'changed')]));
    expect(stderr).not.toContain('saved and sent');
    expect(await docker(['exec', nodes.worker, 'ctr', '--namespace=k8s.io', 'images', 'list'])).not.toContain(
      'staging',
    );
    expect(await onBothNodes('late:1', 'Never')).toEqual(['changed', 'changed']);
  });

  test('gives an image that runs after the nodes have pulled the same one under another name', async () => {
    expect(await onBothNodes(await cluster.publish('saved:1'))).toEqual(['saved:1', 'saved:1']);
    expect(await onBothNodes('saved:1', 'IfNotPresent')).toEqual(['saved:1', 'saved:1']);
  });

  test('takes an archive whose index also names a 32-bit image that it lacks', async () => {
    const folder = mkdtempSync(join(sandbox.folder, 'blobs-'));
    const image = await readArchive(worldWith(process.env), { images: [await build('wide:1')] }, folder);
    const manifest = manifestOf(image);
    const entry = (architecture: string, { digest, size } = manifest) => ({
      mediaType: manifestType,
      digest,
      size,
      platform: { os: 'linux', architecture },
    });
    const absent = ['386', 'arm'].map((architecture) => entry(architecture, blobOf(Buffer.from(architecture))));
    const mediaType = 'application/vnd.oci.image.index.v1+json';
    const indexOf = (...manifests: object[]) => JSON.stringify({ schemaVersion: 2, mediaType, manifests });
    const index = blobOf(Buffer.from(indexOf(entry(hostArchitecture), ...absent)));
    const annotations = { 'io.containerd.image.name': 'docker.io/library/wide:1' };
    const blobs = [index, manifest, image.config, ...image.layers].map(
      (blob) => [blobPath(blob), Buffer.isBuffer(blob.content) ? blob.content : readFileSync(blob.content)] as const,
    );
    const archive = await tarOf({
      ...Object.fromEntries(blobs),
      'index.json': indexOf({ mediaType, digest: index.digest, size: index.size, annotations }),
      'oci-layout': '{"imageLayoutVersion":"1.0.0"}',
    });

    const plain = ['exec', '-i', nodes.worker, 'ctr', '--namespace=k8s.io', 'images', 'import', '--local', '-'];
    await expect(execa('docker', plain, { input: archive })).rejects.toThrow(/content digest .* not found/);
    succeeded(await kindguard(['load', sandbox.write('wide.tar', archive)]));
    expect(await onBothNodes('wide:1', 'Never')).toEqual(['wide:1', 'wide:1']);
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

describe('push --mirror', () => {
  const names = ['mirrored', 'team/mirrored:1', 'ghcr.io/acme/operator:latest', 'upstream.test:8443/app:dev'];
  const onWorker = (images: string[], pullPolicy?: string) =>
    Promise.all(images.map((image) => runOnNode(cluster, nodes.worker, image, 'cat /name', pullPolicy)));
  const mirror = async (image: string, name?: string) =>
    succeeded(await kindguard(['push', '--mirror', await build(image, name)]));

  test('serves an image under its own name, in place of the one upstream, and adds no tag in Docker', async () => {
    await cluster.publish(await build('up/app:dev'));
    for (const name of names) await mirror(name);
    expect(await onWorker(names)).toEqual(names);
    expect(await docker(['image', 'ls'])).not.toContain('kindguard/staging');
  });

  test("leaves other images to the user's hosts.toml or default, even those that the registry has", async () => {
    for (const name of ['up/app:old', 'up/library/other:1', 'app:old']) await cluster.publish(await build(name));
    expect(await onWorker(['upstream.test:8443/app:old', 'other:1'])).toEqual(['up/app:old', 'up/library/other:1']);
    expect(theirFiles.map((file) => readFileSync(file, 'utf8'))).toEqual([upstream, upstream]);
  });

  test('takes effect again under the same tag, also over a loaded image, by the step and from an archive', async () => {
    await mirror('mirrored', 'again');
    await build('late:1', 'again');
    sandbox.write('mirror.yaml', 'tests: [{ name: a, steps: [{ push: { from: "late:1", mirror: true } }] }]');
    succeeded(await kindguard(['check', 'mirror.yaml']));
    await docker(['save', `--output=${join(sandbox.folder, 'again.tar')}`, await build('team/mirrored:1', 'again')]);
    succeeded(await kindguard(['push', '--mirror', 'again.tar']));
    expect(await onWorker(['mirrored', 'late:1', 'team/mirrored:1'], 'IfNotPresent')).toEqual([
      'again',
      'again',
      'again',
    ]);
  });

  test('leaves the same image on the nodes that it was loaded on', async () => {
    succeeded(await kindguard(['push', '--mirror', 'early:1']));
    expect(await onWorker(['early:1'], 'Never')).toEqual(['early:1']);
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
    expect(readdirSync(certsFolder)).toEqual(['_default', 'theirs.test', 'upstream.test_8443_']);
  });

  test('is published on loopback only', async () => {
    expect((await docker(['port', nodes.controlPlane])).split('\n')).toEqual(
      Array(3).fill(expect.stringContaining('-> 127.0.0.1:')),
    );
  });

  test('push --tls prints a reference by digest, and verifies the server', async () => {
    const { stdout, stderr } = succeeded(await kindguard(['push', 'team/app:1', '--tls'], { format: 'text' }));
    expect(stderr).not.toContain('Docker could not push');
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
