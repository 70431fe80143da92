import Sequencer from '@jest/test-sequencer';

// checks.test.ts and examples.test.ts stand apart, so that the second finds the shared cluster free.
const slowest = [
  ...['checks', 'webhooks', 'causes', 'guards', 'images', 'examples', 'action', 'existing', 'no-cni'].map(
    (name) => `cluster/${name}`,
  ),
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
