import { stringify } from 'yaml';
import { minorOf, versionOfImage } from '../../tools/versions.ts';
import type { KindConfig } from './schema.ts';

const gate = 'KubeletEnsureSecretPulledImages';

/**
 * From 1.35 on, a kubelet that has pulled an image takes all its other names for unverified, and so refuses to run a
 * loaded one. It keeps that in memory, out of a load's reach. With the gate off, the setting would stop it from starting.
 * https://kubernetes.io/docs/concepts/containers/images/#ensureimagepullcredentialverification
 */
export function loadedImagePatches(config: KindConfig, nodeImages: string[]): string[] {
  const verifies = (image: string) => minorOf(versionOfImage(image) ?? '') >= 35;
  if (nodeImages.length === 0 || !nodeImages.every(verifies) || JSON.stringify(config).includes(gate)) return [];
  return [stringify({ kind: 'KubeletConfiguration', imagePullCredentialsVerificationPolicy: 'NeverVerify' })];
}
