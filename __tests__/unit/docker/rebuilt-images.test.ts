import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { findRebuild, originOf } from '../../../src/docker/rebuilt-images.ts';
import { worldWith } from '../../support/inputs.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => {
  sandbox = createSandbox();
  sandbox.write('docker', '#!/bin/sh\ncat "$0.json"', 0o755);
});
afterEach(() => sandbox.remove());

const [never, before, after] = ['0001-01-01T00:00:00Z', '2001-01-01T00:00:00Z', '2101-01-01T00:00:00Z'];

test.each([
  ['a build', { RootFS: 'new', Created: before, Metadata: { LastTagTime: after } }, { at: Date.parse(after) }],
  [
    'docker load on overlay2',
    { RootFS: 'new', Created: after, Metadata: { LastTagTime: never } },
    { at: Date.parse(after) },
  ],
  ['docker load of a cached build', { RootFS: 'new', Created: before, Metadata: { LastTagTime: never } }, {}],
  ['a build of the same image', { RootFS: 'old', Created: after, Metadata: { LastTagTime: after } }, undefined],
])('what Docker says of a rebuild after %s', async (_, inspected, rebuild) => {
  const world = worldWith({ PATH: `${sandbox.folder}:${process.env.PATH}` });
  sandbox.write('docker.json', JSON.stringify({ RootFS: 'old' }));
  const origin = await originOf(world, 'app:1');
  sandbox.write('docker.json', JSON.stringify(inspected));
  expect(await findRebuild(world, origin!, '')).toEqual(rebuild);
});
