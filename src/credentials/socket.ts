import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { HiddenValue, TextSort } from './filter.ts';

// How one process has text filtered by another, which knows the values. Values go in, and none comes out.

export interface FilterRequest extends TextSort {
  texts: string[];
  /** To be removed as well, for this request alone. */
  values: HiddenValue[];
  /** How long to try to learn of the newest Secrets first. With 0, those that are known will do. */
  within: number;
  /** Only public words may stay, whatever `reveal` says. Names are spared the rest of the filter, as everywhere. */
  onlyPublic?: 'texts' | 'names';
}

export interface FilterAnswer {
  texts: string[];
  /** Why values may be missing from the filter. */
  incomplete?: string;
}

/** The socket's folder must be private. The server keeps no process alive. */
export async function serveFilter(path: string, answer: (request: FilterRequest) => Promise<FilterAnswer>) {
  const server = createServer((incoming, response) => {
    json(incoming)
      .then((asked) => answer(asked as FilterRequest))
      .then((answered) => response.end(JSON.stringify(answered)))
      .catch(() => response.destroy());
  });
  await byShortPath(path, (short) => once(server.listen(short), 'listening'));
  chmodSync(path, 0o600);
  return server.unref();
}

export function askFilter(path: string, asked: FilterRequest, signal: AbortSignal): Promise<FilterAnswer> {
  return byShortPath(path, async (socketPath) => {
    const outgoing = request({ socketPath, method: 'POST', agent: false, signal }).on('error', () => undefined);
    const [response] = (await once(outgoing.end(JSON.stringify(asked)), 'response')) as [IncomingMessage];
    return (await json(response)) as FilterAnswer;
  });
}

// sun_path holds 104 bytes on macOS and 108 on Linux.
const fits = (path: string): boolean => Buffer.byteLength(path) < 100;

/** A socket with too long a path is reached through a link to its folder, which lasts only as long as the work. */
async function byShortPath<T>(path: string, work: (path: string) => Promise<T>): Promise<T> {
  if (fits(path)) return work(path);
  const name = basename(path);
  const parent = fits(join(tmpdir(), 'kindguard-XXXXXX', 'to', name)) ? tmpdir() : '/tmp';
  const folder = mkdtempSync(join(parent, 'kindguard-'));
  try {
    symlinkSync(dirname(path), join(folder, 'to'));
    return await work(join(folder, 'to', name));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
