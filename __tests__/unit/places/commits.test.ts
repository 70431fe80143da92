import { once } from 'node:events';
import { globSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { causeWith, useRepository } from '../../support/places.ts';

const { git, write, commit, locate, sandbox } = useRepository();

const manifest = (memory: string, above = '') => ({
  'web.yaml': `${above}kind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - resources:\n      limits:\n        memory: ${memory}\n`,
});
const cause = causeWith({ reason: 'out-of-memory', subject: 'shop/pod/web', field: { key: 'memory', value: '8Mi' } });
const found = { place: 'web.yaml:8', remedy: 'check limits.memory: it was 256Mi before this change.' };

/** Its base has gained two lines above the one that it changes. */
async function pullRequest() {
  const fork = await commit(manifest('256Mi'));
  await git('checkout --quiet -b change');
  const head = await commit(manifest('8Mi'));
  await git('checkout --quiet main');
  await commit(manifest('256Mi', '# one\n# two\n'));
  await git('merge --quiet --no-ff --no-edit change');
  const merge = await git('rev-parse HEAD');
  const event = { pull_request: { base: { sha: fork }, head: { sha: head } } };
  return {
    fork,
    head,
    merge,
    run: { workspace: 'clone', event, env: { GITHUB_EVENT_NAME: 'pull_request', GITHUB_SHA: merge } },
  };
}

/** As actions/checkout does. */
async function checkOut(commit: string, flags = '--depth=1') {
  await git('config uploadpack.allowFilter true');
  await git('init --quiet clone', '.');
  await git(`remote add origin file://${sandbox().folder}/origin`, 'clone');
  await git(`fetch --quiet ${flags} origin ${commit}`, 'clone');
  await git(`checkout --quiet ${commit}`, 'clone');
}

const filesOfClone = () =>
  globSync(['clone/**', 'clone/.git/**'], { cwd: sandbox().folder })
    .map((file) => join(sandbox().folder, file))
    .map((file) => [file, statSync(file).isFile() && readFileSync(file, 'base64')]);

test.each<[string, 'merge' | 'head', string]>([
  ['a shallow checkout of the merge', 'merge', '--depth=1'],
  ['a shallow checkout of the head', 'head', '--depth=1'],
  ['a partial clone', 'merge', '--depth=1 --filter=blob:none'],
  ['a whole clone', 'merge', '--no-tags'],
])("%s gives the head commit's line, and is left as it was", async (_, which, flags) => {
  const pull = await pullRequest();
  await checkOut(pull[which], flags);
  const before = filesOfClone();
  expect(await locate(cause, pull.run)).toMatchObject(found);
  expect(filesOfClone()).toEqual(before);
  expect(globSync('*', { cwd: sandbox().env.TMPDIR })).toEqual([]);
});

test('what the job has edited neither shifts a line nor is quoted', async () => {
  const { merge, run } = await pullRequest();
  await checkOut(merge);
  sandbox().write('clone/web.yaml', manifest('9Mi', '\n\n\n\n')['web.yaml']);
  expect(await locate(cause, run)).toMatchObject(found);
});

test("the baseline's commit is fetched, and comes before the event's", async () => {
  const baselineCommit = await commit(manifest('256Mi'));
  const before = await commit(manifest('8Mi'));
  const GITHUB_SHA = await commit({ 'notes.txt': '' });
  await checkOut(GITHUB_SHA);
  expect(
    await locate(cause, { workspace: 'clone', env: { GITHUB_SHA }, event: { before }, baselineCommit }),
  ).toMatchObject(found);
});

test.each(['HEAD~', '--all', '0'.repeat(40), 'f'.repeat(40)])('%s is no commit to compare with', async (before) => {
  await commit(manifest('256Mi'));
  const env = { GITHUB_SHA: await commit(manifest('8Mi')) };
  const { place, remedy } = await locate(cause, { env, event: { before }, baselineCommit: before });
  expect([place, remedy]).toEqual(['web.yaml:8', undefined]);
});

test("on a developer's machine, the change is what is not committed", async () => {
  await commit(manifest('256Mi', '# one\n'));
  write(manifest('8Mi'));
  expect(await locate(cause)).toMatchObject(found);
  expect(await git('status --porcelain')).toBe(' M web.yaml');
});

test("a remote gets the checkout's token, and one that never answers only costs the diff", async () => {
  const { merge, run } = await pullRequest();
  await checkOut(merge);
  const tokens: unknown[] = [];
  const server = createServer(({ headers }) => tokens.push(headers.authorization)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const included = sandbox().write('credentials', `[http "${url}"]\nextraheader = AUTHORIZATION: basic dGVzdA==\n`);
  await git(`remote set-url origin ${url}shop`, 'clone');
  await git(`config includeIf.gitdir:${sandbox().folder}/clone/.git.path ${included}`, 'clone');
  const { place, remedy } = await locate(cause, { ...run, env: { ...run.env, no_proxy: '127.0.0.1' } });
  server.close().closeAllConnections();
  expect([place, remedy, tokens]).toEqual(['web.yaml:10', undefined, ['basic dGVzdA==']]);
}, 60_000);
