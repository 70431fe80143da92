import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { textMeaning } from '../file/fields.ts';
import { leftoverProblems } from '../leftovers.ts';
import { defineVerb, NotProvided } from '../step.ts';
import { takeInventory } from '../take-inventory.ts';
import { eventually } from '../waiting.ts';

const patterns = z.array(
  z
    .string()
    .regex(
      /\/./,
      'must be kind/name, kind/namespace/name, label/KEY, annotation/KEY, taint/KEY, cordon/NODE or a /path.',
    ),
);

export const leftovers = defineVerb({
  summary: 'Waits until the cluster has nothing that it did not have at a baseline, and names each thing that is left.',
  schema: z.strictObject({
    since: textMeaning({ is: 'baseline' }).describe('The name of a baseline.'),
    allow: patterns.optional().describe('Patterns for what may stay.'),
    keep: patterns.optional().describe('Patterns for what must stay. Each must match something.'),
  }),
  waits: true,
  async run({ since, ...exceptions }, step) {
    const before = step.baselines.get(since);
    if (!before) throw new NotProvided(`the baseline "${since}" was not taken`);
    await eventually(step, async (signal) => {
      const problems = leftoverProblems(before, await takeInventory(step, before.paths, signal), exceptions);
      if (problems.length === 0) return;
      const count = `${problems.length} things differ from the baseline "${since}"`;
      throw new NotYet([...(problems.length > 1 ? [count] : []), ...problems].join('\n'));
    });
  },
});
