import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { CredentialFilter } from '../../../src/credentials/filter.ts';
import { Censor } from '../../../src/recording/censor.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { censoring, commitAll, git, logged, requested, seenObject, seenSecret } from '../../support/censoring.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

const [one, two, three] = ['Zq7xK2mW9vRt', 'hB4nY8cL3pXw', 'Jd6fT1gV5kQz'];
const hidden = expect.stringMatching(/^\[hidden \d+\]$/) as unknown;
const configMap = (data: object) => seenObject('configmaps', 'ConfigMap', 'settings', { data });
const widget = (fields: object) => seenObject('widgets.example.com', 'Widget', 'a', fields);
const podWith = (container: object) => seenObject('pods', 'Pod', 'web', { spec: { containers: [container] } });

describe('public words', () => {
  async function shownOf(words: string[], env = {}, job = censoring(sandbox.folder, { env })) {
    await job.readCommit();
    return words.filter((word) => job.argument(word) === word);
  }

  test('are those of the commit, and not of the working tree or the index', async () => {
    sandbox.write('values.yaml', `\ufeffbuild: "${one}"\r\n`);
    commitAll(sandbox.folder);
    sandbox.write('values.yaml', `build: ${two}\n`);
    sandbox.write('staged.txt', three);
    git(sandbox.folder, 'add', 'staged.txt');
    expect(await shownOf([one, two, three])).toEqual([one]);
  });

  test.each([true, false])('are not those of a commit that the job makes (on a runner: %s)', async (isRunner) => {
    sandbox.write('notes.txt', one);
    const commit = commitAll(sandbox.folder);
    const job = censoring(sandbox.folder, { env: { GITHUB_SHA: isRunner ? commit : undefined } });
    if (!isRunner) await job.readCommit();
    sandbox.write('notes.txt', two);
    commitAll(sandbox.folder);
    expect(await shownOf([one, two], {}, job)).toEqual([one]);
  });

  test.each([
    ['a checkout', {}],
    ['git', { PATH: '/nonexistent' }],
  ])('without %s, more is hidden', async (lacking, env) => {
    sandbox.write('values.yaml', one);
    if (lacking === 'git') commitAll(sandbox.folder);
    expect(await shownOf([one, '30s', 'localhost'], env)).toEqual(['30s', 'localhost']);
  });

  test.each(['.', 'src/shop'])('a checkout in %s may come later, and frees what was hidden', async (path) => {
    const job = censoring(sandbox.folder, { env: { GITHUB_REPOSITORY: 'acme/shop' } });
    expect(await shownOf([one], {}, job)).toEqual([]);
    sandbox.write(`${path}/values.yaml`, one);
    commitAll(`${sandbox.folder}/${path}`);
    git(`${sandbox.folder}/${path}`, 'remote', 'add', 'origin', 'https://example.com/acme/shop.git');
    expect(await shownOf([one, two], {}, job)).toEqual([one]);
    expect(job.line(`built ${one}`)).toBe(`built ${one}`);
  });

  test('are not those of another repository that the job checks out', async () => {
    sandbox.write('vault/keys.yaml', one);
    commitAll(`${sandbox.folder}/vault`);
    git(`${sandbox.folder}/vault`, 'remote', 'add', 'origin', 'https://example.com/acme/vault.git');
    expect(await shownOf([one], { GITHUB_REPOSITORY: 'acme/shop' })).toEqual([]);
  });

  test('include the names of objects and images, also of those that come just after', () => {
    const args = [
      'http://shop-db.e2e-4f1a:5432',
      'shop-db.e2e-4f1a.svc.cluster.local',
      '--image=acme/x9k2worker:v1.2.3',
    ];
    const [pod] = censoring(sandbox.folder).pass(
      podWith({ image: 'acme/x9k2worker:v1.2.3', args }),
      seenObject('services', 'Service', 'shop-db', { metadata: { namespace: 'e2e-4f1a' } }),
    );
    expect(pod).toMatchObject({ data: { spec: { containers: [{ args }] } } });
  });

  test('include the values that a schema lists, and its fields', () => {
    const job = censoring(sandbox.folder);
    const properties = { x509Profile: { type: 'string', enum: ['ECDSAP384SHA384'] } };
    const spec = { versions: [{ name: 'v1', schema: { openAPIV3Schema: { properties } } }] };
    job.pass(seenObject('customresourcedefinitions.apiextensions.k8s.io', 'CustomResourceDefinition', 'w', { spec }));
    const fields = { spec: { x509Profile: 'ECDSAP384SHA384' } };
    expect(job.dataOf(widget(fields))).toMatchObject(fields);
  });

  test.each([
    ...['1073741824Ki', '1500000m', '1h30m15s', '2026-01-05T10:02:11+01:00', '2026-01-05', '10.244.113.27'],
    ...['10.244.0.0/16', '10.96.0.1:443', 'fd00:10:244::1f', 'short12'],
  ])('include %s', (text) => expect(censoring(sandbox.folder).argument(text)).toBe(text));

  test.each(['4111111111111111', 'swordfish', 'correct-horse-battery', '48151623'])('do not include %s', (text) =>
    expect(censoring(sandbox.folder).argument(text)).toEqual(hidden),
  );
});

describe('a value from outside', () => {
  test('has one number wherever it stands, and another value has another', () => {
    const job = censoring(sandbox.folder);
    job.pass(widget({ spec: { license: 'none' } }));
    expect([one, two, `--license=${one}`].map(job.argument)).toEqual([
      '[hidden 1]',
      '[hidden 2]',
      '--license=[hidden 1]',
    ]);
    expect(job.line(`tried ${two} and ${btoa(one)}`)).toBe('tried [hidden 2] and [hidden 1]');
    expect(job.dataOf(widget({ spec: { license: one }, status: { message: `${one} has expired` } }))).toMatchObject({
      spec: { license: '[hidden 1]' },
      status: { message: '[hidden 1] has expired' },
    });
  });

  test('is removed from a log and an Event that came just before it', () => {
    const event = seenObject('events', 'Event', 'said', { reason: 'Failed', message: `bad ${one}` });
    expect(censoring(sandbox.folder).pass(logged([`bad ${one}`]), event, configMap({ a: one }))).toMatchObject([
      { data: { lines: ['bad [hidden 1]'] } },
      { data: { reason: 'Failed', message: 'bad [hidden 1]' } },
      { data: { data: { a: '[hidden 1]' } } },
    ]);
  });

  test('is hidden in a later version too', () => {
    const job = censoring(sandbox.folder);
    job.pass(configMap({ a: 'on' }));
    expect(job.dataOf(configMap({ a: 'on', b: one }))).toEqual({ data: { b: hidden } });
  });

  test('stays base64 in a field of bytes', () => {
    const entry = seenObject('configmaps', 'ConfigMap', 'a', { binaryData: { a: btoa(one) } });
    expect(censoring(sandbox.folder).dataOf(entry)).toMatchObject({ binaryData: { a: btoa('[hidden 1]') } });
  });

  test("ordinary words of somebody's large ConfigMap do not blank a log", () => {
    const words = `connection database established listening configuration successfully timeout_seconds reconciling
      maxConnections health-check certificate authentication unavailable controller replication kubernetes`.split(
      /\s+/,
    );
    const file = Array.from({ length: 2000 }, (_, at) => `# ${words.join(' ')}\noption_${at} = ${words[at % 16]}`);
    const job = censoring(sandbox.folder);
    job.pass(configMap({ 'server.conf': `${file.join('\n')}\nlicense = ${one}`, mode: 'replication' }));
    expect(job.line(`${words.join(' ')} ${one}`)).toMatch(new RegExp(String.raw`^${words.join(' ')} \[hidden \d+\]$`));
  });

  test('with reveal it is shown, but no Secret and nothing with the shape of a credential', () => {
    const job = censoring(sandbox.folder, { reveal: true });
    expect(JSON.stringify(job.dataOf(seenSecret('db', { value: two })))).not.toMatch(new RegExp(`${two}|${btoa(two)}`));
    expect([one, two, `--password=${three}`].map(job.argument)).toEqual([one, '[redacted]', '--password=[redacted]']);
    expect(job.line(`${one} ${two}`)).toBe(`${one} [redacted]`);
  });
});

describe('a Secret', () => {
  test.each([false, true])('keeps its keys and whether a value has changed, in base64 (reveal: %s)', (reveal) => {
    const job = censoring(sandbox.folder, { reveal });
    const valuesOf = (values: Record<string, string>) =>
      Object.entries((job.dataOf(seenSecret('db', values)) as { data: Record<string, string> }).data);
    const first = valuesOf({ password: one, user: 'app' });
    const changed = valuesOf({ password: two, user: 'app' });
    const all = [...first, ...changed].map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]);
    expect(all).toEqual(['password', 'user', 'password'].map((key) => [key, hidden]));
    expect(new Set(all.map(([, value]) => value)).size).toBe(3);
  });

  test.each([
    ['a pull secret', JSON.stringify({ auths: { 'example.com': { auth: btoa(`robot:${one}`) } } }), one],
    ['a JSON file', JSON.stringify({ db: { license: one } }), one],
    ['a YAML file', 'db:\r\n  password: "open sesame"\r\n', 'open sesame'],
    ['a URL', 'postgres://app:p%40ss-word@db/shop', 'p@ss-word'],
    ['a file of variables', `MODE=fast\nLICENSE=${one}\n`, one],
  ])('a part of %s is removed from a log', (_, file, part) => {
    const job = censoring(sandbox.folder);
    job.pass(seenSecret('db', { file }));
    expect(job.line(`tried ${part} in fast mode`)).toMatch(/^tried \[(hidden \d+|redacted)\] in fast mode$/);
  });

  test("that holds a Service's name does not take it out of a log, unless it is a password", () => {
    const job = censoring(sandbox.folder);
    const services = ['orders-db', 'postgres'].map((name) => seenObject('services', 'Service', name));
    job.pass(seenSecret('db', { host: 'orders-db:5432', password: 'postgres' }), ...services);
    expect(job.line('dial orders-db:5432 with postgres')).toBe('dial orders-db:5432 with [redacted]');
  });

  test('past the limit of memory, the censor says that values are missing', () => {
    const censor = new Censor({}, undefined, new CredentialFilter(), 100);
    expect(censor.incomplete).toBeUndefined();
    censor.learn([seenSecret('large', { value: one.repeat(10) })]);
    expect(censor.incomplete).toContain('the values of the Secrets need more than');
  });
});

describe('a request', () => {
  const refused = (message: string) => requested({ code: 422, failure: { message } });

  test.each([
    'Service "web" is invalid: spec.externalName: Invalid value: "VALUE": a lowercase RFC 1123 subdomain must be valid',
    'Widget.example.com "a" is invalid: spec.mode: Unsupported value: "VALUE": supported values: "fast"',
    'admission webhook "policy.example.com" denied the request: the license VALUE has expired',
    'Invalid value: "{"stringData":{"license":"VALUE","port":5432}}": json: cannot unmarshal number into a string',
  ])('loses what its refusal quotes, and so does a log: %s', (message) => {
    const job = censoring(sandbox.folder);
    const shown = JSON.stringify(job.dataOf(refused(message.replace('VALUE', one))));
    expect(shown).not.toContain(one);
    expect(shown).toContain(message.slice(-12).replaceAll('"', '\\"'));
    expect(job.line(`could not use ${one}`)).toMatch(/^could not use \[hidden \d+\]$/);
  });

  test("keeps the server's own words", () => {
    const message =
      'configmaps is forbidden: User "system:serviceaccount:shop:manager" cannot create resource "configmaps" in API group ""';
    expect(censoring(sandbox.folder).dataOf(refused(message))).toMatchObject({ requests: [{ failure: { message } }] });
  });

  test('loses the values in its query', () => {
    expect(censoring(sandbox.folder).dataOf(requested({ query: `command=login&command=${one}` }))).toMatchObject({
      requests: [{ query: 'command=login&command=[hidden 1]' }],
    });
  });

  test("of Flux keeps only a fixed phrase of a refusal, which may quote a release's values", () => {
    const entry = refused('ConfigMap "a" is invalid: data: Too long');
    if (entry.type === 'added') entry.data.by.user = 'system:serviceaccount:flux-system:kustomize-controller';
    expect(censoring(sandbox.folder).dataOf(entry)).toMatchObject({
      requests: [{ failure: { message: 'the server refused an object as invalid' } }],
    });
  });
});

test('a random value never passes, wherever it is put and whoever repeats it', async () => {
  const [lower, digits] = ['abcdefghijklmnopqrstuvwxyz', '0123456789'];
  const mixed = lower + lower.toUpperCase() + digits;
  const alphabets = [
    `abcdef${digits}`,
    lower + digits,
    lower,
    mixed,
    `${mixed}+/`,
    `${mixed}-_`,
    `${mixed}!#$%&*@:;=?`,
  ];
  const values = fc
    .constantFrom(...alphabets)
    .chain((alphabet) => fc.string({ unit: fc.constantFrom(...alphabet.split('')), minLength: 16, maxLength: 40 }));
  const forms = [
    'X',
    '-pX',
    '--license=X',
    'admin:X',
    'https://X@db/a',
    'a=1;AccountKey=X;b=2',
    'app:X@tcp(db)',
    'run "X"',
  ];
  const places: ((text: string) => SourceEntry)[] = [
    (value) => podWith({ env: [{ name: 'LICENSE', value }] }),
    (text) => podWith({ command: ['sh', '-c', text] }),
    (value) => podWith({ readinessProbe: { httpGet: { httpHeaders: [{ name: 'X-Id', value }] } } }),
    (name) => seenObject('deployments.apps', 'Deployment', 'web', { metadata: { annotations: { name } } }),
    (name) => configMap({ name }),
    (text) => widget({ spec: { key: text, nested: [{ type: text }] } }),
    (text) => seenSecret('db', { 'config.json': JSON.stringify({ text }) }),
    (text) => requested({ query: `command=${encodeURIComponent(text)}` }),
  ];
  const planted = fc.noBias(fc.tuple(values, fc.constantFrom(...forms), fc.constantFrom(...places)));
  const property = fc.property(planted, ([value, form, place]) => {
    const event = seenObject('events', 'Event', 'said', { message: `refused ${value}` });
    const shown = JSON.stringify(
      censoring(sandbox.folder).pass(place(form.replace('X', () => value)), logged([`using ${value}`]), event),
    );
    // A short word is shown wherever it comes from. Between punctuation, a longer one may read as a word by chance.
    const size = /[/&@:;=?]/.test(value) ? 16 : 8;
    const pieces = Array.from({ length: value.length - size + 1 }, (_, at) => value.slice(at, at + size));
    expect(pieces.filter((piece) => shown.includes(piece))).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 3000, endOnFailure: true });
});
