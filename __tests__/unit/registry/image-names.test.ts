import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { saveImage } from '../../../src/docker/host-images.ts';
import { parseImageName } from '../../../src/registry/push.ts';
import { problemsOf, useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const digest = `sha256:${'0'.repeat(64)}`;

test.each([
  ['app', 'app', 'latest'],
  ['team/my__app--x:V1.0_rc', 'team/my__app--x', 'V1.0_rc'],
  ['localhost/app:1', 'app', '1'],
  ['localhost:5000/app', 'app', 'latest'],
  ['ghcr.io/team/app.js:1', 'team/app.js', '1'],
  [`app:1@${digest}`, 'app', '1'],
])('%s is pushed as %s:%s', (name, repository, tag) => {
  expect(parseImageName(name)).toEqual({ repository, tag });
});

test.each(['', 'App', 'app:', 'app:-1', 'a//b', 'a/../b', 'a/-b', 'a-/b', 'a___b', 'app?x=1', 'a b'])(
  '%j is not a name',
  (name) => expect(problemsOf(() => parseImageName(name))).toMatchObject([{ subject: 'image' }]),
);

test.each([
  ['app', 'app:latest'],
  ['localhost:5000/app', 'localhost:5000/app:latest'],
  ['app:1', 'app:1'],
  [`app@${digest}`, `app@${digest}`],
  ['0123456789ab', '0123456789ab'],
])('%s is saved as %s, and never with its other tags', async (image, saved) => {
  const archive = join(sandbox.folder, 'saved');
  sandbox.write('bin/docker', '#!/bin/sh\nprintf %s "$4" >"${2#--output=}"\n', 0o755);
  await saveImage(worldWith({ PATH: join(sandbox.folder, 'bin') }), image, archive);
  expect(readFileSync(archive, 'utf8')).toBe(saved);
});
