import type { V1ValidatingWebhook } from '@kubernetes/client-node';
import type { Json, KubeObject } from '../../kube/objects.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { factsOf, type Facts } from '../facts.ts';
import { subjectOf } from '../trouble.ts';

export interface ConfigurationState extends Facts {
  /** `backend` is the subject of its Service. */
  webhooks: { name: string; backend?: string; port?: number; hasCa: boolean }[];
}

export const configurations = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map((kind) => {
  const plural = `${kind.toLowerCase()}s`;
  return explainingSource(
    plural,
    `/apis/admissionregistration.k8s.io/v1/${plural}`,
    (object: KubeObject & { webhooks?: Json<V1ValidatingWebhook>[] }): ConfigurationState => ({
      ...factsOf(kind, object),
      webhooks: (object.webhooks ?? []).map(({ name, clientConfig: { service, caBundle } }) => ({
        name,
        backend: service && subjectOf(service.namespace, 'Service', service.name),
        port: service?.port,
        hasCa: Boolean(caBundle),
      })),
    }),
  );
});
