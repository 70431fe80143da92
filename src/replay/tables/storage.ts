import type * as k8s from '@kubernetes/client-node';
import { Age, columnsOf, count, listed, unset, type Columns } from './columns.ts';

const modes = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };

const modesText = (given: string[] = []): string =>
  listed(Object.entries(modes).flatMap(([mode, short]) => (given.includes(mode) ? short : [])));

interface Stored {
  metadata?: { deletionTimestamp?: string };
  spec?: { storageClassName?: string; volumeAttributesClassName?: string; volumeMode?: string };
  status?: { phase?: string };
}

const Status = ({ metadata, status }: Stored) => (metadata?.deletionTimestamp ? 'Terminating' : status?.phase);

const classes: Columns<Stored> = {
  StorageClass: ({ spec }) => spec?.storageClassName,
  VolumeAttributesClass: ({ spec }) => spec?.volumeAttributesClassName ?? unset,
};

const volumeMode: Columns<Stored> = { '+VolumeMode': ({ spec }) => spec?.volumeMode ?? unset };

export const storageColumns: Record<string, Columns> = {
  persistentvolumes: columnsOf<k8s.V1PersistentVolume>({
    Capacity: ({ spec }) => spec?.capacity?.storage,
    'Access Modes': ({ spec }) => modesText(spec?.accessModes),
    'Reclaim Policy': ({ spec }) => spec?.persistentVolumeReclaimPolicy,
    Status,
    Claim: ({ spec }) => spec?.claimRef && `${spec.claimRef.namespace}/${spec.claimRef.name}`,
    ...classes,
    Reason: ({ status }) => status?.reason,
    Age,
    ...volumeMode,
  }),
  persistentvolumeclaims: columnsOf<k8s.V1PersistentVolumeClaim>({
    Status,
    Volume: ({ spec }) => spec?.volumeName,
    Capacity: ({ spec, status }) => spec?.volumeName && (status?.capacity?.storage ?? '0'),
    'Access Modes': ({ status }) => modesText(status?.accessModes),
    ...classes,
    Age,
    ...volumeMode,
  }),
  'storageclasses.storage.k8s.io': columnsOf<k8s.V1StorageClass>({
    Name: ({ metadata }) =>
      `${metadata?.name}${metadata?.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true' ? ' (default)' : ''}`,
    Provisioner: ({ provisioner }) => provisioner,
    ReclaimPolicy: ({ reclaimPolicy = 'Delete' }) => reclaimPolicy,
    VolumeBindingMode: ({ volumeBindingMode = 'Immediate' }) => volumeBindingMode,
    AllowVolumeExpansion: ({ allowVolumeExpansion = false }) => allowVolumeExpansion,
    Age,
  }),
  'csinodes.storage.k8s.io': columnsOf<k8s.V1CSINode>({ Drivers: ({ spec }) => count(spec?.drivers ?? []), Age }),
  'csidrivers.storage.k8s.io': columnsOf<k8s.V1CSIDriver>({
    AttachRequired: ({ spec }) => spec?.attachRequired ?? true,
    PodInfoOnMount: ({ spec }) => spec?.podInfoOnMount ?? false,
    StorageCapacity: ({ spec }) => spec?.storageCapacity ?? false,
    TokenRequests: ({ spec }) =>
      listed(
        spec?.tokenRequests?.map(({ audience }) => audience),
        unset,
      ),
    RequiresRepublish: ({ spec }) => spec?.requiresRepublish ?? false,
    Modes: ({ spec }) => listed(spec?.volumeLifecycleModes, '<none>'),
    Age,
  }),
  'volumeattachments.storage.k8s.io': columnsOf<k8s.V1VolumeAttachment>({
    Attacher: ({ spec }) => spec?.attacher,
    PV: ({ spec }) => spec?.source?.persistentVolumeName,
    Node: ({ spec }) => spec?.nodeName,
    Attached: ({ status }) => status?.attached ?? false,
    Age,
  }),
};
