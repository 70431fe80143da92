import { existsSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import { firstLine } from '../base/text.ts';
import { uncancellable, withDeadline, type World } from '../base/world.ts';
import { clusterOwners } from '../docker/containers.ts';
import { homeOfSessions, type Owner } from '../docker/owner.ts';
import { defaultKubeconfig } from '../kube/user-kubeconfig.ts';
import { backgroundNames } from '../session/background.ts';
import {
  chooseName,
  DamagedSession,
  folderOf,
  isRecordIntact,
  newSessionId,
  openSession,
  recordOf,
  type Session,
} from '../session/session.ts';

// A job can empty its temporary folder, and a disk can fill. What the session made is then found by the marks on it.

/** A session for `down`, as it was stored or as far as it could be pieced together. */
export interface Ending {
  session: Session;
  /** What was lost of it. */
  losses: Finding[];
}

/** The session that `kindguard down` means. Without a folder, that is a cluster made from this state folder. */
export async function sessionToEnd(world: World, clusterName?: string): Promise<Ending | undefined> {
  const chosen = chooseName(world.env, clusterName);
  if (chosen && existsSync(folderOf(world.env, chosen))) return openOrSalvage(world, chosen);
  const own = await ownClusters(world);
  const name = chooseName(world.env, chosen, [...own.keys()].sort());
  if (!name) return undefined;
  const folder = folderOf(world.env, name);
  if (!own.has(name) && backgroundNames(folder).length === 0) return undefined;
  return lost(pieceTogether(world, name, folder, own.get(name)));
}

export async function openOrSalvage(world: World, name: string): Promise<Ending> {
  const folder = folderOf(world.env, name);
  try {
    return asStored(openSession(folder));
  } catch (error) {
    if (!(error instanceof DamagedSession)) throw error;
    const id = (await idLeftIn(folder)) ?? (await ownClusters(world)).get(name);
    return lost(pieceTogether(world, name, folder, id));
  }
}

/** For the record that the main step saved. Gives nothing where the job has run `kindguard down` itself. */
export function savedSessionToEnd(saved: Session): Ending | undefined {
  const { folder, id, endNotice } = saved;
  const occupant = occupantOf(folder);
  if (occupant !== 'unknown' && occupant?.id === id) return asStored(occupant);
  if (endNotice && existsSync(endNotice)) {
    rmSync(endNotice);
    return undefined;
  }

  // A main step that was killed saved the record before anything was made.
  const session: Session = saved.ownership === 'none' ? { ...saved, ownership: 'made' } : saved;
  if (!occupant) return lost(session, { isKnown: true });
  // The folder, its processes, the context and a borrowed cluster's registry are the later session's now.
  const nodesAlone = {
    folder: join(dirname(folder), `.lost-${id}`),
    exported: undefined,
    installedRegistry: undefined,
    addressBlocks: undefined,
  };
  return lost({ ...session, ...nodesAlone }, { isKnown: true, folder });
}

function occupantOf(folder: string): Session | 'unknown' | undefined {
  try {
    return openSession(folder);
  } catch (error) {
    // Any other error is about a newer release's session.
    return error instanceof DamagedSession ? undefined : 'unknown';
  }
}

function asStored(session: Session): Ending {
  if (isRecordIntact(session)) return { session, losses: [] };
  const message = `${recordOf(session.folder)} is missing or damaged, so its copy was used`;
  return { session, losses: [{ ...aboutLoss(session), outcome: 'warn', message }] };
}

/** `isKnown` says that the record is the session's own, and only the folder is lost. */
function lost(session: Session, { isKnown = false, folder = session.folder } = {}): Ending {
  const { guards, context } = session;
  const unjudged = isKnown && guards === 'off' ? '' : ' The guards were not judged.';
  const message = `${recordOf(folder)} is missing or damaged, so the clean-up went by the marks on the nodes and processes.${unjudged}`;
  const finding: Finding = { ...aboutLoss(session), outcome: guards === 'strict' ? 'unknown' : 'warn', message };
  if (!isKnown)
    finding.advice?.unshift(
      `A kubeconfig of your own keeps the context "${context}", and a reused cluster its registry.`,
    );
  // Diagnostics cannot be filtered without all that the recorder knew.
  return { session: { ...session, guards: 'off', diagnostics: 'never', baselineKey: undefined }, losses: [finding] };
}

const aboutLoss = ({ clusterName }: Session) => ({
  check: 'session',
  subject: clusterName,
  advice: [seeManual('the-session-was-lost')],
});

/** Only nodes that carry the id are ever removed, so a wrong guess harms nothing. */
const pieceTogether = ({ env }: World, clusterName: string, folder: string, id?: string): Session => ({
  folder,
  id: id ?? newSessionId(),
  clusterName,
  startedAt: Date.now(),
  state: id ? 'starting' : 'preparing',
  ownership: id ? 'made' : 'none',
  context: `kind-${clusterName}`,
  exported: { kubeconfig: defaultKubeconfig(env), added: true },
  nodes: [],
  guards: 'off',
  helmreleases: [],
  diagnostics: 'never',
  ignoreFailedClean: false,
});

/** kind's config has the nodes' marker. It also finds those that another job made from this state folder. */
async function idLeftIn(folder: string): Promise<string | undefined> {
  const config = await readFile(join(folder, 'kind.yaml'), 'utf8').catch(() => '');
  return /\/kindguard\/([\da-f]{12})\+/.exec(config)?.[1];
}

/** The session's id for each cluster that was made from this state folder. */
async function ownClusters(world: World): Promise<Map<string, string>> {
  const home = homeOfSessions(world.env);
  const own = [...(await owners(world))].filter(([, owner]) => owner.home === home);
  return new Map(own.map(([name, { sessionId }]) => [name, sessionId]));
}

/** A `down` with nothing to do needs no Docker. */
const owners = (world: World): Promise<Map<string, Owner>> =>
  withDeadline(uncancellable(world), 15_000, clusterOwners).catch((error: unknown) => {
    world.log.info(
      `Docker could not be asked for clusters that have lost their session: ${firstLine(messageOf(error))}`,
    );
    return new Map();
  });
