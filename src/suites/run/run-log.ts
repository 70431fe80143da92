import { randomBytes } from 'node:crypto';
import {
  existsSync,
  futimesSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { messageOf } from '../../base/errors.ts';
import { identify, isRunning, type ProcessId } from '../../session/processes.ts';
import type { Sighting } from '../sighting.ts';
import { hasFailed } from '../test.ts';

/** Its messages are not filtered, so nothing in it may be uploaded. */
const folderIn = (sessionFolder: string): string => join(sessionFolder, 'runs');

const sizeLimit = 64 * 1024 * 1024;

/** A later line replaces an earlier one with its id. The command has id 0. */
interface Line {
  id: number;
  test: Sighting;
  writer?: ProcessId;
}

/** What one `kindguard run` has seen so far. It never throws: a full disk must not change the command's course. */
export class RunLog {
  #descriptors: number[];
  /** With the checksum of the line that was last written. */
  readonly #known = new Map<Sighting, { id: number; sum?: number }>();
  readonly #unwritten = new Set<Sighting>();
  readonly #writer = identify(process.pid);
  #size = 0;

  constructor(sessionFolders: string[]) {
    const name = `${Date.now()}-${randomBytes(4).toString('hex')}.jsonl`;
    this.#descriptors = sessionFolders.flatMap((folder) => {
      try {
        mkdirSync(folderIn(folder), { recursive: true, mode: 0o700 });
        return openSync(join(folderIn(folder), name), 'ax', 0o600);
      } catch {
        return [];
      }
    });
    // The file's time says how long a `run` that was killed had lived.
    setInterval(() => this.#each((file) => futimesSync(file, new Date(), new Date())), 1000).unref();
  }

  get isKept(): boolean {
    return this.#descriptors.length > 0;
  }

  note(test: Sighting): void {
    this.#unwritten.add(test);
  }

  flush(): void {
    let text = '';
    for (const test of this.#unwritten) {
      const known = this.#known.get(test) ?? { id: this.#known.size };
      const { id } = known;
      const line = `${JSON.stringify({ id, test, writer: id === 0 ? this.#writer : undefined } satisfies Line)}\n`;
      const sum = crc32(line);
      if (sum !== known.sum && (id === 0 || this.#size < sizeLimit)) text += line;
      this.#known.set(test, { id, sum });
    }
    this.#unwritten.clear();
    this.#size += text.length;
    if (text) this.#each((file) => writeFileSync(file, text));
  }

  #each(change: (descriptor: number) => void): void {
    this.#descriptors = this.#descriptors.filter((descriptor) => {
      try {
        change(descriptor);
        return true;
      } catch {
        return false;
      }
    });
  }
}

/** The tests of each `kindguard run` of the session. */
export function readRuns(sessionFolder: string): { runs: Sighting[][]; unread: string[] } {
  const folder = folderIn(sessionFolder);
  const unread: string[] = [];
  const runs = (existsSync(folder) ? readdirSync(folder).sort() : []).map((name) => {
    try {
      return readRun(join(folder, name));
    } catch (error) {
      unread.push(`the tests of a "kindguard run": ${messageOf(error)}`);
      return [];
    }
  });
  return { runs, unread };
}

function readRun(file: string): Sighting[] {
  // What follows the last line break is still being written, or never was.
  const written = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  const lines = new Map(written.map((text) => JSON.parse(text) as Line).map((line) => [line.id, line]));
  const first = lines.get(0);
  if (!first) return [];
  const { test: command, writer } = first;
  const hasEnded = command.outcome !== 'unfinished';
  const isAlive = !hasEnded && writer !== undefined && isRunning(writer);
  const lastSeen = hasEnded ? command.end : isAlive ? Date.now() : Math.round(statSync(file).mtimeMs);
  return [...lines.values()].flatMap(({ test }): Sighting[] => {
    if (test.outcome !== 'unfinished') return [test];
    // Its marks were only something that the command printed, such as the first half of a pod's log.
    if (hasEnded && !hasFailed(command)) return [];
    const end = Math.max(test.end, lastSeen);
    const outcome = isAlive ? 'running' : command.outcome === 'interrupted' ? 'interrupted' : 'unfinished';
    return [{ ...test, outcome, end, duration: end - test.start }];
  });
}
