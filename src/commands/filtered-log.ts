import type { Log } from '../base/world.ts';
import type { Filtered } from '../recording/cluster-filter.ts';

/** Progress must not hold up the work, and a cancelled job has only seconds. */
const learningDeadline = 500;

export interface FilteredLog extends Log {
  /** Resolves once all lines are shown. */
  flush(): Promise<void>;
}

/** Another process filters, so lines are shown a moment later, in their order. A phase waits for its own. */
export function filteredLog(
  shown: Log,
  filter: (lines: string[], within: number) => Promise<Filtered<string[]>>,
  filterTitle: (title: string) => string,
): FilteredLog {
  const waiting: { log: Log; text: string }[] = [];
  let last = Promise.resolve();
  let within = learningDeadline;
  async function show(): Promise<void> {
    const batch = waiting.splice(0);
    if (batch.length === 0) return;
    const { data, incomplete } = await filter(
      batch.map(({ text }) => text),
      within,
    );
    // A cluster that did not answer is not waited for on every line.
    if (incomplete) within = 0;
    for (const [index, { log }] of batch.entries()) log.info(data[index] ?? '');
  }
  const before = (log: Log): Log => ({
    info(text) {
      waiting.push({ log, text });
      last = last.then(show);
    },
    phase: (title, work) =>
      log.phase(filterTitle(title), async (inner) => {
        const own = before(inner);
        let shownAll: Promise<void> | undefined;
        const info = (text: string) => {
          own.info(text);
          shownAll = last;
        };
        try {
          return await work({ ...own, info });
        } finally {
          await shownAll;
        }
      }),
  });
  return { ...before(shown), flush: () => last };
}
