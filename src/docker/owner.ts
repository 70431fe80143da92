import { hostname } from 'node:os';
import type { Environment } from '../base/world.ts';
import { folderIdentity, identify, isRunning, type ProcessId } from '../session/processes.ts';
import { stateFolder } from '../session/session.ts';

/** Who made something in Docker, in a form that fits into a path or a label. */
export interface Owner {
  sessionId: string;
  host: string;
  /** While this process lives, the thing is in use. A cluster that was started from a shell has none. */
  process?: ProcessId;
  /** The `homeOfSessions` that it was made from. Older releases left it out. */
  home?: string;
}

/** Stands for the state folder, even once that is gone. A runner gives every job the same path, so the job counts too. */
export const homeOfSessions = (env: Environment): string =>
  folderIdentity(stateFolder(env), hostname(), env.GITHUB_RUN_ID, env.GITHUB_RUN_ATTEMPT, env.GITHUB_JOB);

export const ownerFor = (sessionId: string, pid: number | undefined): Owner => ({
  sessionId,
  host: hostname(),
  process: pid === undefined ? undefined : identify(pid),
});

export const encodeOwner = ({ sessionId, host, process, home }: Owner): string =>
  [sessionId, host, process?.pid, process?.started, home]
    .map((field) => encodeURIComponent(field ?? ''))
    .join('+')
    .replace(/\++$/, '');

export function decodeOwner(text: string): Owner {
  const [sessionId = '', host = '', pid, started, home] = text.split('+').map(decodeURIComponent);
  return { sessionId, host, process: started ? { pid: Number(pid), started } : undefined, home };
}

/** `unknown` when there is no process to look at, or it is on another machine that shares this Docker. */
export function livenessOf({ host, process }: Owner): 'alive' | 'dead' | 'unknown' {
  if (!process || host !== hostname()) return 'unknown';
  return isRunning(process) ? 'alive' : 'dead';
}

/** On every node, since Docker makes the folders above a mount. */
export const markerFolder = '/kindguard';

const markerPrefix = `${markerFolder}/`;

/** kind cannot label its containers, but it can mount things. This way a node carries its owner from its first moment. */
export const markerMount = (owner: Owner) => ({
  hostPath: '/dev/null',
  containerPath: markerPrefix + encodeOwner(owner),
  readOnly: true,
});

/** A user's own mount may be under the same folder. */
export function markedOwner(mountPaths: string[]): Owner | undefined {
  const marker = mountPaths.find((path) => new RegExp(`^${markerPrefix}\\w+\\+[^/]+$`).test(path));
  return marker === undefined ? undefined : decodeOwner(marker.slice(markerPrefix.length));
}
