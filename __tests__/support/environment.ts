import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { flagOf, type InputName, type RawInputs } from '../../src/inputs/inputs.ts';

export const projectRoot = resolve(import.meta.dirname, '../..');

/** What stands in for the pins where they cannot be reached. With a working Docker and network there are none. */
export const testInputs = JSON.parse(process.env.TEST_INPUTS ?? '{}') as RawInputs;

export const testImages = {
  busybox: process.env.TEST_BUSYBOX_IMAGE ?? 'busybox:1.37',
  nodejs: process.env.TEST_NODEJS_IMAGE ?? 'node:24-alpine',
};

/** Shared by all tests, so that the tools are fetched once. */
export const toolCache = join(tmpdir(), 'kindguard-test-cache');

export const flagsFor = (inputs: RawInputs): string[] =>
  Object.entries(inputs).map(([name, value]) => `--${flagOf(name as InputName)}=${value}`);

/** A file of other projects that is kept beside the checkout, or undefined, with a notice, where it is not. */
export function sharedFile(path: string): string | undefined {
  const file = join(projectRoot, '../shared', path);
  if (existsSync(file)) return file;
  process.stderr.write(`../shared/${path} is missing, so the tests that need it are skipped\n`);
  return undefined;
}
