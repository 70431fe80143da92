import { existsSync, readFileSync, statfsSync } from 'node:fs';
import { InputError, messageOf, type Problem } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { counted, gigabytes } from '../base/text.ts';
import type { Environment, World } from '../base/world.ts';
import { docker } from '../docker/docker.ts';
import { isPortTaken } from '../docker/ports.ts';
import type { UserConfig } from './config/read.ts';

export interface DockerEngine {
  ServerVersion: string;
  DockerRootDir: string;
  CgroupVersion?: string;
}

// Each node starts with a copy of the image's /var, and unpacks the system images beside it.
const diskPerNode = 1e9;
// A node's systemd, containerd and kubelet, and a few pods.
const inotifyPerNode = { max_user_instances: 32, max_user_watches: 4096 };
const advisedInotify = { max_user_instances: 512, max_user_watches: 524_288 };

export async function dockerEngine(world: World): Promise<DockerEngine> {
  try {
    const info = JSON.parse(
      await docker(world, ['info', '--format={{json .}}'], { within: 30_000 }),
    ) as DockerEngine & {
      ServerErrors?: string[];
    };
    if (info.ServerErrors?.length) throw new Error(info.ServerErrors.join('; '));
    return info;
  } catch (error) {
    world.signal.throwIfAborted();
    const remedy = `Install or start Docker, and check that this user may use it. ${seeManual('docker')}`;
    throw new Error(`Docker cannot be used: ${messageOf(error)}\n${remedy}`, { cause: error });
  }
}

/** Says nothing where Docker's folder is out of sight, as with Docker Desktop. */
export function checkDisk({ DockerRootDir: folder }: DockerEngine, nodes: number, free = freeBytes(folder)): void {
  if (free >= nodes * diskPerNode) return;
  throw new Error(
    `disk full: ${folder} has ${gigabytes(free)} free, and ${counted(nodes, 'node')} need ${gigabytes(nodes * diskPerNode)}. ` +
      `Free some space, for example with "docker system prune". ${seeManual('disk-full')}`,
  );
}

function freeBytes(folder: string): number {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize;
  } catch {
    return Infinity;
  }
}

/** The TCP ports of this machine that the user's config publishes, each with its place in the config. */
export function publishedPorts({ config }: UserConfig): { port: number; path: PropertyKey[] }[] {
  const mapped = config.nodes.flatMap(({ extraPortMappings = [] }, node) =>
    extraPortMappings.flatMap(({ hostPort = 0, protocol = 'TCP', listenAddress = '0.0.0.0' }, index) =>
      protocol.toUpperCase() === 'TCP' && ['0.0.0.0', '127.0.0.1'].includes(listenAddress)
        ? { port: hostPort, path: ['nodes', node, 'extraPortMappings', index, 'hostPort'] }
        : [],
    ),
  );
  const api = { port: config.networking?.apiServerPort ?? 0, path: ['networking', 'apiServerPort'] };
  return [...mapped, api].filter(({ port }) => port > 0);
}

export async function checkPublishedPorts(user: UserConfig): Promise<void> {
  const problems: Problem[] = [];
  for (const { port, path } of publishedPorts(user)) {
    if (!(await isPortTaken(port))) continue;
    const message = `port ${port} is taken on this machine. Stop what uses it, or choose another.`;
    problems.push({ subject: 'config', message, ...user.locate(path) });
  }
  if (problems.length > 0) throw new InputError(...problems);
}

/** Many hosts work with less than kind advises, so this warns only of limits that are too low for this many nodes. */
export function inotifyWarnings(nodes: number, proc = '/proc'): Finding[] {
  return (['max_user_instances', 'max_user_watches'] as const).flatMap((name): Finding[] => {
    const file = `${proc}/sys/fs/inotify/${name}`;
    const limit = existsSync(file) ? Number(readFileSync(file, 'utf8')) : Infinity;
    const needed = nodes * inotifyPerNode[name];
    if (limit >= needed) return [];
    const message =
      `the limit is ${limit}, and ${counted(nodes, 'node')} need about ${needed}: nodes may fail to join, or pods see "too many open files". ` +
      `Raise it first: sudo sysctl fs.inotify.${name}=${Math.max(advisedInotify[name], needed)}`;
    return [{ check: 'host', subject: `fs.inotify.${name}`, outcome: 'warn', message }];
  });
}

/** kind copies the proxy into the nodes, where a loopback address means the node itself. */
export function proxyWarnings(env: Environment): Finding[] {
  return ['HTTP_PROXY', 'HTTPS_PROXY'].flatMap((name): Finding[] => {
    const proxy = env[name] || env[name.toLowerCase()] || '';
    const host = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`)?.hostname ?? '';
    if (!/^(localhost|127(\.\d+){3}|\[::1\])$/.test(host)) return [];
    const message =
      `the proxy is at ${host}, which inside a node means that node, so pulls from other registries will be refused. ` +
      'Use an address that containers can reach, or unset the variable for this step.';
    return [{ check: 'host', subject: name, outcome: 'warn', message }];
  });
}
