import * as z from 'zod';
import { nodePath, textMeaning } from '../file/fields.ts';
import { defineVerb } from '../step.ts';
import { takeInventory } from '../take-inventory.ts';
import { eventually } from '../waiting.ts';

const name = textMeaning({ is: 'new baseline' });

const pathPattern = nodePath.refine(
  (path) => !/\*\*|[?[{\\]/.test(path),
  'can have no other pattern than "*", for any part of one name. All that is under a folder counts anyway.',
);

export const baseline = defineVerb({
  summary: "Remembers, under a name, the cluster's objects and its nodes' labels, annotations, taints and cordons.",
  schema: z.union([
    name,
    z.strictObject({
      name: name.describe('The name, for `leftovers`.'),
      paths: z
        .array(pathPattern)
        .optional()
        .describe('Also remembers what is under these paths, on every node. `*` is any part of one name.'),
    }),
  ]),
  async run(args, step) {
    const { name, paths = [] } = typeof args === 'string' ? { name: args } : args;
    const folders = paths.map((path) => path.replace(/(?<=.)\/$/, ''));
    step.baselines.set(name, await eventually(step, (signal) => takeInventory(step, folders, signal)));
  },
});
