// Each stage of a package runs its script in one short-lived pod on the node.
import { createHash } from 'node:crypto';
import { create, list, namespace, remove } from '../../lib/kubernetes.mjs';
import { configMapName } from './config-maps.mjs';

export const podsPath = `/api/v1/namespaces/${namespace}/pods`;

export const listPods = (setupName) => list(`${podsPath}?labelSelector=setup=${setupName}`);

/** The name holds a hash of the inputs, so a corrected package gets a new pod in place of its failed one. */
export function stagePod({ metadata, spec }, nodeName, packageName, stage) {
  const { version, config, scripts } = spec.packages[packageName];
  const inputs = JSON.stringify([nodeName, version, config, scripts[stage]]);
  const hash = createHash('sha256').update(inputs).digest('hex').slice(0, 8);
  return {
    metadata: {
      name: `${metadata.name}-${packageName}-${stage}-${hash}`,
      labels: { setup: metadata.name, package: packageName, stage, node: nodeName },
    },
    spec: {
      nodeName,
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      containers: [
        {
          name: stage,
          image: process.env.STAGE_IMAGE,
          // Without the trap, a cancelled script would run on until the kubelet kills it.
          command: ['sh', '-ec', `trap 'exit 143' TERM\n${scripts[stage] ?? ''}`],
          workingDir: '/host',
          envFrom: [{ configMapRef: { name: configMapName(metadata.name, packageName) } }],
          volumeMounts: [{ name: 'host', mountPath: '/host' }],
        },
      ],
      volumes: [{ name: 'host', hostPath: { path: '/var/lib/packages', type: 'DirectoryOrCreate' } }],
    },
  };
}

export function phaseOf(wanted, pods) {
  const pod = pods.find(({ metadata }) => metadata.name === wanted.metadata.name);
  return pod?.metadata.deletionTimestamp ? undefined : pod?.status.phase;
}

/** Deletes the other pods. A wanted one starts once its package has no pod left on that node. */
export async function keepOnly(wanted, pods) {
  for (const { metadata } of pods) {
    const isWanted = wanted.some((pod) => pod.metadata.name === metadata.name);
    if (!isWanted && !metadata.deletionTimestamp) await remove(`${podsPath}/${metadata.name}`);
  }
  const slot = ({ metadata: { labels } }) => `${labels.node}/${labels.package}`;
  const taken = new Set(pods.map(slot));
  for (const pod of wanted) if (!taken.has(slot(pod))) await create(podsPath, pod);
}
