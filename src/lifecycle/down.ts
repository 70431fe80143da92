import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { Explanation } from '../base/cause.ts';
import { findingsOf } from '../base/errors.ts';
import { writePrivate } from '../base/files.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { inPhase, uncancellable, withDeadline, type World } from '../base/world.ts';
import { withdrawAddresses } from '../cloud-provider/provider.ts';
import { clusterContainers, nodesAmong } from '../docker/containers.ts';
import { creationProcess, kind } from '../kind/kind.ts';
import { removeProbePods } from '../kind/proofs/probe-pods.ts';
import { haltCreation, removeFromDocker } from '../kind/removal.ts';
import { sessionTarget } from '../kube/target.ts';
import { removeContext } from '../kube/user-kubeconfig.ts';
import { withoutCredentials } from '../recording/cluster-filter.ts';
import { recorderName } from '../recording/recorder-process.ts';
import { removeRegistry } from '../registry/registry.ts';
import { backgroundNames, stopBackground } from '../session/background.ts';
import { removeSession, sessionKubeconfig, type Session } from '../session/session.ts';
import { explainSession } from './explain-failure.ts';
import { finalGuardFindings } from './judge-guards.ts';
import { baselineLoader, startSavingBaseline } from './keep-baseline.ts';
import { collectIfWanted, keepDiagnostics, type Kept } from './keep-diagnostics.ts';

// A cancelled job is killed five minutes after the cancel. With the guards' 90 s, these stay within four.
const budgets = { diagnostics: 45_000, processes: 10_000, cluster: 50_000, kubeconfig: 8000, upload: 35_000 };

export interface Ended extends Kept {
  /** Only where the job or a guard has failed. */
  explanation?: Explanation;
}

export interface Comparing {
  /** The diagnostics of a green run. */
  baselineFolder?: string;
  /** It is known to have, which is more than that it has not failed. */
  jobPassed?: boolean;
}

/** The post step. Never throws, and no step's failure keeps a later one from running. */
export async function down(
  world: World,
  session: Session,
  jobFailed: boolean,
  { baselineFolder, jobPassed }: Comparing = {},
): Promise<Ended> {
  haltCreation(session);
  const loadBaseline = baselineLoader(session, baselineFolder);
  // Beside the guards, so that it adds nothing to the time that a cancelled job may take.
  const early = jobFailed ? explainSession(world, session, { isFinal: true, loadBaseline }) : undefined;
  const findings = await withoutCredentials(world, session, await finalGuardFindings(world, session));
  const failed = jobFailed || findings.some(failsStep);
  const found = await (early ??
    (failed || session.diagnostics === 'always'
      ? explainSession(world, session, failed ? { loadBaseline } : {})
      : undefined));
  const explanation = failed ? await withoutCredentials(world, session, found?.explanation) : undefined;
  if (explanation) world.onCauses?.(explanation);
  const collected = await collectIfWanted(
    world,
    session,
    { failed, findings, explanation, found },
    budgets.diagnostics,
  );
  const saved = jobPassed && !failed ? await startSavingBaseline(world, session) : undefined;
  findings.push(...(await tearDown(world, session, saved)));
  const kept = collected && (await keepDiagnostics(world, session, collected, budgets.upload));
  return { ...kept, explanation, findings: [...findings, ...(kept?.findings ?? [])] };
}

/**
 * Removes all that the session made, and then the session. After a failure it stays, so that `down` can be run again.
 * `saved` waits for work that runs beside this, and needs the recorder and the session's folder.
 */
export async function tearDown(cancellable: World, session: Session, saved?: () => Promise<void>): Promise<Finding[]> {
  const world = uncancellable(cancellable);
  const failure = (title: string) => (error: unknown) =>
    findingsOf(new Error(`${title} failed`, { cause: error }), 'teardown', session.clusterName);
  const attempt = (title: string, within: number, work: (world: World) => Promise<unknown>) =>
    inPhase(world, title, (world) => withDeadline(world, within, work)).then((): Finding[] => [], failure(title));
  const stop = (world: World, names: string[]) =>
    Promise.all(names.map((name) => stopBackground(world, session.folder, name)));

  haltCreation(session);
  const findings = [
    ...(await attempt('Stop the background processes', budgets.processes, (world) =>
      stop(
        world,
        backgroundNames(session.folder).filter((name) => name !== creationProcess && !(saved && name === recorderName)),
      ),
    )),
    ...(await attempt(
      session.ownership === 'made' ? 'Delete the cluster' : 'Clean up',
      budgets.cluster,
      async (world) => {
        try {
          if (session.ownership === 'borrowed') await leaveAsFound(world, session);
          await removeFromDocker(world, session, budgets.cluster - 10_000);
        } finally {
          await stop(world, [creationProcess]);
        }
      },
    )),
    ...(await attempt('Remove the context', budgets.kubeconfig, (world) => removeContext(world, session))),
  ];
  if (saved) {
    await saved();
    findings.push(...(await attempt('Stop the recorder', budgets.processes, (world) => stop(world, [recorderName]))));
  }
  if (findings.length === 0) findings.push(...(await forget(session).then(() => [], failure('Remove the session'))));
  return session.ignoreFailedClean ? findings.map((finding) => ({ ...finding, outcome: 'warn' })) : findings;
}

async function forget(session: Session): Promise<void> {
  removeSession(session);
  // Without it, the post step only looks again and warns.
  if (session.endNotice) await writeFile(session.endNotice, '').catch(() => undefined);
}

async function leaveAsFound(world: World, session: Session): Promise<void> {
  const mayHaveProbes = session.state === 'reachable';
  const { installedRegistry, addressBlocks } = session;
  if (!installedRegistry && !addressBlocks && !mayHaveProbes) return;
  const running = (await clusterContainers(world, session.clusterName)).filter(({ running }) => running);
  if (running.length === 0) return;
  await restoreKubeconfig(world, session);
  if (mayHaveProbes) await removeProbePods(sessionTarget(session).api, world.signal, session.id);
  const nodes = nodesAmong(running).map(({ name }) => name);
  if (addressBlocks) await withdrawAddresses(world, sessionTarget(session).api, nodes, addressBlocks);
  await removeRegistry(world, session);
}

/** Only where it is damaged: kind gives that of whichever cluster has the name now. It writes the key last. */
async function restoreKubeconfig(world: World, session: Session): Promise<void> {
  const file = sessionKubeconfig(session);
  if (existsSync(file) && /client-key-data: \S+\n$/.test(readFileSync(file, 'utf8'))) return;
  mkdirSync(session.folder, { recursive: true, mode: 0o700 });
  writePrivate(file, await kind(world, session, ['get', 'kubeconfig']));
}
