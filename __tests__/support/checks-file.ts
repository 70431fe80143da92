import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError, type Problem } from '../../src/base/errors.ts';
import type { Environment } from '../../src/base/world.ts';
import type { ChecksFile } from '../../src/checks/file/load.ts';
import { loadSuite } from '../../src/checks/file/suite.ts';

export interface Surroundings {
  /** Other files, by their path from the checks file. */
  files?: Record<string, string>;
  env?: Environment;
  only?: string[];
}

export function loadText(text: string | Uint8Array, { files, env = {}, only }: Surroundings = {}): ChecksFile {
  const folder = mkdtempSync(join(tmpdir(), 'checks-'));
  try {
    for (const [path, content] of Object.entries({ ...files, 'checks.yaml': text })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    return loadSuite(env, [join(folder, 'checks.yaml')], { subject: 'checks', only })[0]!;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function problemsOf(text: string, surroundings?: Surroundings): Problem[] {
  try {
    loadText(text, surroundings);
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
}

/** A file of one test. Its first step is on line 4, and its steps start in column 9. */
export const withSteps = (...steps: string[]): string =>
  [
    'tests:',
    '  - name: a test',
    '    steps:',
    ...steps.map((step) => `      - ${step.replaceAll('\n', '\n        ')}`),
    '',
  ].join('\n');
