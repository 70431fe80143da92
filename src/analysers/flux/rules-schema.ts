import * as z from 'zod';

const namespace = z.string().regex(/^[a-z0-9*-]+$/, 'must be a namespace, in lower case; * matches any text');

const patterns = z.array(
  z.string().regex(/^(?:[a-z0-9*-]+\/)?[a-z0-9*.-]+$/, 'must be [namespace/]name, in lower case; * matches any text'),
);

/** The `guards` key of a checks file, once its `${{ }}` are filled in. */
export const guardsSection = z.strictObject({
  helmreleases: z
    .strictObject({
      namespace: namespace.optional().describe('The namespace of each pattern that names none. Default: any.'),
      select: patterns.optional().describe('Releases that can fail the job. Each pattern must match one.'),
      requireStrategy: patterns.optional().describe('Selected releases that must declare an install strategy.'),
      ignore: patterns.optional().describe('Releases that are not judged.'),
    })
    .optional()
    .describe('Which Flux releases the guard holds to account.'),
});

export type GuardsSection = z.infer<typeof guardsSection>;
