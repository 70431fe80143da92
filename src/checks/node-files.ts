import { mebibyte } from '../base/user-file.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import { exactInteger } from './language/values.ts';

export const contentLimit = 4 * mebibyte;

export interface FileFacts {
  type: 'file' | 'directory' | 'other';
  uid: number;
  gid: number;
  /** Four octal digits. */
  mode: string;
  inode: number | bigint;
  size: number;
  /** Of a file within the limit. */
  content?: string;
  /** The content, if it is JSON. */
  json?: unknown;
  /** The names in a folder, sorted. */
  entries?: string[];
}

// It says "absent" itself: no exit code tells a missing file from a missing node.
const factsScript = `
if [ ! -e "$1" ] && [ ! -L "$1" ]; then echo absent; exit; fi
if [ -e "$1" ]; then follow=-L; else follow=; fi
stat $follow -c '%u %g %04a %i %s %F' "$1"
if [ -d "$1" ]; then find -H "$1" -mindepth 1 -maxdepth 1 -printf '%f\\0'
elif [ -f "$1" ] && [ "$(stat -L -c %s "$1")" -le "$2" ]; then head -c "$2" "$1"; fi`;

/** Undefined if the node says that there is no such path. Links are followed. */
export async function readNodeFile(world: World, node: string, path: string): Promise<FileFacts | undefined> {
  const output = await onNode(world, node, shell(factsScript, path, String(contentLimit)));
  if (output === 'absent\n') return undefined;
  const [line, uid, gid, mode = '', inode = '', size, kind = ''] =
    /^(\d+) (\d+) (\d+) (\d+) (\d+) (.+)\n/.exec(output) ?? [];
  if (!line) throw new Error(`${node} gave no facts about ${path}`);
  const rest = output.slice(line.length);
  const facts = { uid: Number(uid), gid: Number(gid), mode, inode: exactInteger(BigInt(inode)), size: Number(size) };
  if (kind === 'directory') return { type: kind, ...facts, entries: rest.split('\0').slice(0, -1).sort() };
  if (!kind.startsWith('regular')) return { type: 'other', ...facts };
  return { type: 'file', ...facts, ...(facts.size <= contentLimit && { content: rest, json: jsonOf(rest) }) };
}

const treeScript = `
shopt -s dotglob; IFS=
for pattern; do for path in $pattern; do
  if [ -e "$path" ] || [ -L "$path" ]; then find -H "$path" -print0; fi
done; done
echo listed`;

/** Each of the paths that exists, and everything under it. A `*` stands for any part of one name. */
export async function listNodePaths(world: World, node: string, paths: string[]): Promise<string[]> {
  const found = (await onNode(world, node, shell(treeScript, ...paths))).split('\0');
  if (found.pop() !== 'listed\n') throw new Error(`${node} did not list ${paths.join(', ')}`);
  return found;
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
