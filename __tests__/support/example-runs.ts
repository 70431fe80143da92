import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import type { TestCluster } from './cluster.ts';
import { copyExample, type ExampleCopy } from './examples.ts';
import type { Call } from './sandbox.ts';

export function examplesOn(cluster: TestCluster) {
  return {
    copyOf: (name: string) => copyExample(name, mkdtempSync(join(cluster.sandbox.folder, 'examples-'))),
    check: (example: ExampleCopy, env: Record<string, string>) =>
      cluster.kindguard(['check', example.checksFile], { env }),
    /** The tag follows the content, so a copy whose code was not edited causes no pull and no rollout. */
    publish: async ({ root }: ExampleCopy) => {
      const id = await cluster.docker(['build', '--quiet', root]);
      const image = `${cluster.session().registry!.http!.address}/examples:${id.slice(-12)}`;
      await cluster.docker(['tag', id, image]);
      await cluster.docker(['push', image]);
      return image;
    },
  };
}

export function expectPassed(example: ExampleCopy, { findings, code }: Call): void {
  expect(findings).toEqual(example.testNames.map((subject) => expect.objectContaining({ subject, outcome: 'pass' })));
  expect(code).toBe(0);
}

/** These fail in the checks file, and nothing else does. */
export function expectFailures({ findings, code }: Call, ...expected: object[]): void {
  const file = expect.stringMatching(/checks\.yaml$/);
  expect(findings.filter(({ outcome }) => outcome === 'fail' || outcome === 'unknown')).toEqual(
    expected.map((fields) => expect.objectContaining({ outcome: 'fail', file, ...fields })),
  );
  expect(code).toBe(1);
}
