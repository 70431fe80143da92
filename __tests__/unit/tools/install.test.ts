import { existsSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import type { World } from '../../../src/base/world.ts';
import { installTool, type ToolRequest } from '../../../src/tools/install.ts';
import { pins } from '../../../src/tools/pins.ts';
import { reportedVersion } from '../../../src/tools/reported-version.ts';
import { userToolStore } from '../../../src/tools/tool-store.ts';
import { hostPlatform } from '../../../src/tools/upstream.ts';
import { busy, serveDownloads, sha256Of, toolScript, type Answer } from '../../support/download-server.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const program = toolScript('kind v0.99.0');
const sha256 = sha256Of(program);
const reset: Answer = (response) => response.socket?.resetAndDestroy();

const closers: (() => void)[] = [];
afterAll(() => closers.forEach((close) => close()));

async function mirror(answers: Record<string, Answer[]>) {
  const server = await serveDownloads(answers);
  closers.push(server.close);
  const home = mkdtempSync(join(sandbox.folder, 'home-'));
  const env = { HOME: home, TMPDIR: home };
  const pauses: number[] = [];
  const sleep = (milliseconds: number) => Promise.resolve(pauses.push(milliseconds));
  const install = (request: Partial<ToolRequest> = { sha256 }, world: World = { ...worldWith(env), sleep }) =>
    installTool(world, userToolStore(env), {
      name: 'kind',
      version: 'v0.99.0',
      url: `${server.origin}/kind`,
      ...request,
    });
  return { ...server, env, install, pauses, filesLeft: () => readdirSync(home) };
}

describe('a download', () => {
  test('outlasts two dropped connections', async () => {
    const { install, requests } = await mirror({ '/kind': [reset, reset, program] });
    const path = await install();
    expect(readFileSync(path, 'utf8')).toBe(program);
    expect(statSync(path).mode & 0o111).toBe(0o111);
    expect(requests).toHaveLength(3);
  });

  const cutShort: Answer = (response) =>
    response.writeHead(200, { 'content-length': 999 }).write('#!', () => response.destroy());
  test.each([cutShort, 408, 429, 503])('is tried again after %p', async (fault) => {
    const { install } = await mirror({ '/kind': [fault, program] });
    expect(readFileSync(await install(), 'utf8')).toBe(program);
  });

  test('waits for as long as Retry-After asks, and never less than it would anyway', async () => {
    const { install, pauses } = await mirror({
      '/kind': [busy(429, '30'), busy(403, '60'), busy(503, '0'), busy(503, 'soon'), program],
    });
    await install();
    expect(pauses).toEqual([30_000, 60_000, 3000, 8000]);
  });

  test('gives up at once if Retry-After is beyond its time limit, and says so', async () => {
    const { install } = await mirror({ '/kind': [busy(429, '3600'), program] });
    await expect(install()).rejects.toThrow('(1 attempt): HTTP 429 Too Many Requests, and asks to wait 60m');
  });

  test('gives up on a checksum that stays at 429, with status and URL, and keeps nothing', async () => {
    const { install, origin, requests, pauses, filesLeft } = await mirror({
      '/kind': [program],
      '/kind.sha256sum': [429],
    });
    await expect(install({})).rejects.toThrow(
      `could not download the checksum of kind v0.99.0 from ${origin}/kind.sha256sum (5 attempts): HTTP 429`,
    );
    expect(pauses).toEqual([250, 1000, 3000, 8000]);
    expect(requests.map(({ url }) => url)).not.toContain('/kind');
    expect(filesLeft()).toEqual([]);
  });

  test('that is not found names tool, version, URL and attempts at once', async () => {
    const { install, origin } = await mirror({});
    await expect(install({ name: 'kubectl', version: 'v1.99.0', url: `${origin}/kubectl`, sha256 })).rejects.toThrow(
      `could not download kubectl v1.99.0 from ${origin}/kubectl (1 attempt): HTTP 404`,
    );
  });

  test('ends with a cancel', async () => {
    const cancel = new AbortController();
    const { install, env, filesLeft } = await mirror({ '/kind': [() => cancel.abort(new Error('cancelled'))] });
    await expect(install({ sha256 }, { ...worldWith(env), signal: cancel.signal })).rejects.toThrow('cancelled');
    expect(filesLeft()).toEqual([]);
  });

  test("follows a redirect, and sends a mirror's password to the mirror alone", async () => {
    const storage = await mirror({ '/blob': [program] });
    const redirect: Answer = (response) => response.writeHead(302, { location: `${storage.origin}/blob` }).end();
    const { install, origin, requests } = await mirror({ '/kind': [redirect] });
    await install({ sha256, url: `${origin.replace('//', '//me:100%p%40ss@')}/kind` });
    expect(requests).toEqual([{ url: '/kind', authorization: `Basic ${btoa('me:100%p@ss')}` }]);
    expect(storage.requests).toEqual([{ url: '/blob', authorization: undefined }]);
  });

  test('keeps a password and a signed query out of its error', async () => {
    const { install, origin } = await mirror({});
    const failed = install({ sha256, url: `${origin.replace('//', '//me:secret@')}/kind?signature=secret` });
    await expect(failed).rejects.toThrow(`from ${origin}/kind (1 attempt)`);
    await expect(failed).rejects.not.toThrow('secret');
  });
});

describe('the hash', () => {
  test('refuses another file, and keeps nothing of it', async () => {
    const { install, filesLeft } = await mirror({ '/kind': ['other'] });
    await expect(install()).rejects.toThrow(`has sha256 ${sha256Of('other')}, and ${sha256} was expected`);
    expect(filesLeft()).toEqual([]);
  });

  test.each([
    ['kind', '/tool.sha256sum', `${sha256}  kind-linux-amd64\n`],
    ['kubectl', '/tool.sha256', sha256.toUpperCase()],
  ] as const)('of an unpinned %s comes from the file beside it', async (name, checksumPath, checksum) => {
    const { install, origin } = await mirror({ '/tool': [program, 'other'], [checksumPath]: [checksum, sha256Of('')] });
    expect(existsSync(await install({ name, url: `${origin}/tool` }))).toBe(true);
    await expect(install({ name, url: `${origin}/tool` })).rejects.toThrow('wrong checksum');
  });

  test("of an older pinned kind is a mirror's own if it has one, and else the built-in one", async () => {
    const version = 'v0.29.0';
    const own = await mirror({ '/kind': [program], '/kind.sha256sum': [sha256] });
    expect(existsSync(await own.install({ version }))).toBe(true);
    await expect(own.install({ version: pins.kind })).rejects.toThrow('wrong checksum');
    const { install } = await mirror({ '/kind': [program] });
    await expect(install({ version })).rejects.toThrow(pins.sha256[`kind ${version}`]![hostPlatform()]);
  });

  test('is never taken from a page that holds none', async () => {
    const { install } = await mirror({ '/kind': [program], '/kind.sha256sum': ['<p>Sign in</p>'] });
    await expect(install({})).rejects.toThrow('holds no checksum for kind v0.99.0. Give the hash in kind_sha256');
  });
});

describe('the cache', () => {
  test('saves the second download', async () => {
    const { install, requests } = await mirror({ '/kind': [program] });
    expect(await install()).toBe(await install());
    expect(requests).toHaveLength(1);
  });

  test('is hashed again, and a changed copy is replaced', async () => {
    const { install, requests } = await mirror({ '/kind': [program] });
    writeFileSync(await install(), 'changed');
    expect(readFileSync(await install(), 'utf8')).toBe(program);
    expect(requests).toHaveLength(2);
  });

  test('keeps two builds of one version apart', async () => {
    const { install } = await mirror({ '/kind': [program, 'other'] });
    const paths = [await install(), await install({ sha256: sha256Of('other') })];
    expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual([program, 'other']);
  });
});

describe('the version that a tool reports', () => {
  test('is read from a path with spaces and quotes', async () => {
    const path = sandbox.write(`it's "é"/kind`, program, 0o755);
    expect(await reportedVersion(worldWith({}), 'kind', path)).toBe('v0.99.0');
  });

  test('shows a file that cannot run', async () => {
    const path = sandbox.write('broken', '#!/bin/sh\nexit 126\n', 0o755);
    await expect(reportedVersion(worldWith({}), 'kind', path)).rejects.toThrow('kind does not run here');
  });
});
