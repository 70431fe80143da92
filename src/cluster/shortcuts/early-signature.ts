import { createHmac } from 'node:crypto';
import type { V1ConfigMap, V1Secret } from '@kubernetes/client-node';
import { NotYet, poll } from '../../base/poll.ts';
import type { World } from '../../base/world.ts';
import type { Api } from '../api.ts';
import type { Raw } from '../objects.ts';

const clusterInfoPath = '/api/v1/namespaces/kube-public/configmaps/cluster-info';

/**
 * `kubeadm join` waits five seconds whenever cluster-info is not signed yet, and the controller that signs it starts
 * late. This writes the very signature that the controller would: a detached JWS, keyed with the token's secret.
 * https://kubernetes.io/docs/reference/access-authn-authz/bootstrap-tokens/#configmap-signing
 */
export async function signClusterInfo({ signal }: World, api: Api): Promise<void> {
  const kubeconfig = await poll({ within: 60_000, every: 100, signal }, async (signal) => {
    const text = (await api.find<Raw<V1ConfigMap>>(clusterInfoPath, { signal }))?.data?.kubeconfig;
    if (!text) throw new NotYet('kubeadm has not written cluster-info');
    return text;
  });
  const query = { fieldSelector: 'type=bootstrap.kubernetes.io/token' };
  const { items } = await api.list<Raw<V1Secret>>('/api/v1/namespaces/kube-system/secrets', { signal, query });
  const encoded = (text: string) => Buffer.from(text).toString('base64url');
  for (const { data = {} } of items) {
    const field = (key: string) => Buffer.from(data[key] ?? '', 'base64').toString();
    if (field('usage-bootstrap-signing') !== 'true') continue;
    const header = encoded(JSON.stringify({ alg: 'HS256', kid: field('token-id') }));
    const signature = createHmac('sha256', field('token-secret'))
      .update(`${header}.${encoded(kubeconfig)}`)
      .digest('base64url');
    await api.patch('merge', clusterInfoPath, {
      signal,
      body: { data: { [`jws-kubeconfig-${field('token-id')}`]: `${header}..${signature}` } },
    });
  }
}
