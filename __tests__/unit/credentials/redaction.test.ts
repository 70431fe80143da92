import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { CredentialFilter } from '../../../src/credentials/filter.ts';
import { secretEnv, secretValuesOf } from '../../../src/credentials/known-secrets.ts';
import { Literals, removeLiterals } from '../../../src/credentials/literal-remover.ts';

const createRedactor = (values: string[]) => (text: string) => new CredentialFilter().hideAll(values).apply(text);
const literalRemover = (values: string[]) => (text: string) => {
  const literals = new Literals();
  for (const value of values) literals.add(value);
  return removeLiterals(text, [literals]);
};

const redact = createRedactor([]);
const key = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  .privateKey.export({ type: 'pkcs8', format: 'pem' })
  .toString();
const keyLines = key.trim().split('\n');
const webToken = [{ alg: 'RS256' }, { sub: 'someone' }, 'signature']
  .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  .join('.');

describe('by shape', () => {
  test.each([
    ['a private key', `key:\n${key}done`, 'key:\n[redacted]\ndone'],
    ['a key with a time on each line', keyLines.map((line) => `10:00 ${line}`).join('\n'), '10:00 [redacted]'],
    ['a key that has lost its start', `${keyLines.slice(2).join('\n')}\ndone`, '[redacted]\ndone'],
    ['a key in base64', `data: ${btoa(key)}\n`, 'data: [redacted]\n'],
    [
      "a kubeconfig's key and token",
      'client-key-data: QUJD\ntoken: abc',
      'client-key-data: [redacted]\ntoken: [redacted]',
    ],
    ['a web token', `sent ${webToken}.`, 'sent [redacted].'],
    ['a bootstrap token', 'using abcdef.0123456789abcdef.', 'using [redacted].'],
    ["GitHub's token", `as ghs_${'a1'.repeat(18)}`, 'as [redacted]'],
    ["a URL's password", 'postgres://app:p@ss@db:5432/x', 'postgres://app:[redacted]@db:5432/x'],
    ['a header', 'Authorization: Basic dXNlcjpwdw==', 'Authorization: Basic [redacted]'],
    ['a parameter', 'GET /x?access_token=abc&page=2', 'GET /x?access_token=[redacted]&page=2'],
    ['a variable', '  DB_PASSWORD:      hunter2\n  MODE: fast', '  DB_PASSWORD:      [redacted]\n  MODE: fast'],
    ['JSON', '{"apiKey":"a \\" b","n":1}', '{"apiKey":"[redacted]","n":1}'],
    ['JSON inside JSON', String.raw`"{\"password\":\"a b\"}"`, String.raw`"{\"password\":\"[redacted]\"}"`],
    ["a pod's env", '{"name":"API_TOKEN","value":"abc"}', '{"name":"API_TOKEN","value":"[redacted]"}'],
    ["the kubelet's dump of one", 'EnvVar{Name:DB_PASS,Value:abc,}', 'EnvVar{Name:DB_PASS,Value:[redacted],}'],
    ['a flag', "--db-password\n   abc --token='a b'", "--db-password\n   [redacted] --token='[redacted]'"],
  ])('removes %s', (_, text, expected) => {
    expect(redact(text)).toBe(expected);
  });

  test.each([
    'SecretName:  webhook-cert',
    "DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
    '--token-auth-file=/etc/tokens --enable-bootstrap-token-auth=true',
    '"automountServiceAccountToken": false',
    'pulled http://localhost:5000/app@sha256:0123456789abcdef',
    'secret "db" not found',
    'created events.validatingpolicy.example.com',
  ])('leaves %s', (text) => {
    expect(redact(text)).toBe(text);
  });
});

describe('by value', () => {
  test('removes each spelling, and each long line of a value', () => {
    const value = 'p@ss "word"';
    const text = [
      value,
      btoa(value),
      JSON.stringify(value),
      encodeURIComponent(value),
      '10:00 the second of two lines',
    ];
    expect(createRedactor([value, 'one\n  the second of two lines\n'])(text.join(' '))).toBe(
      '[redacted] [redacted] "[redacted]" [redacted] 10:00 [redacted]',
    );
  });

  test('leaves no part of values that overlap', () => {
    expect(literalRemover(['abcdef', 'defghi', 'abcd'])('-abcdefghi-')).toBe('-[redacted]-');
  });

  test('no known value survives, wherever it stands', async () => {
    const word = (minLength: number) => fc.string({ unit: fc.constantFrom('x', 'y', 'é', '日'), minLength });
    const property = fc.property(fc.array(word(4)), word(0), (values, between) => {
      const rest = literalRemover(values)(values.join(between));
      expect(values.filter((value) => rest.includes(value))).toEqual([]);
    });
    await fc.assert(property, { seed: 1 });
  });

  test("takes a Secret's values, but not its short words or what is public", () => {
    const plain = { password: 'pw12', greeting: 'long enough', user: 'admin', namespace: 'kube-system', 'ca.crt': key };
    const data = Object.fromEntries(Object.entries(plain).map(([name, value]) => [name, btoa(value)]));
    expect(secretValuesOf({ data })).toEqual(['pw12', 'long enough']);
  });

  test('takes the variables whose names say that they are secret', () => {
    const secret = { GITHUB_TOKEN: 'a', PGPASSWORD: 'b', AWS_SECRET_ACCESS_KEY: 'c', apiKey: 'd', DB_PASS: 'e' };
    const other = { PWD: '/', TOKEN_FILE: '/t', SECRET_NAME: 'db', SSH_AUTH_SOCK: '/s', USE_TOKEN: 'true', MODE: 'x' };
    expect(secretEnv({ ...secret, ...other })).toEqual(Object.values(secret));
  });
});
