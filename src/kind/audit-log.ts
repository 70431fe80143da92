import { mebibyte } from '../base/user-file.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';

/** How far a node's audit log has been read. */
export interface Position {
  /** The last rotated file that has been read to its end. */
  after: string;
  /** Of the file that follows it. A rotation renames a file, and keeps this. */
  inode?: string;
  offset: number;
}

export const startOfLog: Position = { after: '', offset: 0 };

export interface Portion {
  lines: string[];
  next: Position;
  hasMore: boolean;
  /** The file that was being read has been rotated away. */
  isAfterLoss: boolean;
}

// The API server renames a full audit.log to audit-TIME.log. The open file is the right one only if no such file has
// appeared by the time that it is open, so it is opened first.
const script = `
  export LC_ALL=C
  name=
  if cd "$1" 2>/dev/null; then
    [[ -e audit.log ]] && exec 3<audit.log && name=audit.log
    for rotated in audit-*.log; do
      [[ -e $rotated && $rotated > $2 ]] && exec 3<"$rotated" && name=$rotated && break
    done
  fi
  [[ $name ]] || { echo absent; exit; }
  read -r inode size < <(stat --dereference --format='%i %s' /dev/fd/3)
  offset=$4
  [[ $inode == "$3" && $offset -le $size ]] || offset=0
  echo "$name $inode $offset $size"
  dd iflag=skip_bytes,count_bytes skip="$offset" count="$5" bs=64K status=none <&3`;

export const portionCommand = (folder: string, { after, inode = '', offset }: Position, limit: number): string[] =>
  shell(script, folder, after, inode, String(offset), String(limit));

/** Takes what `portionCommand` printed. Undefined where there is no log. */
export function portionOf(output: string, from: Position, limit: number): Portion | undefined {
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

const portionLimit = 2 * mebibyte;

/** The next whole lines. No process stays on the node in between, so a node may be paused or deleted at any time. */
export async function readAuditLog(world: World, node: string, folder: string, from: Position): Promise<Portion> {
  const output = await onNode(world, node, portionCommand(folder, from, portionLimit), { within: 10_000 });
  const portion = portionOf(output, from, portionLimit);
  if (!portion) throw new Error(`the API server of ${node} was started without it`);
  return portion;
}
