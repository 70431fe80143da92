import { mebibyte } from '../../../base/user-file.ts';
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

/** In characters of lines that wait to be noted, as they do while the Secrets cannot be read. */
const heldLimit = 1.5 * mebibyte;

/** One run of one container, while more of its log may come. */
export class Run {
  readonly uid: string;
  readonly container: string;
  readonly number: number;
  /** `namespace/name` */
  readonly pod: string;
  /** Of the lines that it holds, in characters. */
  size = 0;
  /** The time of its latest line. */
  readUntil = 0;
  /** Whether its log was found, even an empty one. */
  wasFound = false;
  isFileOpen = false;
  unread: string | undefined;
  /** The status of its pod has shown it to be over. */
  hasEnded = false;
  /** Its log was asked for after it had ended. */
  isReadOut = false;
  #passOverUntil = 0;
  #lines: string[] = [];
  #times: number[] = [];
  #notedUnread: string | undefined;

  constructor(uid: string, pod: string, container: string, number: number) {
    this.uid = uid;
    this.pod = pod;
    this.container = container;
    this.number = number;
  }

  get key(): string {
    return keyOf(this.uid, this.container, this.number);
  }

  /** The lines that follow may begin with some that were read before. */
  resume(): void {
    this.wasFound = true;
    this.#passOverUntil = this.readUntil;
  }

  add(at: number, line: string): void {
    if (at <= this.#passOverUntil) return;
    this.readUntil = Math.max(this.readUntil, at);
    // The mark lets the filter find the start of a value at the cut.
    this.#lines.push(Buffer.byteLength(line) < lineLimit - 3 ? line : `${line.slice(0, -1)}…`);
    this.#times.push(Math.floor(at));
    this.size += line.length;
    if (this.size <= heldLimit) return;
    this.skipped();
    const half = this.#lines.length >> 1;
    this.#times.splice(0, half);
    for (const dropped of this.#lines.splice(0, half)) this.size -= dropped.length;
  }

  skipped(): void {
    this.unread = 'it logged faster than it is read, so some lines were passed over';
  }

  get hasNews(): boolean {
    return this.#lines.length > 0 || this.#whyUnread !== this.#notedUnread;
  }

  take(): LogPiece {
    const { uid, container, number: run } = this;
    const piece = { uid, container, run, lines: this.#lines, times: this.#times, unread: this.#whyUnread };
    [this.#lines, this.#times, this.size, this.#notedUnread] = [[], [], 0, piece.unread];
    return piece;
  }

  get #whyUnread(): string | undefined {
    return this.unread ?? (this.isReadOut && !this.wasFound ? 'its log was gone before it could be read' : undefined);
  }
}

const keyOf = (uid: string, container: string, number: number): string => `${uid}/${container}/${number}`;

/** The control plane says much, and all of it is routine as long as it runs. */
export const controlPlanePods = (node: string): string[] =>
  ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) => `kube-system/${name}-${node}`);

/** The runs that the pods' statuses and the nodes' files have shown. */
export class Runs {
  readonly #pods = new Map<string, { name: string; node?: string; containers: ContainerState[] }>();
  readonly #runs = new Map<string, { run: Run; node: string }>();

  /** Gives the pod's node if a run has begun or ended there, so that its log should be read now. */
  notice(entry: SourceEntry<Pod>): string | undefined {
    if (entry.type === 'gone') {
      const node = this.#pods.get(entry.key)?.node;
      this.#pods.delete(entry.key);
      for (const { run } of this.#runs.values()) if (run.uid === entry.key) run.hasEnded = true;
      return node;
    }
    if (entry.type !== 'seen') return undefined;
    const { key: uid, data: pod } = entry;
    const statuses = [...containerStatuses(pod), ...(pod.status?.ephemeralContainerStatuses ?? [])];
    const [name, node, containers] = [qualifiedName(pod), pod.spec?.nodeName, statuses.map(containerState)];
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
        const run = this.#run(node, uid, name, container, number);
        const ends = !run.hasEnded && (number < restarts || !runningSince);
        run.hasEnded ||= ends;
        hasChanged ||= isNew || ends;
      }
    }
    return hasChanged ? node : undefined;
  }

  /** A file may be there before the watch has shown its pod. */
  ofFile(node: string, file: { pod: string; uid: string; container: string; run: number }): Run {
    // A static pod's folder has the hash of its manifest, where others have their uid.
    const mirror = file.uid.includes('-') ? undefined : this.#pods.entries().find(([, { name }]) => name === file.pod);
    return this.#run(node, mirror?.[0] ?? file.uid, file.pod, file.container, file.run);
  }

  /** The file may only have been rotated. But no status will tell the end of a run that the pod has left behind. */
  fileClosed(run: Run): void {
    run.isFileOpen = false;
    run.hasEnded ||= run.number < (this.containerOf(run)?.restarts ?? Infinity);
  }

  on(isWanted: (node: string) => boolean): Run[] {
    return [...this.#runs.values()].flatMap(({ run, node }) => (isWanted(node) ? run : []));
  }

  /** Undefined once the pod is gone. */
  containerOf({ uid, container }: Run): ContainerState | undefined {
    return this.#pods.get(uid)?.containers.find(({ name }) => name === container);
  }

  /** Those of the control plane's pods of which no run has ended. */
  passedOver(node: string): string[] {
    const read = new Set(this.on((other) => other === node).map(({ pod }) => pod));
    return controlPlanePods(node).filter((pod) => !read.has(pod));
  }

  /** No status and no file will speak of it again. */
  isPast(run: Run): boolean {
    return !run.isFileOpen && run.number < (this.containerOf(run)?.restarts ?? Infinity) - 1;
  }

  forget(run: Run): void {
    this.#runs.delete(run.key);
  }

  #run(node: string, uid: string, pod: string, container: string, number: number): Run {
    const key = keyOf(uid, container, number);
    const known = this.#runs.get(key) ?? { run: new Run(uid, pod, container, number), node };
    this.#runs.set(key, known);
    return known.run;
  }
}
