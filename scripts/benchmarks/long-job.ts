// What it costs to explain a long job, with no cluster: a generated suite goes through the recorder's censor, writer
// and thinning on a simulated clock, and then through the bundled command. The arguments are its lengths in minutes.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { succeeded } from '../../__tests__/support/cluster-handle.ts';
import { createSandbox } from '../../__tests__/support/sandbox.ts';
import type { Explanation } from '../../src/base/cause.ts';
import { Censor } from '../../src/recording/censor.ts';
import { JournalWriter } from '../../src/recording/journal-writer.ts';
import { journalPath } from '../../src/recording/journal.ts';
import { entriesOfSecond } from './long-job/load.ts';

const lengths = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [6, 60];
const sandbox = createSandbox();
const peakAtExit = sandbox.write(
  'peak.cjs',
  "process.on('exit', () => console.error(process.resourceUsage().maxRSS));",
);

try {
  const rows = [];
  for (const minutes of lengths) {
    const folder = join(sandbox.folder, String(minutes));
    rows.push({ minutes, ...(await record(folder, minutes * 60)), ...(await explain(folder)) });
  }
  console.table(rows);
} finally {
  sandbox.remove();
}

async function record(folder: string, seconds: number) {
  mkdirSync(folder);
  const [censor, journal, start] = [new Censor({}), new JournalWriter(journalPath(folder)), Date.now()];
  let took = 0;
  for (let second = 0; second < seconds; second++) {
    const entries = entriesOfSecond(start, second, second === seconds - 30);
    const began = performance.now();
    journal.add(censor.learn(entries).flatMap((entry) => (entry ? censor.shown(entry) : [])));
    await journal.thin();
    took += performance.now() - began;
  }
  journal.caughtUp([]);
  return {
    'writing, s': (took / 1000).toFixed(1),
    'journal, MB': (statSync(journalPath(folder)).size / 1e6).toFixed(0),
  };
}

async function explain(folder: string) {
  const runs = [];
  for (let round = 0; round < 3; round++) {
    const began = performance.now();
    const env = { NODE_OPTIONS: `--require=${peakAtExit}` };
    const { stdout, stderr } = succeeded(await sandbox.kindguard(['explain', `--from=${folder}`], { env }));
    runs.push({
      seconds: (performance.now() - began) / 1000,
      megabytes: (Number(/\d+$/.exec(stderr)?.[0]) * 1024) / 1e6,
    });
    const [first] = (JSON.parse(stdout) as Explanation).causes;
    if (first?.subject !== 'shop/pod/broken') throw new Error(`the first cause is not the crash: ${first?.message}`);
  }
  return {
    'explain, s (median of 3)': runs.sort((a, b) => a.seconds - b.seconds)[1]?.seconds.toFixed(1),
    'its peak, MB': Math.max(...runs.map(({ megabytes }) => megabytes)).toFixed(0),
  };
}
