// Time to usable, for kindguard and a baseline in alternating pairs. docs/performance.md has the method.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { projectRoot } from '../../__tests__/support/environment.ts';
import { loadAndRun } from './start-up/load-and-run.ts';
import { measure, type Side, type Times } from './start-up/measure.ts';
import { coldSupply, warmSupply } from './start-up/supply.ts';
import { printPhases, printRatios } from './start-up/tables.ts';

const { values: options } = parseArgs({
  options: {
    // A shell command. It is run with the argument `main` and then `post`, and helm/kind-action's INPUT_ variables.
    baseline: { type: 'string', default: join(import.meta.dirname, 'start-up/plain-kind') },
    pairs: { type: 'string', default: '7' },
    // So many more starts of kindguard alone, to catch one that stalls.
    alone: { type: 'string', default: '0' },
    workers: { type: 'string', default: '1' },
    cold: { type: 'boolean', default: false },
    // Megabytes. Usable is then when a pod of a built image of that size has run.
    image: { type: 'string' },
    'load-later': { type: 'boolean', default: false },
  },
});

const ours: Side = {
  name: 'kindguard',
  command: (step) => [process.execPath, join(projectRoot, `dist/${step}.mjs`)],
  isOurs: true,
};
const baseline: Side = { name: 'baseline', command: (step) => ['bash', '-c', `${options.baseline} ${step}`] };

const workload = options.image ? await loadAndRun(Number(options.image), options['load-later']) : undefined;
const supply = await (options.cold ? coldSupply : warmSupply)();
const pairs: [Times, Times][] = [];
const alone: Times[] = [];
const run = (side: Side) => measure(side, supply, Number(options.workers), workload);
try {
  for (let pair = 0; pair < Number(options.pairs); pair++) {
    // Whichever goes second may find the machine warmer, so they take turns at that too.
    pairs.push(
      pair % 2 === 0
        ? [await run(ours), await run(baseline)]
        : ([await run(baseline), await run(ours)].reverse() as [Times, Times]),
    );
  }
  while (alone.length < Number(options.alone)) alone.push(await run(ours));
} finally {
  await supply.close();
}
printPhases('kindguard', [...pairs.map(([times]) => times), ...alone]);
printPhases(
  'baseline',
  pairs.map(([, times]) => times),
);
printRatios(pairs);
