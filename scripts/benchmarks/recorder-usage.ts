import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../src/base/files.ts';
import { journalPath } from '../../src/recording/journal.ts';
import type { ProcessId } from '../../src/session/processes.ts';
import type { Session } from '../../src/session/session.ts';

export interface Usage {
  /** At its peak. */
  megabytes: number;
  /** Of CPU, in all. */
  seconds: number;
  journalMegabytes: number;
}

/** Only on Linux. */
export function recorderUsage({ folder }: Session): Usage {
  const { pid } = readJson(join(folder, 'recorder.process')) as ProcessId;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11) ?? [];
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return {
    megabytes: (Number(peak) * 1024) / 1e6,
    seconds: (Number(user) + Number(system)) / 100,
    journalMegabytes: statSync(journalPath(folder)).size / 1e6,
  };
}
