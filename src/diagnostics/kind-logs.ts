import { readdir, rm } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { run } from '../base/process.ts';
import { temporaryFolder } from '../base/scratch.ts';
import type { World } from '../base/world.ts';
import { withDocker } from '../kind/kind.ts';
import type { Bundle } from './bundle.ts';
import { joinSplitLines } from './split-lines.ts';

export interface KindExport {
  kind: string;
  clusterName: string;
  within: number;
  /** Whether the logs of the job's own pods may be kept. */
  withWorkloads: boolean;
}

/** Works without the API server. If kind fails or runs out of time, what it has written by then is kept. */
export async function collectKindLogs(world: World, request: KindExport, bundle: Bundle): Promise<void> {
  const { kind, clusterName, within, withWorkloads } = request;
  // Raw logs never touch the bundle's folder, which may be uploaded whatever happens here.
  const raw = await temporaryFolder(world.env, 'logs');
  try {
    const [exported] = await Promise.allSettled([
      run(withDocker(world), kind, ['export', 'logs', raw, '--name', clusterName], { within }),
    ]);
    const entries = await readdir(raw, { recursive: true, withFileTypes: true });
    const paths = entries
      .filter((entry) => entry.isFile())
      .map((entry) => relative(raw, join(entry.parentPath, entry.name)).split(sep))
      .filter((path) => isWanted(path, withWorkloads));
    // The nodes' own logs come first, in case time or space runs out.
    for (const path of paths.sort((a, b) => a.length - b.length)) {
      world.signal.throwIfAborted();
      await bundle.copy(['kind', ...path], join(raw, ...path), path[1] === 'pods' ? joinSplitLines : undefined);
    }
    if (exported.status === 'rejected') throw exported.reason;
  } finally {
    await rm(raw, { recursive: true, force: true });
  }
}

// `containers` repeats `pods`. Of the rest of /var/log, such as an audit log that holds whole Secrets, nothing is taken.
function isWanted(path: string[], withWorkloads: boolean): boolean {
  const [, folder, pod = ''] = path;
  const [namespace, podName] = pod.split('_');
  const name = path.at(-1) ?? '';
  if (path.length <= 2) return /\.(?:log|txt|json)$/.test(name) && !name.includes('audit');
  return folder === 'pods' && name.endsWith('.log') && (withWorkloads || isClustersOwn(namespace, podName));
}

/** Their logs quote no Secret, and say why an API server does not answer. A job may put its own pods beside them. */
export const isClustersOwn = (namespace = '', pod = ''): boolean =>
  namespace === 'kube-system' &&
  /^(?:kube-(?:apiserver|controller-manager|scheduler|proxy)|etcd|coredns|kindnet)-/.test(pod);
