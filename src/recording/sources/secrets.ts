import type { KubeObject } from '../../kube/objects.ts';
import { secretsPath, withoutHelmRecords } from '../../kube/secrets.ts';
import { sourceOfKind } from '../entry.ts';
import { watchedSource } from '../watched-source.ts';

/** The censor learns their values, and keeps only their keys and whether a value has changed. */
export const secrets = watchedSource({
  name: sourceOfKind('secrets'),
  path: secretsPath,
  fieldSelector: withoutHelmRecords,
  complete: (secret: KubeObject) => ({ apiVersion: 'v1', kind: 'Secret', ...secret }),
});
