import { formatDuration } from '../base/time.ts';
import type { Log } from '../base/world.ts';
import { inert } from './inert.ts';

export interface PhaseTime {
  title: string;
  took: number;
}

export interface Phase {
  title: string;
  startedAt: number;
  lines: string[];
}

/** Where progress is shown. All text has been made inert by the time that it arrives here. */
export interface Display {
  line(text: string, phase?: Phase): void;
  started(phase: Phase): void;
  ended(phase: Phase, outcome: string): void;
}

export interface Progress extends Log {
  /** The phases that have ended, in that order. */
  times: PhaseTime[];
}

export function progressOn(display: Display): Progress {
  const times: PhaseTime[] = [];
  const logOf = (current?: Phase): Log => ({
    info(text) {
      for (const line of inert(text).trimEnd().split('\n')) {
        current?.lines.push(line);
        display.line(line, current);
      }
    },
    async phase(title, work) {
      const phase: Phase = { title: inert(title).replaceAll('\n', ' '), startedAt: performance.now(), lines: [] };
      let mark = '✗';
      display.started(phase);
      try {
        const result = await work(logOf(phase));
        mark = '✓';
        return result;
      } finally {
        const took = performance.now() - phase.startedAt;
        times.push({ title: phase.title, took });
        display.ended(phase, `${mark} ${phase.title} (${formatDuration(took)})`);
      }
    },
  });
  return { ...logOf(), times };
}

export type Write = (text: string) => unknown;

/** For a pipe or a file. */
export const plainDisplay = (write: Write): Display => ({
  line: (text, phase) => write(`${phase ? '  ' : ''}${text}\n`),
  started: ({ title }) => write(`• ${title}\n`),
  ended: (_, outcome) => write(`${outcome}\n`),
});

/** For a runner. Its groups cannot overlap and phases do, so each phase's lines are held until it ends. */
export const groupedDisplay = (write: Write): Display => ({
  line: (text, phase) => phase ?? write(`${text}\n`),
  started: ({ title }) => write(`• ${title}\n`),
  ended: ({ lines }, outcome) =>
    write(lines.length === 0 ? `${outcome}\n` : `::group::${outcome}\n${lines.join('\n')}\n::endgroup::\n`),
});
