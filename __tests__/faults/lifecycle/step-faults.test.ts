import { test } from '@jest/globals';
import { cases, expectCleanEndOnFakes } from '../../support/faults/steps.ts';

// The long suite has each step's other two faults.
test.concurrent.each(cases.filter(({ isFirst }) => isFirst))(
  '$title, made to $fault, ends in time, says why and leaves nothing',
  (step) => expectCleanEndOnFakes(step),
);
