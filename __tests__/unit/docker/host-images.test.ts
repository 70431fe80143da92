import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { saveImages } from '../../../src/docker/host-images.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();
const digest = `sha256:${'0'.repeat(64)}`;

test.each([
  ['app', 'app:latest'],
  ['localhost:5000/app', 'localhost:5000/app:latest'],
  ['app:1', 'app:1'],
  [`app@${digest}`, `app@${digest}`],
  ['0123456789ab', '0123456789ab'],
])('%s is saved as %s, and never with its other tags', async (image, saved) => {
  const archive = join(sandbox.folder, 'saved');
  sandbox.write('bin/docker', '#!/bin/sh\nprintf %s "$4" >"${2#--output=}"\n', 0o755);
  await saveImages(worldWith({ PATH: join(sandbox.folder, 'bin') }), [image], archive);
  expect(readFileSync(archive, 'utf8')).toBe(saved);
});
