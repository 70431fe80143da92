import { expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import { withMirror } from '../../../src/registry/mirror-hosts.ts';
import { publicName } from '../../../src/registry/mirror.ts';
import { problemsOf } from '../../support/inputs.ts';

const mirror = { url: 'http://node:25000/v2/prefix' };
const ours = { [mirror.url]: { capabilities: ['pull', 'resolve'], override_path: true } };

test.each([
  ['app', 'docker.io', 'library/app', 'latest'],
  ['team/app:1', 'docker.io', 'team/app', '1'],
  ['docker.io/app:1', 'docker.io', 'library/app', '1'],
  ['index.docker.io/library/app', 'docker.io', 'library/app', 'latest'],
  ['ghcr.io/app:1', 'ghcr.io', 'app', '1'],
  ['Registry.test:8443/a/b/c:V1', 'Registry.test:8443', 'a/b/c', 'V1'],
])('a node asks for %s at %s', (name, host, repository, tag) => {
  expect(publicName(name)).toEqual({ host, repository, tag });
});

test.each(['0123456789ab', `app:1@sha256:${'0'.repeat(64)}`, '../app', 'a b.io/app'])(
  '%s cannot be mirrored',
  (name) => {
    expect(problemsOf(() => publicName(name))).toMatchObject([{ subject: 'image' }]);
  },
);

test.each([
  ['clean', (text: string) => text],
  ['with a BOM and CRLF', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])("a user's hosts.toml, %s, keeps its settings and its order behind the mirror", (_, saved) => {
  const theirs = `server = "https://upstream.test"
    ca = 'ca.pem' # theirs
    [host."https://z.test"]
    [host."https://a.test".header]
    x-team = ["café"]`;
  const changed = withMirror(saved(theirs), ['hosts.toml', 'other.crt'], mirror) ?? '';
  const { host, ...rest } = parse(theirs) as { host: object };
  expect(parse(changed)).toEqual({ ...rest, host: { ...ours, ...host } });
  expect(changed).toMatch(/node:25000.*z\.test.*a\.test/s);
  expect(withMirror(changed, ['hosts.toml'], mirror)).toBeUndefined();
});

test('certificates that applied without a hosts.toml still do', () => {
  expect(parse(withMirror('', ['ca.crt', 'me.cert', 'me.key', 'both.cert'], mirror) ?? '')).toEqual({
    ca: ['ca.crt'],
    client: [
      ['me.cert', 'me.key'],
      ['both.cert', ''],
    ],
    host: ours,
  });
});
