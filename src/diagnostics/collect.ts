import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { readJson } from '../base/files.ts';
import { formatDuration } from '../base/time.ts';
import { withDeadline, type World } from '../base/world.ts';
import { filterFor, type CredentialFilter } from '../credentials/filter.ts';
import { listPods } from '../kube/pods.ts';
import { secretEnvOfPod } from '../kube/secrets.ts';
import type { Target } from '../kube/target.ts';
import { ClusterFilter, patienceForDiagnostics } from '../recording/cluster-filter.ts';
import { journalPath } from '../recording/journal.ts';
import { wasClusterDeleted } from '../recording/cluster-deletion.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';
import { Bundle, type Filter } from './bundle.ts';
import { addCauseFiles } from './cause-files.ts';
import { collectDescription, describedKinds } from './descriptions.ts';
import { collectEvents } from './events.ts';
import type { Found } from './find-causes.ts';
import { collectKindLogs, isClustersOwn } from './kind-logs.ts';
import { collectPodLogs } from './pod-logs.ts';
import { addObjects, addRecordedLogs } from './recorded-files.ts';

export interface DiagnosticsRequest {
  folder: string;
  within: number;
  session?: Session;
  /** Absent if the cluster never answered. */
  target?: Target;
  /** The causes, as far as they could be looked for. */
  found?: Partial<Found>;
}

export interface Diagnostics {
  folder: string;
  /** Relative to the folder. */
  files: string[];
  /** Each part that is missing or incomplete, with the reason. */
  missing: string[];
}

/** Collects all parts side by side. One that fails or runs out of time is named, and costs no other. */
export async function collectDiagnostics(world: World, request: DiagnosticsRequest): Promise<Diagnostics> {
  const { folder, session, found = {} } = request;
  const { part, timeLeft, missing } = budgeted(world, request.within);
  const deleted = session && hasApiAnswered(session) && (await wasClusterDeleted(world, session));
  const target = deleted ? undefined : request.target;

  // What must be removed is read first. Without it, the logs of the job's pods stay out.
  const own = filterFor(world.env);
  const patience = Math.min(patienceForDiagnostics(world.signal), Math.max(3000, timeLeft() / 4));
  const filter = new ClusterFilter(own, { session, api: target?.api, patience });
  const [{ incomplete }, pods] = await Promise.all([
    filter.apply([], target ? timeLeft() / 4 : 0),
    target && part('pod logs', ({ signal }) => listPods(target.api, {}, signal), timeLeft() / 4),
  ]);
  own.hideAll((pods ?? []).flatMap(secretEnvOfPod));
  if (target && incomplete) missing.push(`the logs of the job's pods, which cannot be filtered: ${incomplete}`);
  const withWorkloads = !incomplete && pods !== undefined;
  const bundle = new Bundle(folder, bundleFilter(filter, own, incomplete));
  if (deleted) bundle.notes.push('all of the cluster: the job has deleted it');

  const title = session?.clusterName ?? target?.context ?? '';
  const parts: Promise<unknown>[] = [part('the causes and the report', () => addCauseFiles(found, title, bundle))];
  const { recording } = found;
  if (session)
    parts.push(part('the journal and the results', () => copySessionFiles(session, bundle, recording?.flaw)));
  if (recording) {
    parts.push(part('the objects', () => addObjects(recording, bundle)));
    addRecordedLogs(recording, bundle, !withWorkloads);
  }
  if (session?.tools && !deleted) {
    const { clusterName, tools } = session;
    // The rest of the time is for filtering what kind has written.
    const within = Math.ceil(timeLeft() * 0.7) + 1;
    const kindExport = { kind: tools.kind, clusterName, withWorkloads, within };
    parts.push(part("kind's logs", (world) => collectKindLogs(world, kindExport, bundle)));
  }
  if (target) {
    const logged =
      pods?.filter(({ metadata }) => withWorkloads || isClustersOwn(metadata.namespace, metadata.name)) ?? [];
    parts.push(
      part('events', ({ signal }) => collectEvents(target.api, bundle, signal)),
      part('pod logs', ({ signal }) => collectPodLogs(target.api, logged, bundle, signal)),
      ...Object.entries(describedKinds).map((kinds) =>
        part(`descriptions of ${kinds[0]}`, (world) => collectDescription(world, target, kinds, bundle, withWorkloads)),
      ),
    );
  }
  await Promise.all(parts);
  await part('filtering', () => bundle.written(), Math.max(timeLeft(), lastFiles));
  await bundle.close(missing);
  return { folder, files: bundle.files, missing };
}

/** What has been read still gets this long to be filtered, when another part has used up the time. */
const lastFiles = 1000;

/** Where values were missing from the start, the parts are chosen to suit. Where they go missing later, files stay out. */
function bundleFilter(filter: ClusterFilter, own: CredentialFilter, incomplete: string | undefined): Filter {
  let current = filter;
  return async (data, filtering) => {
    const filtered = await current.apply(data, 0, filtering);
    if (!incomplete) return filtered;
    // A recorder that does not answer is not waited for with every file.
    if (filtered.incomplete) current = new ClusterFilter(own, {});
    return { data: filtered.data };
  };
}

/** Parts that share one deadline. Where one fails, it gives nothing and is noted. */
function budgeted(world: World, within: number) {
  const end = performance.now() + within;
  const timeLeft = () => Math.max(0, end - performance.now());
  const missing: string[] = [];
  async function part<T>(name: string, work: (world: World) => Promise<T>, time = timeLeft()): Promise<T | undefined> {
    let signal = world.signal;
    try {
      return await withDeadline(world, time, (bounded) => {
        signal = bounded.signal;
        return work(bounded);
      });
    } catch (error) {
      const isLate = signal.aborted && !world.signal.aborted;
      missing.push(`${name}: ${isLate ? `time ran out after ${formatDuration(time)}` : messageOf(error)}`);
      return undefined;
    }
  }
  return { part, timeLeft, missing };
}

// By name, since the folder also holds a kubeconfig.
async function copySessionFiles({ folder }: Session, bundle: Bundle, flaw?: string): Promise<void> {
  const journal = basename(journalPath(folder));
  const names = readdirSync(folder).filter((name) => /^(?:journal|results)\.\w+$|^report\.json$|\.log$/.test(name));
  // The journal may be large, so it comes last.
  for (const name of names.filter((each) => each !== journal)) {
    if (name.endsWith('.json')) await copyJson(name, join(folder, name), bundle);
    else await bundle.copy([name], join(folder, name));
  }
  if (names.includes(journal)) await bundle.copyJournal(journal, journalPath(folder), flaw);
}

async function copyJson(name: string, source: string, bundle: Bundle): Promise<void> {
  const results = await Promise.try(readJson, source).catch(() => undefined);
  if (results === undefined) return bundle.copy([name], source);
  return bundle.addRendered([name], results, (data) => `${JSON.stringify(data, undefined, 2)}\n`);
}
