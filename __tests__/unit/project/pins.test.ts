import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { differences, inconsistencies, refreshed } from '../../../scripts/pins/compare.ts';
import { referenceOf, trackedPins } from '../../../scripts/pins/tracked.ts';
import { readUpstream, type Upstream } from '../../../scripts/pins/upstream.ts';
import { silentLog } from '../../../src/base/world.ts';
import { nodePinFor } from '../../../src/tools/node-pins.ts';
import { pins, type Pins } from '../../../src/tools/pins.ts';
import { platforms } from '../../../src/tools/upstream.ts';
import { projectRoot } from '../../support/environment.ts';
import { createSandbox } from '../../support/sandbox.ts';

const hash = (digit: number) => String(digit).repeat(64);
const nodeImage = (version: string, digit: number) => `kindest/node:${version}@sha256:${hash(digit)}`;
const bumped: Pins = { ...pins, kind: 'v0.99.0' };

describe('versions and hashes', () => {
  test('agree in the committed file', () => {
    expect(inconsistencies(pins)).toEqual([]);
  });

  test('disagree once a version changes alone', () => {
    expect(inconsistencies(bumped)).toContain('kind v0.99.0 has no hash for darwin-arm64: run "npm run pins"');
    expect(inconsistencies(bumped)).toContainEqual(expect.stringContaining('node images are not for kind v0.99.0'));
    expect(inconsistencies({ ...pins, kubectl: 'v1.99.0' })).toHaveLength(platforms.length);
  });

  test('disagree when an older kind has images and no hashes, or is out of order', () => {
    const nodeImages = { ...pins.nodeImages, 'v0.28.0': [nodeImage('v1.33.1', 1)] };
    expect(inconsistencies({ ...pins, nodeImages })).toEqual([
      ...platforms.map((platform) => expect.stringContaining(`kind v0.28.0 has no hash for ${platform}`)),
      expect.stringContaining('the node images for kind v0.28.0 come after those of an older one'),
    ]);
  });

  test("disagree when the old version's hashes are copied to the new one", () => {
    const sha256 = { ...pins.sha256, 'kubectl v1.99.0': pins.sha256[`kubectl ${pins.kubectl}`]! };
    expect(inconsistencies({ ...pins, kubectl: 'v1.99.0', sha256 })[0]).toContain('two files have the hash');
  });
});

describe('against an upstream on loopback', () => {
  const sandbox = createSandbox();
  const pages = new Map<string, string>();
  const server = createServer(({ url = '' }, response) => {
    response.writeHead(pages.has(url) ? 200 : 404).end(pages.get(url));
  });
  let upstream: Upstream;

  const kindSum = (version: string, platform: string) =>
    `/github.com/kubernetes-sigs/kind/releases/download/${version}/kind-${platform}.sha256sum`;
  const notes = (version: string) => `/github.com/kubernetes-sigs/kind/releases/tag/${version}`;
  const publishImages = (images: string[]) => sandbox.write('images', images.join('\n').replace(/:[\w.]+@/g, '@'));

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    sandbox.write('bin/docker', `#!/bin/sh\ngrep -qxF "$3" '${sandbox.folder}/images'`, 0o755);
    const env = { PATH: `${sandbox.folder}/bin:${process.env.PATH}` };
    upstream = readUpstream({ env, log: silentLog, signal: new AbortController().signal }, (url) =>
      url.replace('https:/', `http://127.0.0.1:${(server.address() as AddressInfo).port}`),
    );
  });

  beforeEach(() => {
    pages.clear();
    for (const [what, hashes] of Object.entries(pins.sha256)) {
      const [tool, version = ''] = what.split(' ');
      for (const [platform, sha256] of Object.entries(hashes)) {
        if (tool === 'kind') pages.set(kindSum(version, platform), `${sha256}  kind-${platform}\n`);
        else pages.set(`/dl.k8s.io/release/${version}/bin/${platform.replace('-', '/')}/kubectl.sha256`, sha256);
      }
    }
    for (const [version, images] of Object.entries(pins.nodeImages)) pages.set(notes(version), images.join('<br>'));
    publishImages([pins.registryImage, ...Object.values(pins.nodeImages).flat()]);
  });

  afterAll(() => {
    server.close();
    sandbox.remove();
  });

  test('pins that upstream confirms have no differences, and a refresh leaves them alone', async () => {
    expect(await differences(pins, upstream)).toEqual([]);
    expect(await refreshed(pins, upstream)).toEqual(pins);
  });

  test('each pin that differs, or cannot be compared, is named', async () => {
    const [newest, ...older] = pins.nodeImages[pins.kind]!;
    pages.set(kindSum(pins.kind, 'linux-arm64'), hash(1));
    pages.delete(kindSum(pins.kind, 'darwin-amd64'));
    pages.set(notes(pins.kind), older.join(' '));
    publishImages(Object.values(pins.nodeImages).flat());
    expect(await differences(pins, upstream)).toEqual([
      expect.stringMatching(/linux-arm64: pinned \w{64}, upstream 1{64}$/),
      expect.stringMatching(/darwin-amd64: could not download .* HTTP 404/),
      `kind ${pins.kind}: its notes do not name ${newest}`,
      expect.stringContaining(`${pins.registryImage}: docker manifest exited with 1`),
    ]);
  });

  test("an older kind's hashes and images are compared too", async () => {
    const { kind, image } = nodePinFor('1.30');
    const others = (images: string[]) => images.filter((each) => each !== image);
    pages.set(kindSum(kind, 'linux-amd64'), hash(1));
    pages.set(notes(kind), [...others(pins.nodeImages[kind]!), image.replace(/\w{64}/, hash(2))].join(' '));
    publishImages([pins.registryImage, ...others(Object.values(pins.nodeImages).flat())]);
    expect(await differences(pins, upstream)).toEqual([
      expect.stringContaining(`kind ${kind} linux-amd64: pinned`),
      `kind ${kind}: its notes do not name ${image}`,
      expect.stringContaining(`${image}: docker manifest exited with 1`),
    ]);
  });

  test('a refresh gives a new kind its hashes and images, and keeps the old ones', async () => {
    platforms.forEach((platform, index) => pages.set(kindSum('v0.99.0', platform), hash(index)));
    const images = [nodeImage('v1.99.0', 7), nodeImage('v1.98.10', 8), nodeImage('v1.98.9', 9)];
    pages.set(notes('v0.99.0'), [images[2], ...images].join(' '));
    const result = await refreshed(bumped, upstream);
    expect(inconsistencies(result)).toEqual([]);
    expect(result.nodeImages).toEqual({ ...pins.nodeImages, 'v0.99.0': images });
    expect(result.sha256).toMatchObject({ ...pins.sha256, 'kind v0.99.0': { 'linux-arm64': hash(1) } });
  });

  test('a refresh fails for a version that upstream does not have', async () => {
    await expect(refreshed(bumped, upstream)).rejects.toThrow('HTTP 404');
  });
});

// scripts/check-renovate.ts asks Renovate itself.
test("renovate.json's patterns find the current pins, and not an older kind's images", () => {
  const { customManagers } = JSON.parse(readFileSync(join(projectRoot, 'renovate.json'), 'utf8')) as {
    customManagers: { matchStrings: string[]; depNameTemplate?: string }[];
  };
  const file = { ...pins, nodeImages: { ...pins.nodeImages, 'v0.1.0': [nodeImage('v1.13.2', 1)] } };
  const found = customManagers.flatMap(({ matchStrings, depNameTemplate: depName }) =>
    matchStrings
      .reduce<{ 0: string; groups?: object }[]>(
        (matches, pattern) => matches.flatMap((match) => [...match[0].matchAll(new RegExp(pattern, 'g'))]),
        [{ 0: JSON.stringify(file, null, 2) }],
      )
      .map(({ groups }) => referenceOf({ depName, ...groups })),
  );
  expect(found.sort()).toEqual(trackedPins(pins));
});
