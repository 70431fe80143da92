import Sequencer from '@jest/test-sequencer';

// causes, images and wait follow each other while webhooks runs, so that each finds the shared cluster free: a second one
// would slow all the rest.
const slowest = [
  ...['checks', 'guards', 'webhooks', 'causes', 'images', 'wait', 'leaks', 'action'].map((name) => `cluster/${name}`),
  'lifecycle/keep-baseline',
  'lifecycle/step-faults',
  'recording/journal',
  'checks/pod-log',
];

const rank = ({ path }) => [...slowest, ''].findIndex((name) => path.endsWith(`${name}.test.ts`));

/** In a new clone Jest goes by size, and could start a slow file last, leaving the other worker idle. */
export default class SlowestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rank(a) - rank(b));
  }
}
