import { stringify } from 'yaml';
import { messageOf } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { markerFolder } from '../docker/owner.ts';
import { updateSession, type Session } from '../session/session.ts';
import { auditPolicy } from './audit-policy.ts';
import type { KindConfig } from './config/schema.ts';

// The usual way, flags and volumes in the ClusterConfiguration, can stop the API server from starting: the policy's
// file may be missing, and a user's list of extraVolumes replaces ours. So the config only names a folder of patches
// for kubeadm, which the owner's marker brings into being. While it has no patch, the cluster starts without the log.
// https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/control-plane-flags/#patches

/** For the kind config. The field is the same in kubeadm's v1beta3 and v1beta4. */
export const auditPatches = ['InitConfiguration', 'JoinConfiguration'].map((kind) =>
  stringify({ kind, patches: { directory: markerFolder } }),
);

/** On each control plane. Not under /var/log, all of which "kind export logs" copies. */
export const auditFolder = ({ id }: Pick<Session, 'id'>): string => `/var/lib/kindguard/audit-${id}`;

/** Why the audit log cannot be added to this config, if there is a reason. */
export function auditObstacle({ nodes = [], ...cluster }: KindConfig): string | undefined {
  const patches = [cluster, ...nodes.filter(({ role }) => role !== 'worker')]
    .flatMap(({ kubeadmConfigPatches: merges = [], kubeadmConfigPatchesJSON6902: operations = [] }) => [
      ...merges,
      ...operations.map(({ patch = '' }) => patch),
    ])
    .join('\n')
    .replaceAll(/(^|\s)#.*/g, '');
  if (/(?<![\w-])audit-(policy-file|(log|webhook)-[a-z-]+)(?![\w./-])/.test(patches))
    return 'the kind config has its own';
  if (/(?<![\w/-])patches["']?\s*:|\bpath["']?\s*:\s*["']?\/patches\b/.test(patches))
    return 'the kind config has its own folder of kubeadm patches';
  // kubeadm would search it for patches.
  const mounts = nodes.flatMap(({ extraMounts = [] }) => extraMounts);
  if (mounts.some(({ containerPath = '' }) => `${containerPath}/`.startsWith(`${markerFolder}/`)))
    return `the kind config mounts something under ${markerFolder}`;
  return undefined;
}

/** A JSON patch of the API server's pod. The log takes at most three files of 20 MB. */
export function apiServerPatch(folder: string): object[] {
  const flags = [`policy-file=${folder}/policy.json`, `log-path=${folder}/audit.log`];
  const append = (list: string, value: unknown) => ({ op: 'add', path: `/spec/${list}/-`, value });
  return [
    ...[...flags, 'log-maxsize=20', 'log-maxbackup=2'].map((flag) => append('containers/0/command', `--audit-${flag}`)),
    append('containers/0/volumeMounts', { name: 'kindguard-audit', mountPath: folder }),
    append('volumes', { name: 'kindguard-audit', hostPath: { path: folder, type: 'DirectoryOrCreate' } }),
  ];
}

// The patch appears last, and whole. The inner folder is open to an API server that does not run as root.
const install = `
  install --directory --mode=700 "\${1%/*}"
  install --directory --mode=777 "$1"
  printf %s "$2" >"$1/policy.json"
  chmod 644 "$1/policy.json"
  printf %s "$3" >/kindguard-audit.draft
  mv /kindguard-audit.draft ${markerFolder}/kube-apiserver-audit+json.json`;

/** Has to be done before kubeadm reads its patches. It never fails the start: the session says what is left out. */
export async function turnOnAuditLog(world: World, session: Session): Promise<void> {
  const folder = auditFolder(session);
  const command = shell(install, folder, JSON.stringify(auditPolicy), JSON.stringify(apiServerPatch(folder)));
  const controlPlanes = session.nodes.filter(({ role }) => role === 'control-plane');
  const results = await Promise.allSettled(
    controlPlanes.map(({ name }) => onNode(world, name, command, { within: 15_000 })),
  );
  const failure = results.find((result) => result.status === 'rejected');
  if (!failure || world.signal.aborted) return;
  const leftOut = `it could not be turned on: ${messageOf(failure.reason)}`;
  world.log.info(`the audit log is left out, since ${leftOut}`);
  updateSession(session, { auditLog: { leftOut } });
}
