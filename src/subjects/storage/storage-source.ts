import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import type { Raw } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, type Facts } from '../facts.ts';

/** A claim, or a volume. */
export interface StorageState extends Facts {
  phase: string;
  storageClass?: string;
  /** Such as `1Gi ReadWriteOnce`. */
  size: string;
}

export const claims = explainingSource(
  'claims',
  '/api/v1/persistentvolumeclaims',
  (claim: Raw<V1PersistentVolumeClaim>): StorageState => ({
    ...factsOf('PersistentVolumeClaim', claim),
    phase: claim.status?.phase ?? 'Pending',
    storageClass: claim.spec?.storageClassName,
    size: [claim.spec?.resources?.requests?.storage, claim.spec?.accessModes].flat().join(' '),
  }),
);

export const volumes = explainingSource(
  'volumes',
  '/api/v1/persistentvolumes',
  (volume: Raw<V1PersistentVolume>): StorageState => ({
    ...factsOf('PersistentVolume', volume),
    phase: volume.status?.phase ?? 'Pending',
    storageClass: volume.spec?.storageClassName,
    size: [volume.spec?.capacity?.storage, volume.spec?.accessModes].flat().join(' '),
  }),
);

export const storageClasses = explainingSource(
  'storage-classes',
  '/apis/storage.k8s.io/v1/storageclasses',
  ({ metadata, provisioner, volumeBindingMode }: Raw<V1StorageClass>) => ({
    name: metadata.name,
    provisioner,
    waitsForPod: volumeBindingMode === 'WaitForFirstConsumer',
  }),
  { title: 'storage classes' },
);
