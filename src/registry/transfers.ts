import { join } from 'node:path';
import { appendJsonLines, readJsonLines } from '../base/files.ts';
import type { Origin } from '../docker/rebuilt-images.ts';
import type { Session } from '../session/session.ts';

/** A load or push, which gave a name to an image. */
export interface Transfer {
  /** In full, as `host/repository:tag`. */
  name: string;
  /** The digest of the image's config, which is the same in every store and registry. */
  config: string;
  /** The digest of the manifest that the registry serves for it. */
  manifest?: string;
  /** When it began, and when it was complete. */
  since: number;
  until: number;
  /** `another client`: a push that only the registry knows of, such as `docker push`. */
  by: 'load' | 'load_images' | 'push' | 'another client';
  /** Of `load_images` only. */
  origin?: Origin;
}

const fileOf = ({ folder }: Session): string => join(folder, 'image-transfers.jsonl');

/** For the `images` guard. */
export function noteTransfer(session: Session, transfer: Omit<Transfer, 'until'>): void {
  appendJsonLines(fileOf(session), [{ ...transfer, until: Date.now() }]);
}

/** In the order in which they were complete. */
export const readTransfers = (session: Session): Transfer[] => readJsonLines<Transfer>(fileOf(session));
