import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { V1Pod } from '@kubernetes/client-node';
import { formatDuration } from '../base/duration.ts';
import { messageOf } from '../base/errors.ts';
import type { Session } from '../base/session.ts';
import { withDeadline, type World } from '../base/world.ts';
import type { Raw } from '../cluster/objects.ts';
import type { Target } from '../cluster/target.ts';
import { Bundle } from './bundle.ts';
import { collectDescription, describedKinds } from './descriptions.ts';
import { collectEvents } from './events.ts';
import { collectKindLogs } from './kind-logs.ts';
import { readSecretValues, secretEnv, secretEnvOfPod } from './known-secrets.ts';
import { collectPodLogs } from './pod-logs.ts';
import { createRedactor } from './redaction.ts';

export interface DiagnosticsRequest {
  folder: string;
  within: number;
  session?: Session;
  /** Absent if the cluster never answered, or is gone. */
  target?: Target;
  /** Whether there are nodes for kind to read, which needs no API server. */
  hasNodes: boolean;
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
  const { folder, within, session, target, hasNodes } = request;
  const end = performance.now() + within;
  const missing: string[] = [];
  const part = async <T>(name: string, work: (world: World) => Promise<T>, share = 1): Promise<T | undefined> => {
    const time = (end - performance.now()) * share;
    const late = AbortSignal.timeout(Math.max(0, Math.floor(time) - 1));
    return withDeadline(world, time, work).catch((error: unknown) => {
      missing.push(`${name}: ${late.aborted ? `no time left after ${formatDuration(time)}` : messageOf(error)}`);
      return undefined;
    });
  };

  // What must be removed is read first. Without it, the logs of the job's pods stay out.
  const [secrets, pods] = target
    ? await Promise.all([
        part(
          "the job's pod logs, since Secrets are unreadable",
          ({ signal }) => readSecretValues(target.api, signal),
          0.25,
        ),
        part('pod logs', ({ signal }) => listPods(target, signal), 0.25),
      ])
    : [];
  const known = [secretEnv(world.env), secrets ?? [], (pods ?? []).flatMap(secretEnvOfPod)].flat();
  const bundle = new Bundle(folder, createRedactor(known));
  const withWorkloads = Boolean(secrets && pods);

  const parts: Promise<unknown>[] = [];
  if (session) parts.push(part('the journal and the results', () => copySessionFiles(session, bundle)));
  if (session?.tools && hasNodes) {
    const { clusterName, tools } = session;
    const kindExport = {
      kind: tools.kind,
      clusterName,
      withWorkloads,
      within: Math.ceil((end - performance.now()) * 0.7),
    };
    parts.push(part("kind's logs", (world) => collectKindLogs(world, kindExport, bundle)));
  }
  if (target) {
    parts.push(part('events', ({ signal }) => collectEvents(target.api, bundle, signal)));
    for (const kinds of Object.entries(describedKinds)) {
      parts.push(part(`descriptions of ${kinds[0]}`, (world) => collectDescription(world, target, kinds, bundle)));
    }
    const logged = pods?.filter(({ metadata }) => withWorkloads || metadata.namespace === 'kube-system') ?? [];
    parts.push(part('pod logs', ({ signal }) => collectPodLogs(target.api, logged, bundle, signal)));
  }
  await Promise.all(parts);
  bundle.close(missing);
  return { folder, files: bundle.files, missing };
}

async function listPods({ api }: Target, signal: AbortSignal): Promise<Raw<V1Pod>[]> {
  return (await api.list<Raw<V1Pod>>('/api/v1/pods', { signal, within: 10_000 })).items;
}

// By name, since the folder also holds a kubeconfig.
async function copySessionFiles({ folder }: Session, bundle: Bundle): Promise<void> {
  const names = readdirSync(folder).filter((name) => /^(?:journal|results)\.\w+$|\.log$/.test(name));
  for (const name of names) await bundle.copy([name], join(folder, name));
}
