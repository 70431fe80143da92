import type { TestCluster } from './cluster.ts';

/** Runs the image on the node with no retry, and returns what it printed. A failed pull or start fails the wait. */
export async function runOnNode(
  { kubectl }: TestCluster,
  node: string,
  image: string,
  script = 'echo ran',
  pullPolicy = 'Always',
): Promise<string> {
  const container = { name: 'main', image, imagePullPolicy: pullPolicy, command: ['sh', '-c', script] };
  const spec = { nodeName: node, restartPolicy: 'Never', containers: [container] };
  const pod = await kubectl(
    ['create', '--output=name', '--filename=-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { generateName: 'run-' }, spec }),
  );
  await kubectl(['wait', pod, '--for=jsonpath={.status.phase}=Succeeded', '--timeout=60s']).catch(
    async (cause: unknown) => {
      throw new Error(await kubectl(['describe', pod]), { cause });
    },
  );
  return kubectl(['logs', pod]);
}

/** The kubelet gives a new watch one second, and then tries again. On a slow machine any pod may get this Event. */
export const slowCacheWarning = 'failed to sync configmap cache';
