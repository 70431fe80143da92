import { readFile, statfs } from 'node:fs/promises';
import { availableParallelism, freemem, loadavg, totalmem } from 'node:os';
import { pollingReader, type Source } from '../source.ts';

/** The machine that the nodes share with the job. Sizes are in bytes. */
export interface RunnerSample {
  cores: number;
  /** Over the last minute. */
  load: number;
  memory: { free: number; all: number };
  disk: { free: number; all: number };
  /** The percentage of the last 10 s in which some task had to wait: https://docs.kernel.org/accounting/psi.html */
  pressure: { cpu?: number; memory?: number; io?: number };
}

const sampleEvery = 5000;

export const runner: Source<RunnerSample> = {
  name: 'runner',
  onlyFor: 'causes',
  open: (_, notes, { session }) =>
    pollingReader(notes, sampleEvery, async () =>
      session?.nodes.length ? notes.added('', await sample()) : undefined,
    ),
};

async function sample(): Promise<RunnerSample> {
  const [cpu, memory, io] = await Promise.all(['cpu', 'memory', 'io'].map(pressureOn));
  const { bavail, blocks, bsize } = await statfs('/var/lib/docker').catch(() => statfs('/'));
  return {
    cores: availableParallelism(),
    load: loadavg()[0] ?? 0,
    memory: { free: freemem(), all: totalmem() },
    disk: { free: bavail * bsize, all: blocks * bsize },
    pressure: { cpu, memory, io },
  };
}

async function pressureOn(resource: string): Promise<number | undefined> {
  const share = /^some avg10=([\d.]+)/.exec(await readFile(`/proc/pressure/${resource}`, 'utf8').catch(() => ''))?.[1];
  return share === undefined ? undefined : Number(share);
}
