import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { afterAll, beforeEach, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse } from 'yaml';
import { inputNames, type RawInputs } from '../../../src/inputs/inputs.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { installTools } from '../../../src/lifecycle/install-tools.ts';
import { installTool } from '../../../src/tools/install.ts';
import { nodePinFor } from '../../../src/tools/node-pins.ts';
import { pins } from '../../../src/tools/pins.ts';
import { userToolStore } from '../../../src/tools/tool-store.ts';
import { hostPlatform } from '../../../src/tools/upstream.ts';
import { versionOfImage } from '../../../src/tools/versions.ts';
import { sha256Of, standInForUpstream, toolScript } from '../../support/download-server.ts';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';
import { runnerJob } from '../../support/runner-step.ts';

const sandbox = useSandbox();
const program = toolScript('v1.2.3');
const upstream = await standInForUpstream((url) => {
  if (url.includes('/v1.27.17/')) return undefined;
  return url.includes('.sha256') ? sha256Of(program) : program;
});
const env = { HOME: sandbox.folder, TMPDIR: sandbox.folder, HTTPS_PROXY: upstream.origin };
const world = worldWith(env);
const requested = () => upstream.requests.map(({ url }) => url).sort();
const nodeImages = pins.nodeImages[pins.kind]!;

const usualAuthorities = getCACertificates();
setDefaultCACertificates([upstream.ca]);
beforeEach(() => void upstream.requests.splice(0));
afterAll(() => {
  setDefaultCACertificates(usualAuthorities);
  upstream.close();
});

describe.each([
  ['linux', 'x64', 'amd64'],
  ['linux', 'arm64', 'arm64'],
  ['darwin', 'x64', 'amd64'],
  ['darwin', 'arm64', 'arm64'],
])('with no inputs, on %s %s', (os, cpu, arch) => {
  test.each([
    ['kind', `https://github.com/kubernetes-sigs/kind/releases/download/${pins.kind}/kind-${os}-${arch}`],
    ['kubectl', `https://dl.k8s.io/release/${pins.kubectl}/bin/${os}/${arch}/kubectl`],
  ] as const)('%s comes from %s, and must have the pinned hash', async (name, url) => {
    const pinned = pins.sha256[`${name} ${pins[name]}`]![`${os}-${arch}`]!;
    const installed = installTool(world, userToolStore(env), makePlan(world, {})[name], hostPlatform(os, cpu));
    await expect(installed).rejects.toThrow(`and ${pinned} was expected`);
    expect(requested()).toEqual([url]);
  });
});

test.each([
  ['win32', 'x64'],
  ['linux', 'arm'],
])('%s on %s is refused', (os, cpu) => {
  expect(() => hostPlatform(os, cpu)).toThrow('Use a Linux or macOS runner on amd64 or arm64');
});

test('every pin is a hash or a digest of its own', () => {
  const hashes = Object.values(pins.sha256).flatMap((each) => Object.values(each));
  for (const hash of hashes) expect(hash).toMatch(/^[\da-f]{64}$/);
  const images = Object.values(pins.nodeImages).flat();
  for (const image of images) expect(image).toMatch(/^kindest\/node:v1\.\d+\.\d+@sha256:[\da-f]{64}$/);
  expect(pins.registryImage).toMatch(/^registry:3\.\d+\.\d+@sha256:[\da-f]{64}$/);
  const all = [...hashes, ...images, pins.registryImage].map((each) => each.slice(-64));
  expect(new Set(all).size).toBe(all.length);
});

test("action.yml's defaults give the same plan as no inputs, and it describes the pinned versions", () => {
  const action = parse(readFileSync(join(projectRoot, 'action.yml'), 'utf8')) as {
    inputs: Record<string, { default?: string; description: string }>;
  };
  const defaults = Object.fromEntries(inputNames.map((name) => [name, action.inputs[name]!.default ?? '']));
  expect(JSON.stringify(makePlan(world, defaults))).toBe(JSON.stringify(makePlan(world, {})));
  expect(action.inputs.version!.description).toContain(pins.kind);
  expect(action.inputs.kubectl_version!.description).toContain(pins.kubectl);
});

test('the oldest Kubernetes is found without asking an API, and gets its own kubectl', async () => {
  const oldest = nodePinFor('1.30').image;
  const version = versionOfImage(oldest)!;
  const plan = makePlan(world, { kubernetes_version: version.split('.', 2).join('.') });
  await installTool(world, userToolStore(env), plan.kubectl, 'linux-arm64');
  const url = `https://dl.k8s.io/release/${version}/bin/linux/arm64/kubectl`;
  expect(plan.nodeImages).toEqual([oldest]);
  expect(requested()).toEqual([url, `${url}.sha256`]);
});

test("an older Kubernetes gets its own kind from upstream, which must have that version's pinned hash", async () => {
  const { kind } = makePlan(world, { kubernetes_version: '1.30' });
  const pinned = pins.sha256['kind v0.29.0']!['linux-arm64']!;
  await expect(installTool(world, userToolStore(env), kind, 'linux-arm64')).rejects.toThrow(
    `and ${pinned} was expected`,
  );
  expect(requested()).toEqual(['https://github.com/kubernetes-sigs/kind/releases/download/v0.29.0/kind-linux-arm64']);
});

test("an image whose tag is no release of Kubernetes gets the pinned kubectl, and a user's own version does not", async () => {
  const install = (inputs: RawInputs) =>
    installTools(world, makePlan(world, { kind_sha256: sha256Of(program), ...inputs }), userToolStore(env), 'id');
  // The stand-in cannot have the pinned file.
  const pinned = pins.sha256[`kubectl ${pins.kubectl}`]![hostPlatform()]!;
  await expect(install({ node_image: 'kindest/node:v1.27.17' })).rejects.toThrow(`and ${pinned} was expected`);
  await expect(install({ kubectl_version: 'v1.27.17' })).rejects.toThrow('HTTP 404');
});

describe('the bundled action, with nothing but docker on PATH', () => {
  const calls = join(sandbox.folder, 'docker-calls');
  // Has no image and no container, and grants every claim.
  const docker = `#!/bin/sh
    echo "$*" >>${calls}
    case "$1 $2" in
      info*) echo '{"ServerVersion":"29","DockerRootDir":"/none"}' ;;
      "volume create") echo "\${4#*holder=}" >${calls}.holder ;;
      "volume inspect") read -r holder <${calls}.holder; echo '[{"Labels":{"kindguard.holder":"'"$holder"'"}}]' ;;
      "image inspect") echo 'No such image' >&2; exit 1 ;;
    esac`;
  sandbox.write('bin/docker', docker, 0o755);
  const ours = { kind_sha256: sha256Of(program), kubectl_sha256: sha256Of(program) };

  function job(name: string, inputs: RawInputs) {
    const runner = runnerJob(join(sandbox.folder, name), inputs, join(sandbox.folder, 'tool-cache'));
    const extra = { PATH: join(sandbox.folder, 'bin'), NODE_EXTRA_CA_CERTS: sandbox.write('ca.crt', upstream.ca) };
    return (step: string) =>
      execa(process.execPath, [join(projectRoot, `dist/${step}.mjs`)], {
        env: { ...env, ...extra, ...runner.env() },
        extendEnv: false,
        reject: false,
      });
  }

  test("installs the tools, and hashes the runner's cache again in the next job", async () => {
    expect((await job('first', { ...ours, install_only: 'true' })('main')).exitCode).toBe(0);
    const folders = readFileSync(join(sandbox.folder, 'first/GITHUB_PATH'), 'utf8').split('\n');
    expect(folders[0]).toContain('/tool-cache/');
    expect(requested()).toHaveLength(2);

    writeFileSync(join(folders[0]!, 'kind'), 'changed');
    upstream.requests.splice(0);
    expect((await job('second', { ...ours, install_only: 'true' })('main')).exitCode).toBe(0);
    expect(requested()).toEqual([expect.stringContaining('/kind/releases/')]);
    expect((await execa(join(folders[0]!, 'kind'))).stdout).toBe('v1.2.3');
  });

  test('pulls the pinned images by digest', async () => {
    // A port that is taken stops the start after the pulls, and before kind.
    await job('pulls', { ...ours, registry_port: new URL(upstream.origin).port })('main');
    const pulls = readFileSync(calls, 'utf8').match(/(?<=^pull --quiet -- ).*/gm);
    expect(pulls?.sort()).toEqual([nodeImages[0], pins.registryImage]);
  });

  test('says nothing in the post step about what a failed download never created', async () => {
    const step = job('failed', { registry: 'false' });
    expect(await step('main')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('wrong checksum') });
    const post = await step('post');
    expect(post.exitCode).toBe(0);
    expect(post.stdout + post.stderr).not.toMatch(/::error|::warning|registry|FAIL|UNKNOWN/);
  });
});
