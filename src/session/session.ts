import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { codeOf, InputError } from '../base/errors.ts';
import { readJson, writeJson } from '../base/files.ts';
import { seeManual } from '../base/manual.ts';
import { homeOf, type Environment } from '../base/world.ts';
import { identify, type ProcessId } from './processes.ts';

const formatVersion = 2;

export type NodeRole = 'control-plane' | 'worker';
export type GuardMode = 'fail' | 'strict' | 'warn' | 'off';
export type DiagnosticsMode = 'failure' | 'always' | 'never';

/**
 * How far `up` got. `preparing`: nothing was created yet. `starting`: the nodes may be there, and the API has not
 * answered. `reachable`: it has. `ready`: `up` finished without a failure.
 */
export type SessionState = 'preparing' | 'starting' | 'reachable' | 'ready';

export interface ClusterNode {
  /** The name of the Node, and of its container. */
  name: string;
  role: NodeRole;
}

export interface RegistryEndpoint {
  /** `localhost:PORT`, for pushing from the host and for a pod's `image:`. */
  address: string;
  /** `NAME.NAMESPACE.svc.cluster.local:PORT`, for code in pods. */
  service: string;
}

export interface RegistryAddresses {
  http?: RegistryEndpoint;
  /** `ca` is the path of the CA's certificate. */
  tls?: RegistryEndpoint & { ca: string };
}

/** All that steps and commands share about one cluster. Only the process that starts a session changes this record. */
export interface Session {
  /** Where the record and everything else of this session is kept. Not stored. */
  folder: string;
  id: string;
  clusterName: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** When the state became `ready`. What came before is the cluster's own start. */
  readyAt?: number;
  state: SessionState;
  /** `made`: ours to delete. `borrowed`: reused or only recorded. `none`, while `preparing`: not decided yet. */
  ownership: 'made' | 'borrowed' | 'none';
  /** The cluster's context in the session's own kubeconfig, and in the user's. */
  context: string;
  /**
   * The kubeconfig that users get. `added` says that the context in it is ours to remove. `authority`, a hash of the
   * cluster's CA, tells it from the context of a later cluster with the same name.
   */
  exported?: { kubeconfig: string; added: boolean; previousContext?: string; authority?: string };
  /** Absolute paths of the verified tools. A cluster that is only recorded has none. */
  tools?: { kind: string; kubectl: string; kindguard?: string };
  nodes: ClusterNode[];
  registry?: RegistryAddresses;
  /** The layout of a registry that is put into a borrowed cluster, and is ours to take out again. */
  installedRegistry?: { ports: { http?: number; tls?: number }; alias: string; node: string; domain: string };
  /** With `cloud_provider`: the CIDRs from which LoadBalancer Services get their addresses. */
  addressBlocks?: string[];
  /** The process that runs `up`. */
  starter?: ProcessId;
  /** The runner's process, which reads the output of steps. */
  runnerPid?: number;
  /** A file that is made when the session is ended. By it the post step tells that from a folder that was lost. */
  endNotice?: string;
  guards: GuardMode;
  /** The `helmreleases` input: `[namespace/]name` patterns. */
  helmreleases: string[];
  diagnostics: DiagnosticsMode;
  /** The `test_reports` input: globs. */
  testReports?: string[];
  /** The cluster is somebody else's, so the recorder reads neither its logs nor its Secrets. */
  withoutLogs?: boolean;
  /** The `reveal` input: values from outside the repository are not hidden. */
  reveal?: boolean;
  /** How the cache keys of this job's baselines begin. Absent where none is saved or restored. */
  baselineKey?: string;
  /** Where the job's repository is, or will be, checked out. */
  workspace?: string;
  /** Of a cluster that was made. */
  auditLog?: { leftOut?: string };
  ignoreFailedClean: boolean;
}

export type SessionStart = Pick<
  Session,
  | 'clusterName'
  | 'context'
  | 'ownership'
  | 'guards'
  | 'helmreleases'
  | 'diagnostics'
  | 'testReports'
  | 'ignoreFailedClean'
  | 'runnerPid'
  | 'endNotice'
  | 'withoutLogs'
  | 'reveal'
  | 'baselineKey'
>;

/** On a runner it is inside the job's own temporary folder, so jobs never see each other's sessions. */
export function stateFolder(env: Environment): string {
  if (env.KINDGUARD_HOME) return resolve(env.KINDGUARD_HOME);
  return resolve(env.RUNNER_TEMP || env.XDG_STATE_HOME || join(homeOf(env), '.local', 'state'), 'kindguard');
}

const sessionsFolder = (env: Environment): string => join(stateFolder(env), 'sessions');

// A recorded context may have any name, such as an ARN.
export const folderOf = (env: Environment, clusterName: string): string =>
  join(sessionsFolder(env), folderName(clusterName));

const folderName = (clusterName: string): string => encodeURIComponent(clusterName).replace(/^\./, '%2E');

export const recordOf = (folder: string): string => join(folder, 'session.json');

// Only the record says what was added to a user's kubeconfig or to a borrowed cluster, so it is kept twice.
const copyOf = (folder: string): string => join(folder, 'session.copy.json');

/** Neither the record nor its copy can be read. */
export class DamagedSession extends Error {
  constructor(folder: string) {
    const remedy = `Run "kindguard down", which removes what it can find. ${seeManual('the-session-was-lost')}`;
    super(`${recordOf(folder)} is missing or damaged. ${remedy}`);
  }
}

/** A private kubeconfig with this cluster alone, which nothing that the job does to its own can redirect. */
export const sessionKubeconfig = (session: Session): string => join(session.folder, 'kubeconfig');

export const newSessionId = (): string => randomBytes(6).toString('hex');

/** Fails if the name has a session already, even one that another process starts at the same moment. */
export function createSession(env: Environment, start: SessionStart, id = newSessionId()): Session {
  const folder = folderOf(env, start.clusterName);
  const session: Session = {
    ...start,
    state: 'preparing',
    folder,
    id,
    startedAt: Date.now(),
    workspace: resolve(env.GITHUB_WORKSPACE ?? '.'),
    starter: identify(process.pid),
    nodes: [],
  };
  mkdirSync(sessionsFolder(env), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(sessionsFolder(env), '.new-'));
  try {
    saveSession({ ...session, folder: draft });
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'EEXIST') throw error;
    throw new Error(`"${start.clusterName}" is in use already. Run "kindguard down" first, or choose another name.`, {
      cause: error,
    });
  }
  return session;
}

function saveSession({ folder, ...record }: Session): void {
  for (const file of [copyOf(folder), recordOf(folder)]) writeJson(file, { version: formatVersion, ...record });
}

export function updateSession(session: Session, change: Partial<Session>): void {
  saveSession(Object.assign(session, change));
}

export function openSession(folder: string): Session {
  const session = readRecord(folder, recordOf(folder)) ?? readRecord(folder, copyOf(folder));
  if (!session) throw new DamagedSession(folder);
  return session;
}

export const isRecordIntact = ({ folder }: Session): boolean => readRecord(folder, recordOf(folder)) !== undefined;

function readRecord(folder: string, file: string): Session | undefined {
  let stored: Omit<Session, 'folder'> & { version: unknown };
  try {
    stored = { ...(readJson(file) as typeof stored) };
  } catch {
    return undefined;
  }
  const { version, ...record } = stored;
  if (typeof version === 'number' && version > formatVersion)
    throw new Error(`${folder} has format ${version}, from a newer kindguard. Use that release on it.`);
  const isWhole =
    [record.id, record.clusterName, record.context, record.ownership].every((field) => typeof field === 'string') &&
    Array.isArray(record.nodes);
  // Another session's record would aim `down` at another cluster.
  if (!isWhole || folderName(record.clusterName) !== basename(folder)) return undefined;
  return { ...(version === 1 ? fromFormat1(record) : record), folder };
}

interface Format1 extends Omit<Session, 'folder' | 'state'> {
  reachable?: boolean;
  ready?: boolean;
  lentRegistry?: Session['installedRegistry'];
}

function fromFormat1({ reachable, ready, lentRegistry, ...same }: Format1): Omit<Session, 'folder'> {
  const early = same.ownership === 'none' ? 'preparing' : 'starting';
  return { ...same, state: ready ? 'ready' : reachable ? 'reachable' : early, installedRegistry: lentRegistry };
}

export const hasApiAnswered = ({ state }: Session): boolean => state === 'reachable' || state === 'ready';

export function findSession(env: Environment, clusterName: string): Session | undefined {
  const folder = folderOf(env, clusterName);
  return existsSync(folder) ? openSession(folder) : undefined;
}

/** Of every session, even one that cannot be opened. */
export function sessionNames(env: Environment): string[] {
  const entries = existsSync(sessionsFolder(env)) ? readdirSync(sessionsFolder(env), { withFileTypes: true }) : [];
  return entries
    .flatMap((entry) => (entry.isDirectory() && !entry.name.startsWith('.') ? unescape(entry.name) : []))
    .sort();
}

/** One that is damaged is left out, so that it does not stand in the way of the others. */
export const listSessions = (env: Environment): Session[] =>
  sessionNames(env).flatMap((name) => {
    try {
      return findSession(env, name) ?? [];
    } catch (error) {
      if (error instanceof DamagedSession) return [];
      throw error;
    }
  });

/** The cluster that a command means: the named one, else $KIND_CLUSTER_NAME's, else the only one. */
export function chooseName(env: Environment, clusterName?: string, names = sessionNames(env)): string | undefined {
  const name = clusterName || env.KIND_CLUSTER_NAME;
  if (name || names.length <= 1) return name || names[0];
  throw new InputError({
    subject: '--cluster-name',
    message: `several clusters are up: ${names.join(', ')}. Name one.`,
  });
}

export function chooseSession(env: Environment, clusterName?: string): Session | undefined {
  const name = chooseName(env, clusterName);
  return name === undefined ? undefined : findSession(env, name);
}

export function requireSession(env: Environment, clusterName?: string): Session {
  const session = chooseSession(env, clusterName);
  if (session) return session;
  const remedy = 'Run "kindguard up" first; a cluster that something else made needs --context.';
  throw new InputError({ subject: '--cluster-name', message: `${whyNoSession(env, clusterName)}. ${remedy}` });
}

/** For when `chooseSession` finds none. */
export function whyNoSession(env: Environment, clusterName?: string): string {
  const name = clusterName || env.KIND_CLUSTER_NAME;
  const others = sessionNames(env);
  return `kindguard has no cluster${name ? ` named "${name}"` : ''} up${others.length > 0 ? `, only: ${others.join(', ')}` : ''}`;
}

export function removeSession(session: Session): void {
  rmSync(session.folder, { recursive: true, force: true, maxRetries: 3 });
  for (const parent of ['..', '../..']) {
    try {
      rmdirSync(join(session.folder, parent));
    } catch {
      return; // Other sessions are using it.
    }
  }
}

export function firstControlPlane({ nodes, clusterName }: Pick<Session, 'nodes' | 'clusterName'>): string {
  const node = nodes.find(({ role }) => role === 'control-plane');
  if (!node) throw new Error(`the cluster "${clusterName}" has no control plane that Docker can reach`);
  return node.name;
}
