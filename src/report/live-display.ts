import { createLogUpdate } from 'log-update';
import { shortened } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { Display, Phase } from './progress.ts';

const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const frameTime = 100;

/** For a terminal: what has ended stays, above a list of what is running with its time and its latest line. */
export function liveDisplay(terminal: NodeJS.WriteStream): Display {
  const update = createLogUpdate(terminal, { showCursor: true });
  const running = new Set<Phase>();
  let timer: NodeJS.Timeout | undefined;

  function draw(): void {
    clearTimeout(timer);
    if (running.size === 0) return;
    const now = performance.now();
    const frame = spinner.charAt(Math.floor(now / frameTime) % spinner.length);
    const rows = [...running].map(({ title, startedAt, lines }) =>
      shortened(
        `${frame} ${title} (${formatDuration(now - startedAt)})  ${lines.at(-1) ?? ''}`,
        terminal.columns || 80,
      ),
    );
    update(rows.join('\n'));
    timer = setTimeout(draw, frameTime).unref();
  }

  return {
    line(text, phase) {
      if (!phase) update.persist(text);
      draw();
    },
    started(phase) {
      running.add(phase);
      draw();
    },
    ended(phase, outcome) {
      running.delete(phase);
      update.persist(outcome);
      draw();
    },
  };
}
