import { uptime } from 'node:os';
import type { V1Node } from '@kubernetes/client-node';
import { docker, ensureImage } from '../../../__tests__/support/docker.ts';
import { testImages } from '../../../__tests__/support/environment.ts';
import { NotYet, poll } from '../../../src/base/poll.ts';
import type { Api } from '../../../src/kube/api.ts';
import type { Raw } from '../../../src/kube/objects.ts';

const pods = '/api/v1/namespaces/default/pods';

// The pod reads the kernel's clock itself, so the time that its log takes to arrive is not counted.
const script =
  'until timeout 1 nslookup -type=a kubernetes.default.svc.cluster.local >/dev/null 2>&1; do sleep 0.1; done; cat /proc/uptime';

await ensureImage(testImages.busybox);

/** When, by performance.now(), all nodes were Ready and a pod of a freshly pushed image had resolved cluster DNS. */
export async function waitUntilUsable(api: Api, registry: string, nodes: number): Promise<number> {
  const until = <T>(attempt: (signal: AbortSignal) => Promise<T>) =>
    poll({ within: 180_000, every: 100, signal: new AbortController().signal }, attempt);

  const ready = until(async (signal) => {
    const { items } = await api.list<Raw<V1Node>>('/api/v1/nodes', { signal });
    const count = items.filter(({ status }) =>
      status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True'),
    ).length;
    if (count < nodes) throw new NotYet(`${count} nodes are Ready`);
    return performance.now();
  });

  const pushed = `${registry.replace(/^[^:]*/, 'localhost')}/benchmark:1`;
  await docker(['tag', testImages.busybox, pushed]);
  await until(() => docker(['push', pushed]));
  const container = { name: 'lookup', image: `${registry}/benchmark:1`, command: ['sh', '-c', script] };
  const body = { metadata: { name: 'lookup' }, spec: { restartPolicy: 'Never', containers: [container] } };
  await until((signal) => api.send('POST', pods, { signal, body }));
  const resolved = await until(async (signal) => {
    const seconds = parseFloat(await api.text('GET', `${pods}/lookup/log`, { signal }));
    if (Number.isNaN(seconds)) throw new NotYet('the pod has not resolved the name');
    return performance.now() - (uptime() - seconds) * 1000;
  });
  await docker(['rmi', pushed]);
  return Math.max(await ready, resolved);
}
