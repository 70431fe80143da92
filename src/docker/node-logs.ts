import { spawn } from 'node:child_process';
import { lastLines } from '../base/text.ts';
import type { Environment } from '../base/world.ts';
import { shell } from './docker.ts';

/** Of what one file has gained since the last round, so many bytes are read from the start and from the end. */
const limits = { head: 64 * 1024, tail: 1024 * 1024 };

// One round for each line of input, so it ends when its reader does. It starts no program unless a log floods.
// A file stays open, so its end can still be read after the kubelet has rotated it or deleted it with its pod.
// Each message is three fields that end in NUL, which `read` leaves out of what it reads.
const script = String.raw`
  export LC_ALL=C
  shopt -s nullglob extglob
  declare -A open
  cd /var/log/pods
  again=
  while [[ $again ]] || read -r -t 900 passed; do
    again=
    for file in */*/+([0-9]).log; do
      [[ -v open[$file] || $file == @($passed)_* ]] && continue
      { exec {fd}<"$file"; } 2>/dev/null || continue
      open[$file]=$fd
      printf 'opened\0%s\0\0' "$file"
    done
    for file in "${'$'}{!open[@]}"; do
      fd=${'$'}{open[$file]}
      [[ $file -ef /dev/fd/$fd ]] && over= || over=1
      if read -r -N "$1" -u "$fd" text; then
        printf 'text\0%s\0%s\0tail\0%s\0' "$file" "$text" "$file"
        tail -c "$2" <&"$fd" | tr '\0' ' '
        printf '\0'
      elif [[ $text ]]; then
        printf 'text\0%s\0%s\0' "$file" "$text"
      fi
      [[ $over ]] || continue
      exec {fd}<&-
      unset 'open[$file]'
      [[ -e $file ]] && again=1
      printf 'closed\0%s\0\0' "$file"
    done
    [[ $again ]] || printf 'done\0\0\0'
  done`;

/** `/var/log/pods/NAMESPACE_POD_UID/CONTAINER/RUN.log` */
export interface LogFile {
  /** `namespace/name` */
  pod: string;
  /** For a static pod, not the one that the API shows. */
  uid: string;
  container: string;
  run: number;
}

export interface LogFileListener {
  /** What follows is read from the file's start. */
  opened(file: LogFile): void;
  grew(file: LogFile, bytes: Buffer, isAfterSkip: boolean): void;
  /** It was rotated or deleted. */
  closed(file: LogFile): void;
}

export interface NodeLogs {
  /** Reports what is new, except of these pods. One at a time; once it has thrown, it always does. */
  read(passedOver: string[]): Promise<void>;
  close(): void;
}

/** Reads the logs of a node's containers through one `docker exec`, with no help from the kubelet and no inotify. */
export function openNodeLogs(env: Environment, node: string, listener: LogFileListener): NodeLogs {
  const command = shell(script, String(limits.head), String(limits.tail));
  const child = spawn('docker', ['exec', '--interactive', node, ...command], { env });
  let round: PromiseWithResolvers<void> | undefined;
  let failure: Error | undefined;
  let complaint = '';
  function close(error: unknown = new Error('the reading was stopped')): void {
    failure ??= error as Error;
    round?.reject(failure);
    // The end of its input is what ends the script: Docker passes no signal on.
    child.stdin.destroy();
    child.stdout.destroy();
    child.stderr.destroy();
    child.kill('SIGKILL');
  }
  const receive = messageReader((kind, path, bytes) => {
    const file = fileAt(path);
    if (kind === 'done') round?.resolve();
    else if (file && (kind === 'opened' || kind === 'closed')) listener[kind](file);
    else if (file) listener.grew(file, bytes, kind === 'tail' && bytes.length >= limits.tail);
  });
  child.on('error', close);
  child.on('close', () => close(new Error(lastLines(complaint.trim(), 1) || 'docker exec ended')));
  child.stdin.on('error', () => undefined);
  child.stderr.on('data', (bytes: Buffer) => (complaint = (complaint + bytes.toString()).slice(-500)));
  child.stdout.on('data', (bytes: Buffer) => {
    try {
      receive(bytes);
    } catch (error) {
      close(error);
    }
  });
  return {
    read(passedOver) {
      if (failure) return Promise.reject(failure);
      round = Promise.withResolvers();
      child.stdin.write(`${passedOver.map((pod) => pod.replace('/', '_')).join('|')}\n`);
      return round.promise;
    },
    close: () => close(),
  };
}

function fileAt(path: string): LogFile | undefined {
  const [, namespace, name = '', uid = '', container = '', run] =
    /^([^_/]+)_([^_/]+)_([^_/]+)\/([^/]+)\/(\d+)\.log$/.exec(path) ?? [];
  return namespace === undefined ? undefined : { pod: `${namespace}/${name}`, uid, container, run: Number(run) };
}

function messageReader(receive: (kind: string, path: string, bytes: Buffer) => void): (chunk: Buffer) => void {
  let fields: Buffer[] = [];
  let pieces: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(0, start)) >= 0; start = end + 1) {
      fields.push(Buffer.concat([...pieces, chunk.subarray(start, end)]));
      pieces = [];
      const [kind, path, bytes] = fields;
      if (!kind || !path || !bytes) continue;
      fields = [];
      receive(kind.toString(), path.toString(), bytes);
    }
    pieces.push(chunk.subarray(start));
  };
}
