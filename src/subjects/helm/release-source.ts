import type { KubeObject } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { subjectOf } from '../trouble.ts';

/** One revision of a release, from the labels of the Secret in which Helm keeps it. */
export interface Revision {
  subject: string;
  revision: number;
  /** Such as `pending-install`, `deployed`, `failed` or `uninstalling`. */
  status: string;
  createdAt: number;
}

export const revisions = explainingSource(
  'helm-releases',
  '/api/v1/secrets',
  ({ metadata: { namespace, labels = {}, creationTimestamp = '' } }: KubeObject): Revision => ({
    subject: subjectOf(namespace, 'release', labels.name ?? ''),
    revision: Number(labels.version),
    status: labels.status ?? '',
    createdAt: Date.parse(creationTimestamp),
  }),
  { title: "Helm's releases", labelSelector: 'owner=helm', isMetadataOnly: true },
);
