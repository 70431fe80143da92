import Sequencer from '@jest/test-sequencer';

const isSlowest = ({ path }) => path.endsWith('step-faults.test.ts');

/** In a new clone Jest goes by size, and would start this short file last, leaving the other worker idle. */
export default class SlowestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => isSlowest(b) - isSlowest(a));
  }
}
