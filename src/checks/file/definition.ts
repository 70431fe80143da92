import * as z from 'zod';
import { guardsSection } from '../../analysers/flux/rules-schema.ts';
import { verbs } from '../steps/verbs.ts';
import { duration, namespaceName, text } from './fields.ts';

export const defaultWithin = 120_000;

export const stepOptions = {
  name: text.optional().describe('What the log and a failure call the step.'),
  namespace: namespaceName.optional().describe("The step's namespace, in place of the file's."),
  save: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'must be a name of letters, digits and "_", so that CEL can read it.')
    .optional()
    .describe("A name under which later steps read this step's result."),
  within: duration.optional().describe("The time that the step has to become true. Default: the file's `within`."),
  holds: duration.optional().describe('How long it must then stay true, without a break.'),
};

const verbKeys = Object.entries(verbs).map(([name, { schema, summary }]) => [
  name,
  schema.optional().describe(summary),
]);

export const stepSchema = z.strictObject({ ...(Object.fromEntries(verbKeys) as object), ...stepOptions });

export const testSchema = z.strictObject({
  name: text.describe('What the test shows. It names the finding, and `--test` takes it.'),
  steps: z.array(stepSchema).min(1).describe('Run in order. The first that fails ends the test.'),
  finally: z
    .array(stepSchema)
    .optional()
    .describe('All run at the end: after a pass, a failure, a timeout or a signal.'),
});

export const fileSchema = z.strictObject({
  version: z.literal(1, 'must be 1. A higher version needs a newer kindguard.').optional().describe('The format: `1`.'),
  namespace: namespaceName.optional().describe('The namespace of every step. It is not created. Default: `default`.'),
  timeout: duration
    .optional()
    .describe("The time for its `setup` and tests. Keep it under the job's, so the step that hung is named."),
  within: duration.optional().describe('The `within` of each step that has none. Default: `2m`.'),
  guards: guardsSection.optional().describe('Settings for the guards, which the post step judges.'),
  setup: z.array(stepSchema).optional().describe('Steps that run once, before the tests. If one fails, no test runs.'),
  tests: z.array(testSchema).optional().describe('Run in order. One that fails does not stop the others.'),
  finally: z.array(stepSchema).optional().describe('Steps that all run once, after the tests, whatever happened.'),
});
