import { expect, test } from '@jest/globals';
import { loadedImagePatches } from '../../../../src/kind/config/loaded-images.ts';
import { readKindConfig } from '../../../../src/kind/config/read.ts';

const plain = 'kind: Cluster';

test.each<[string[], string, boolean]>([
  [['node:v1.35.0', 'node:v1.37.0'], plain, true],
  [['node:v1.37.0', 'node:v1.34.3'], plain, false],
  [['node:mine'], plain, false],
  [[], plain, false],
  [['node:v1.37.0'], 'featureGates: { KubeletEnsureSecretPulledImages: false }', false],
])('the kubelets of %j with %j are told to trust what is there: %s', (images, config, isTold) => {
  expect(loadedImagePatches(readKindConfig(config).config, images).join().includes('NeverVerify')).toBe(isTold);
});
