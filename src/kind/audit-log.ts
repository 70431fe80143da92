import { unlessAborted } from '../base/poll.ts';
import { formatDuration } from '../base/time.ts';
import { mebibyte } from '../base/user-file.ts';
import type { Environment } from '../base/world.ts';
import { shell } from '../docker/docker.ts';
import { openNodeScript, type NodeScript } from '../docker/node-script.ts';

/** How far a node's audit log has been read. */
interface Position {
  /** The last rotated file that has been read to its end. */
  after: string;
  /** Of the file that follows it. A rotation renames a file, and keeps this. */
  inode?: string;
  offset: number;
}

interface Portion {
  lines: string[];
  next: Position;
  hasMore: boolean;
  /** The file that was being read has been rotated away. */
  isAfterLoss: boolean;
}

// The API server renames a full audit.log to audit-TIME.log. The open file is the right one only if no such file has
// appeared by the time that it is open, so it is opened first.
const script = String.raw`
  export LC_ALL=C
  portion() (
    name=
    if cd "$1" 2>/dev/null; then
      [[ -e audit.log ]] && exec 3<audit.log && name=audit.log
      for rotated in audit-*.log; do
        [[ -e $rotated && $rotated > $after ]] && exec 3<"$rotated" && name=$rotated && break
      done
    fi
    [[ $name ]] || exit 0
    read -r inode size < <(stat --dereference --format='%i %s' /dev/fd/3)
    [[ $inode == "$known" && $offset -le $size ]] || offset=0
    echo "$name $inode $offset $size"
    dd iflag=skip_bytes,count_bytes skip="$offset" count="$2" bs=64K status=none <&3 | tr '\0' ' '
  )
  while IFS=/ read -r -t 900 after known offset; do
    printf 'portion\0\0'
    portion "$@"
    printf '\0done\0\0\0'
  done`;

/** Takes what the script printed. Undefined where there is no log. */
function portionOf(output: string, from: Position, limit: number): Portion | undefined {
  const [header = '', name = '', inode, ...numbers] = /^(\S+) (\d+) (\d+) (\d+)\n/.exec(output) ?? [];
  if (!header) return undefined;
  const [start = 0, size = 0] = numbers.map(Number);
  const whole = output.slice(header.length, output.lastIndexOf('\n') + 1);
  const isCut = size - start > limit;
  const isRotated = name !== 'audit.log';
  // A line that is longer than the limit is passed over.
  const offset = start + (isCut && !whole ? limit : Buffer.byteLength(whole));
  return {
    lines: whole.split('\n').slice(0, -1),
    next: isRotated && !isCut ? { after: name, offset: 0 } : { after: from.after, inode, offset },
    hasMore: isCut || isRotated,
    isAfterLoss: from.offset !== start,
  };
}

const deadline = 10_000;

/** Gives a function that reads the next whole lines, one call at a time. After a failure it goes on where it was. */
export function openAuditLog(env: Environment, node: string, folder: string, limit = 2 * mebibyte) {
  let position: Position = { after: '', offset: 0 };
  let reader: NodeScript | undefined;
  let output: Buffer | undefined;
  return async (signal: AbortSignal): Promise<Portion> => {
    const { after, inode = '', offset } = position;
    const late = () => new Error(`the node ${node} gave no answer in ${formatDuration(deadline)}`);
    reader ??= openNodeScript(env, node, shell(script, folder, String(limit)), (_, __, bytes) => (output = bytes));
    try {
      const answering = reader.round(`${after}/${inode}/${offset}`);
      await unlessAborted(unlessAborted(answering, AbortSignal.timeout(deadline), late), signal);
    } catch (error) {
      reader.close();
      reader = undefined;
      throw error;
    }
    const portion = portionOf(String(output), position, limit);
    if (!portion) throw new Error(`the API server of ${node} was started without it`);
    position = portion.next;
    return portion;
  };
}
