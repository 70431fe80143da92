// Recordings of ordinary objects, logs and requests. A time is in seconds from the start.
import { explain, type Question } from '../../src/causes/explain.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { sourceOfKind, type SourceEntry } from '../../src/recording/entry.ts';
import { discoveryName, type Recording } from '../../src/recording/recording.ts';
import { requestsOfTheJob } from '../../src/recording/sources/requests.ts';
import { auditLine, start, type Sent } from './audit-lines.ts';

export { start };

export const at = (second: number): number => start + second * 1000;

export const time = (second: number): string => new Date(at(second)).toISOString();

export interface Parts {
  metadata?: object;
  [field: string]: unknown;
}

export type Made = KubeObject & { apiVersion: string; kind: string; metadata: { uid: string } };

/** `type` is such as `Pod` or `Deployment.apps`, and `path` is `[namespace/]name`. Unless it is given a uid, it has one of both. */
export function object(type: string, path: string, { metadata, ...fields }: Parts = {}): Made {
  const [kind = '', ...group] = type.split('.');
  const [name = '', namespace] = path.split('/').reverse();
  const apiVersion = group.length > 0 ? `${group.join('.')}/v1` : 'v1';
  return { apiVersion, kind, metadata: { uid: `${type} ${path}`, namespace, name, ...metadata }, ...fields };
}

/** A later version of it. */
export const changed = (made: Made, { metadata, ...fields }: Parts): Made => ({
  ...made,
  ...fields,
  metadata: { ...made.metadata, ...metadata },
});

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: Made) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

/** States of a container. */
export const running = (since = 0, ready = true) => ({ ready, state: { running: { startedAt: time(since) } } });
export const waiting = (reason: string, message?: string) => ({ state: { waiting: { reason, message } } });
export const ended = (exitCode: number, reason = 'Error') => ({
  terminated: { exitCode, reason, startedAt: time(0), finishedAt: time(1) },
});
export const backingOff = { ...waiting('CrashLoopBackOff'), restartCount: 1, lastState: ended(3) };

/** On a node, with one container in that state. */
export function pod(path: string, container: object = running(), metadata: object = {}, phase = 'Running'): Made {
  const status = { name: 'main', image: 'web:1', ready: false, restartCount: 0, ...container };
  const restartPolicy = phase === 'Failed' || phase === 'Succeeded' ? 'Never' : 'Always';
  const conditions = [{ type: 'Ready', status: status.ready ? 'True' : 'False', reason: 'ContainersNotReady' }];
  return object('Pod', path, {
    metadata,
    spec: { nodeName: 'worker', restartPolicy, containers: [{ name: 'main', image: 'web:1' }] },
    status: { phase, conditions, containerStatuses: [status] },
  });
}

/** The record of a release's first revision. */
export function helmRecord(path: string, status: string): Made {
  const [namespace = '', name = ''] = path.split('/');
  const labels = { owner: 'helm', name, status, version: '1' };
  return object('Secret', `${namespace}/sh.helm.release.v1.${name}.v1`, { metadata: { labels } });
}

function sourceOf({ apiVersion, kind, metadata }: Made): string {
  const plural = `${kind.toLowerCase().replace(/s$/, 'se')}s`;
  const resource = [plural, ...apiVersion.split('/').slice(0, -1)].join('.');
  return sourceOfKind(metadata.labels?.owner === 'helm' ? 'helm-records' : resource);
}

export const seen = (second: number, data: Made, writer?: string): SourceEntry => ({
  ...{ at: at(second), source: sourceOf(data), type: 'seen' },
  ...{ key: data.metadata.uid, data, writer },
});

export const gone = (second: number, made: Made): SourceEntry => ({
  ...{ at: at(second), source: sourceOf(made) },
  ...{ type: 'gone', key: made.metadata.uid },
});

export const logged = (second: number, { metadata: { uid } }: Made, line: string): SourceEntry => ({
  ...{ at: at(second), source: 'logs', type: 'added', key: `${uid}/main/0` },
  data: { uid, container: 'main', run: 0, lines: [line], times: [at(second)] },
});

/** Each is read from the audit log by itself. */
export const requested = (...sent: Sent[]): SourceEntry[] =>
  sent.flatMap((each) =>
    requestsOfTheJob([auditLine(each)], start).map((data): SourceEntry => ({
      ...{ at: at(each.at ?? 0), source: 'requests' },
      ...{ type: 'added', key: data.by.user, data },
    })),
  );

/** A recording of that many seconds, in which every source could be read. */
export function recordingOf(seconds: number, ...entries: (SourceEntry | SourceEntry[])[]): Recording {
  const readable = [discoveryName, 'logs', 'requests'].map((source): SourceEntry => {
    return { at: start, source, type: 'readable' };
  });
  const all = [...readable, ...entries.flat()].sort((a, b) => a.at - b.at);
  return { startedAt: start, endedAt: at(seconds), entries: Map.groupBy(all, ({ source }) => source) };
}

export const causesIn = (recording: Recording, question?: Question) => explain(recording, question).explanation.causes;

/** What is headed "Cause", as `subject: message`. */
export const blamedIn = (recording: Recording, question?: Question): string[] =>
  causesIn(recording, question).flatMap(({ isBlamed, subject, message }) => (isBlamed ? `${subject}: ${message}` : []));
