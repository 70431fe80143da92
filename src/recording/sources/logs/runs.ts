import { mebibyte } from '../../../base/user-file.ts';
import type { LogFile } from '../../../docker/node-logs.ts';
import { containerState, type ContainerState } from '../../../kube/pod-health.ts';
import { qualifiedName } from '../../../kube/objects.ts';
import { containerStatuses, type Pod } from '../../../kube/pods.ts';
import type { SourceEntry } from '../../entry.ts';
import { lineLimit } from './cri-log.ts';

/** More of what one run of one container has logged. Its key in the journal is `POD-UID/CONTAINER/RUN`. */
export interface LogPiece {
  /** The pod's. */
  uid: string;
  container: string;
  /** The restart count that it ran with. */
  run: number;
  lines: string[];
  /** Of each line, in milliseconds since the epoch. */
  times: number[];
  /** Why some or all of its log was not read. */
  unread?: string;
}

/** A way to the logs of some nodes. */
export interface Feed {
  covers: (node: string) => boolean;
  /** Adds what is new to the runs of those nodes. One at a time. Throws if some of it could not be read. */
  read: (signal: AbortSignal, isAsked: boolean) => Promise<void>;
  /** Lets go of what it holds. It may be read again. */
  close?: () => void;
}

/** One run of one container, while more of its log may come. Its lines wait to be noted. */
export interface Run extends LogPiece {
  key: string;
  node: string;
  /** `namespace/name` */
  pod: string;
  /** Of its lines, in characters. */
  size: number;
  /** The time of its latest line. */
  readUntil: number;
  /** The same when its log was last opened, which may bring lines again. Absent until its log has been found. */
  resumedAt?: number;
  isFileOpen?: boolean;
  /** The status of its pod has shown it to be over. */
  hasEnded?: boolean;
  /** Its log was asked for after it had ended. */
  isReadOut?: boolean;
  notedUnread?: string;
}

/** In characters. Lines wait while the Secrets cannot be read. */
const heldLimit = 1.5 * mebibyte;

export const passedOver = 'it logged faster than it is read, so some lines were passed over';

export function addLine(run: Run, at: number, line: string): void {
  if (at <= (run.resumedAt ?? 0)) return;
  run.readUntil = Math.max(run.readUntil, at);
  // The mark lets the filter find the start of a value at the cut.
  run.lines.push(Buffer.byteLength(line) < lineLimit - 3 ? line : `${line.slice(0, -1)}…`);
  run.times.push(Math.floor(at));
  if ((run.size += line.length) <= heldLimit) return;
  run.unread = passedOver;
  const half = run.times.splice(0, run.lines.length >> 1).length;
  for (const dropped of run.lines.splice(0, half)) run.size -= dropped.length;
}

const whyUnread = ({ unread, isReadOut, resumedAt }: Run): string | undefined =>
  unread ?? (isReadOut && resumedAt === undefined ? 'its log was gone before it could be read' : undefined);

export const hasNews = (run: Run): boolean => run.lines.length > 0 || whyUnread(run) !== run.notedUnread;

export function takePiece(held: Run): LogPiece {
  const { uid, container, run, lines, times } = held;
  Object.assign(held, { lines: [], times: [], size: 0, notedUnread: whyUnread(held) });
  return { uid, container, run, lines, times, unread: held.notedUnread };
}

const keyOf = (uid: string, container: string, number: number): string => `${uid}/${container}/${number}`;

/** The control plane says much, and all of it is routine as long as it runs. */
export const controlPlanePods = (node: string): string[] =>
  ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) => `kube-system/${name}-${node}`);

/** The runs that the pods' statuses and the nodes' files have shown. */
export class Runs {
  readonly #pods = new Map<string, { name: string; node?: string; containers: ContainerState[] }>();
  readonly #runs = new Map<string, Run>();

  /** Gives the pod's node if a run has begun or ended there, so that its log should be read now. */
  notice(entry: SourceEntry<Pod>): string | undefined {
    if (entry.type === 'gone') {
      const node = this.#pods.get(entry.key)?.node;
      this.#pods.delete(entry.key);
      for (const run of this.#runs.values()) if (run.uid === entry.key) run.hasEnded = true;
      return node;
    }
    if (entry.type !== 'seen') return undefined;
    const { key: uid, data: pod } = entry;
    const statuses = [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];
    const name = qualifiedName(pod);
    const node = pod.spec?.nodeName;
    const containers = statuses.map(containerState);
    this.#pods.set(uid, { name, node, containers });
    if (node === undefined || (controlPlanePods(node).includes(name) && !containers.some(({ exit }) => exit)))
      return undefined;
    let hasChanged = false;
    for (const { name: container, restarts, runningSince, exit } of containers) {
      if (!runningSince && !exit) continue;
      // The kubelet keeps the log of one earlier run, but only until this one ends.
      const earlier = keyOf(uid, container, restarts - 1);
      const hasEarlier = restarts > 0 && (runningSince !== undefined || this.#runs.has(earlier));
      for (const number of hasEarlier ? [restarts - 1, restarts] : [restarts]) {
        const isNew = !this.#runs.has(keyOf(uid, container, number));
        const run = this.#run(node, { uid, pod: name, container, run: number });
        const ends = !run.hasEnded && (number < restarts || !runningSince);
        run.hasEnded ||= ends;
        hasChanged ||= isNew || ends;
      }
    }
    return hasChanged ? node : undefined;
  }

  /** A file may be there before the watch has shown its pod. */
  ofFile(node: string, file: LogFile): Run {
    // A static pod's folder has the hash of its manifest, where others have their uid.
    const mirror = file.uid.includes('-') ? undefined : this.#pods.entries().find(([, { name }]) => name === file.pod);
    return this.#run(node, { ...file, uid: mirror?.[0] ?? file.uid });
  }

  on(isWanted: (node: string) => boolean): Run[] {
    return [...this.#runs.values()].filter(({ node }) => isWanted(node));
  }

  /** How many runs of its container have begun since. Infinity once the pod is gone. */
  runsSince({ uid, container, run }: Run): number {
    return (this.#pods.get(uid)?.containers.find(({ name }) => name === container)?.restarts ?? Infinity) - run;
  }

  /** Those of the control plane's pods of which no run has ended. */
  unwanted(node: string): string[] {
    const read = new Set(this.on((other) => other === node).map(({ pod }) => pod));
    return controlPlanePods(node).filter((pod) => !read.has(pod));
  }

  /** Then no status and no file will speak of it again. */
  forgetIfPast(run: Run): void {
    if (run.isReadOut && !run.isFileOpen && this.runsSince(run) > 1) this.#runs.delete(run.key);
  }

  #run(node: string, file: LogFile): Run {
    const key = keyOf(file.uid, file.container, file.run);
    const run = this.#runs.get(key) ?? { ...file, key, node, lines: [], times: [], size: 0, readUntil: 0 };
    this.#runs.set(key, run);
    return run;
  }
}
