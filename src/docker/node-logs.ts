import type { Environment } from '../base/world.ts';
import { shell } from './docker.ts';
import { openNodeScript } from './node-script.ts';

/** Of what one file has gained since the last round, so many bytes are read from the start and from the end. */
const limits = { head: 64 * 1024, tail: 1024 * 1024 };

// It starts no program unless a log floods.
// A file stays open, so its end can still be read after the kubelet has rotated it or deleted it with its pod.
// `read` leaves out any NUL, which would end a message's field.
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
  const reader = openNodeScript(env, node, command, (kind, path, bytes) => {
    const file = fileAt(path);
    if (file && (kind === 'opened' || kind === 'closed')) listener[kind](file);
    else if (file) listener.grew(file, bytes, kind === 'tail' && bytes.length >= limits.tail);
  });
  return {
    read: (passedOver) => reader.round(passedOver.map((pod) => pod.replace('/', '_')).join('|')),
    close: reader.close,
  };
}

function fileAt(path: string): LogFile | undefined {
  const [, namespace, name = '', uid = '', container = '', run] =
    /^([^_/]+)_([^_/]+)_([^_/]+)\/([^/]+)\/(\d+)\.log$/.exec(path) ?? [];
  return namespace === undefined ? undefined : { pod: `${namespace}/${name}`, uid, container, run: Number(run) };
}
