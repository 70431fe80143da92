import { hash } from 'node:crypto';
import type { World } from '../base/world.ts';
import { onNode, shell } from './docker.ts';
import type { ImageName } from './image-name.ts';

// From Kubernetes 1.35 on, a kubelet records each image that it pulls, with the repository and the credentials. It then
// refuses that image under any other repository's name until it has pulled that too, even if the image was loaded.
// https://kubernetes.io/docs/concepts/containers/images/#ensureimagepullcredentialverification

interface PulledRecord {
  credentialMapping?: Record<string, { nodePodsAccessible?: boolean }>;
}

const fileOf = (config: string): string => `/var/lib/kubelet/image_manager/pulled/sha256-${hash('sha256', config)}`;

// It keeps the records in memory, and reads them only at its start. Containers run on meanwhile.
const replaceRecord = `
  printf %s "$2" >"$1.tmp"
  mv "$1.tmp" "$1"
  systemctl restart kubelet
  for _ in {1..300}; do true 2>/dev/null </dev/tcp/127.0.0.1/10250 && break; sleep 0.1; done`;

/** Lets every pod run a loaded image under its name, though the kubelet has pulled the same image under another. */
export async function allowLoadedName(
  world: World,
  node: string,
  { host, repository }: Required<ImageName>,
  config: string,
): Promise<void> {
  const text = await onNode(world, node, shell('[[ ! -e $1 ]] || cat "$1"', fileOf(config)));
  if (!text.trim()) return;
  const record = JSON.parse(text) as PulledRecord;
  const key = `${host}/${repository}`;
  if (record.credentialMapping?.[key]?.nodePodsAccessible) return;
  world.log.info(`${node} has pulled this image before, so its kubelet restarts to accept it as ${key}`);
  const credentialMapping = { ...record.credentialMapping, [key]: { nodePodsAccessible: true } };
  await onNode(world, node, shell(replaceRecord, fileOf(config), JSON.stringify({ ...record, credentialMapping })));
}
