import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import type { Environment } from '../../../src/base/world.ts';
import { baselineLimit } from '../../../src/baseline/baseline.ts';
import { baselineKeyOf, type CacheAnswer, type CacheRequest } from '../../../src/github/cache.ts';
import { cacheSignature, startCacheService, type CacheService } from '../../support/cache-service.ts';
import { blobError, twirpError } from '../../support/results-service.ts';
import { projectRoot } from '../../support/environment.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { tarOf } from '../../support/tar.ts';

let service: CacheService;
let sandbox: Sandbox;
beforeEach(async () => {
  service = await startCacheService();
  sandbox = createSandbox();
});
afterEach(() => {
  service.close();
  sandbox.remove();
});

const empty = { format: 1, tests: [], writes: [], refusals: [], waits: [], objects: [], watches: [], problems: [] };
const baselineOf = (digit: string) => ({ ...empty, commit: digit.repeat(40) });

/** The bundled client alone. */
async function ask(request: CacheRequest, env: Environment = {}): Promise<CacheAnswer> {
  const { stdout } = await execa(process.execPath, [join(projectRoot, 'dist/cache-client.mjs')], {
    input: JSON.stringify(request),
    cwd: sandbox.folder,
    env: { ...sandbox.env, ...service.envFor('main'), RUNNER_TEMP: sandbox.folder, ...env },
    extendEnv: false,
  });
  expect(stdout).not.toContain(cacheSignature);
  return JSON.parse(stdout) as CacheAnswer;
}

const save = (digit: string, env?: Environment) => {
  const json = JSON.stringify(baselineOf(digit));
  return ask({ operation: 'save', key: `job-${digit}`, json, folder: sandbox.folder, within: 60_000 }, env);
};

const restore = (env?: Environment, within = 60_000) => ask({ operation: 'restore', prefix: 'job-', within }, env);

test("a pull request gets its own newest baseline, else its base branch's, and no other's", async () => {
  const pull = (number: number) => service.envFor(`pull/${number}`, 'main');
  expect(await restore()).toEqual({ error: 'the cache has none from a green run of this job' });
  expect([await save('1', pull(1)), await save('2'), await save('3')]).toEqual([{}, {}, {}]);
  expect(await Promise.all([restore(pull(1)), restore(pull(2)), restore()])).toEqual(
    ['1', '3', '3'].map((digit) => ({ data: baselineOf(digit) })),
  );
});

const packed = async (entries: Parameters<typeof tarOf>[0]) => gzipSync(await tarOf(entries));
const holding = (data: unknown) => packed({ 'baseline.json': JSON.stringify(data) });
const valid = JSON.stringify(empty);

test.each<[string, string, () => Buffer | Promise<Buffer>]>([
  ['is no archive', 'is damaged', () => Buffer.from('<html>')],
  ['is cut short', 'is damaged', async () => (await holding(empty)).subarray(0, 60)],
  [
    'ends within its file',
    'is damaged',
    async () => gzipSync((await tarOf({ 'baseline.json': valid })).subarray(0, 530)),
  ],
  ['is empty', 'is damaged', () => packed({})],
  ['is of another release', 'has format 2, from another release of kindguard', () => holding({ format: 2 })],
  ['has an option for a commit', 'is damaged', () => holding({ ...empty, commit: '--output=x' })],
  ['names a path above', 'is damaged', () => packed({ 'tmp/../escaped': valid })],
  ['names an absolute path', 'is damaged', () => packed({ [join(sandbox.folder, 'escaped')]: valid })],
  [
    'is a link to a valid file',
    'is damaged',
    () => packed({ 'baseline.json': { type: 'symlink', linkname: sandbox.write('valid.json', valid) } }),
  ],
  [
    'writes through a link',
    'is damaged',
    () => packed({ to: { type: 'symlink', linkname: sandbox.folder }, 'to/escaped': valid }),
  ],
  ['swells under gzip', 'is too large', () => gzipSync(Buffer.alloc(2 * baselineLimit))],
  ['swells under zstd', 'is too large', () => zstdCompressSync(Buffer.alloc(2 * baselineLimit))],
  ['is a large download', 'is too large', () => randomBytes(baselineLimit + 1)],
])('an entry that %s is passed over, and writes nothing', async (_, said, make) => {
  const archive = await make();
  service.fault = (operation) =>
    operation === 'download'
      ? { code: 200, body: archive }
      : { code: 200, body: { ok: true, signed_download_url: service.envFor().ACTIONS_RESULTS_URL } };
  const files = () => readdirSync(sandbox.folder, { recursive: true });
  const before = files();
  expect(await restore()).toEqual({ error: `the saved one ${said}` });
  expect(files()).toEqual(before);
});

test.each([
  { said: /could not be asked.*cache read denied/, reply: twirpError(403, 'cache read denied: no readable scope') },
  { said: /could not be asked.*Rate limited/, reply: twirpError(429, 'too many requests') },
  { said: /cache-mode is "write-only"/, env: { ACTIONS_CACHE_MODE: 'write-only' } },
  { said: /could not download it.*HTTP 404/, on: 'download', reply: blobError(404, 'BlobNotFound') },
])('a restore that cannot work says: $said', async ({ said, on = 'GetCacheEntryDownloadURL', reply, env }) => {
  await save('1');
  service.fault = (operation) => (operation === on ? reply : undefined);
  expect(await restore(env)).toEqual({ error: expect.stringMatching(said) });
});

test('a service that does not answer is given up', async () => {
  service.fault = () => new Promise(() => undefined);
  expect(await restore({}, 1000)).toEqual({ error: 'the cache did not answer in 1s' });
});

test.each([
  { said: 'cache write denied', reply: { code: 200, body: { ok: false, message: 'cache write denied: read-only' } } },
  { said: 'Unable to reserve', reply: twirpError(403, 'insufficient usage') },
  { said: "cache-mode 'read'", env: { ACTIONS_CACHE_MODE: 'read' } },
  { said: 'over its limit', on: 'FinalizeCacheEntryUpload', reply: { code: 200, body: { message: 'over its limit' } } },
])('a save that cannot work says: $said', async ({ said, on = 'CreateCacheEntry', reply, env }) => {
  service.fault = (operation) => (operation === on ? reply : undefined);
  expect(await save('1', env)).toEqual({ error: expect.stringContaining(said) });
  expect(await service.saved()).toEqual([]);
});

test('a key is the same on every branch and in every run, differs by all else, and shows no value', () => {
  const keyOf = ({ file = 'e2e.yml@refs/heads/main', job = 'e2e', matrix = 'hunter22', cluster = 'a-12345678901' }) =>
    baselineKeyOf({ GITHUB_WORKFLOW_REF: `team/app/.github/workflows/${file}`, GITHUB_JOB: job }, matrix, cluster);
  expect(keyOf({})).toMatch(/^kindguard-baseline-e2e-[\da-f]{32}-$/);
  expect(keyOf({ file: 'e2e.yml@refs/pull/7/merge', cluster: 'a-12345678999' })).toBe(keyOf({}));
  const others = [{}, { file: 'nightly.yml@refs/heads/main' }, { job: 'smoke' }, { matrix: 'b' }, { cluster: 'b' }];
  expect(new Set(others.map(keyOf)).size).toBe(others.length);
});
