import { expect, test } from '@jest/globals';
import { parseImageName } from '../../../src/docker/image-name.ts';
import { problemsOf } from '../../support/inputs.ts';

const digest = `sha256:${'0'.repeat(64)}`;

test.each([
  ['app', 'app', 'latest'],
  ['team/my__app--x:V1.0_rc', 'team/my__app--x', 'V1.0_rc'],
  ['localhost/app:1', 'app', '1'],
  ['localhost:5000/app', 'app', 'latest'],
  ['ghcr.io/team/app.js:1', 'team/app.js', '1'],
  [`app:1@${digest}`, 'app', '1'],
])('%s is pushed as %s:%s', (name, repository, tag) => {
  expect(parseImageName(name)).toMatchObject({ repository, tag });
});

test.each(['', 'App', 'app:', 'app:-1', 'a//b', 'a/../b', 'a/-b', 'a-/b', 'a___b', 'app?x=1', 'a b'])(
  '%j is not a name',
  (name) => expect(problemsOf(() => parseImageName(name))).toMatchObject([{ subject: 'image' }]),
);
