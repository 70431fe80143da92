import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from './session.ts';

/** An object that a checks file applied. An inline one has its step's line. */
export interface Applied {
  subject: string;
  /** Absolute, since a later step may run in another folder. */
  file: string;
  line?: number;
}

const fileOf = ({ folder }: Session): string => join(folder, 'applied.jsonl');

// Both pass over a full disk or a damaged file: without these a cause only lacks its place.

export function noteApplied(session: Session, objects: Applied[]): void {
  try {
    appendFileSync(fileOf(session), objects.map((each) => `${JSON.stringify(each)}\n`).join(''), { mode: 0o600 });
  } catch {
    return;
  }
}

export function readApplied(session: Session): Applied[] {
  try {
    return readFileSync(fileOf(session), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line) as Applied);
  } catch {
    return [];
  }
}
