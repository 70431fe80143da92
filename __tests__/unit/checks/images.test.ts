import { expect, test } from '@jest/globals';
import { withImages } from '../../../src/checks/images.ts';

const podWith = (...images: string[]) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'controller' },
  spec: { containers: images.map((image) => ({ name: 'controller', image })) },
});

test.each([
  ['controller:latest', { controller: 'ghcr.io/a/b:dev' }, 'ghcr.io/a/b:dev'],
  ['controller', { controller: 'b@sha256:1' }, 'b@sha256:1'],
  ['localhost:5000/a:1@sha256:1', { 'localhost:5000/a': 'b:2' }, 'b:2'],
  ['localhost:5000/a', { 'localhost:5000/a': 'b:2' }, 'b:2'],
  ['a:1', { a: 'localhost:5000/b' }, 'localhost:5000/b:1'],
  ['a:1', { 'a:1': 'b:2' }, 'b:2'],
])('%s with %j is %s, and no other image changes', (image, images, expected) => {
  const others = ['controller-proxy:1', 'acme/controller:1'];
  expect(withImages([podWith(image, ...others)], images)).toEqual([podWith(expected, ...others)]);
});

test('a name that nothing has is an error', () => {
  expect(() => withImages([podWith('ghcr.io/a/b:1')], { controller: 'c:1' })).toThrow(
    'no image named "controller". It has: ghcr.io/a/b.',
  );
});
