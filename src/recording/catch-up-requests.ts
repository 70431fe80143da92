import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Purpose } from './source.ts';

// A request to catch up is a file, which the recorder removes once the journal holds the answer.

/** Tells the recorder to look for requests. Unlike SIGUSR2, it does not end a process that is not listening yet. */
export const requestSignal = 'SIGURG';

const requestsIn = (folder: string): string => join(folder, 'recorder-requests');

export function addRequest(folder: string, purpose: Purpose): string {
  const request = `${purpose}-${randomUUID()}`;
  mkdirSync(requestsIn(folder), { recursive: true });
  writeFileSync(join(requestsIn(folder), request), '');
  return request;
}

export const openRequests = (folder: string): string[] =>
  existsSync(requestsIn(folder)) ? readdirSync(requestsIn(folder)) : [];

export const purposeOf = (request: string): Purpose => (request.startsWith('causes-') ? 'causes' : 'guards');

export const closeRequest = (folder: string, request: string): void =>
  rmSync(join(requestsIn(folder), request), { force: true });
