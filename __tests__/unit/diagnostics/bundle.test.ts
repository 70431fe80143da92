import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { createRedactor } from '../../../src/credentials/redaction.ts';
import { Bundle } from '../../../src/diagnostics/bundle.ts';

let folder: string;
let bundle: Bundle;
const read = (name: string) => readFileSync(join(folder, name), 'utf8');

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'bundle-'));
  bundle = new Bundle(folder, createRedactor(['open-sesame']), { file: 20, total: 30 });
});
afterEach(() => rmSync(folder, { recursive: true }));

test('keeps the last whole lines of a long file, so that no half of a credential is left', async () => {
  writeFileSync(join(folder, 'raw'), 'first\nopen-sesame\nopen-sesame\n');
  await bundle.copy(['cut.log'], join(folder, 'raw'));
  bundle.close([]);
  expect(read('cut.log')).toBe('[redacted]\n');
  expect(read('index.txt')).toContain('cut.log: only its last');
});

test('names what did not fit, and what was missing', () => {
  bundle.add(['a'], 'x'.repeat(20));
  bundle.add(['b'], 'x'.repeat(20));
  bundle.close(['events: refused open-sesame']);
  expect(bundle.files).toEqual(['a', 'index.txt']);
  expect(read('index.txt')).toMatch(/events: refused \[redacted\][^]*b: left out/);
});

test('a name neither leaves the folder nor spoils the upload', () => {
  bundle.add(['..', 'a/b:c'], '');
  expect(bundle.files).toEqual(['_./a_b_c']);
});

test('takes nothing once it is closed', () => {
  bundle.close([]);
  bundle.add(['late'], '');
  expect(readdirSync(folder)).toEqual(['index.txt']);
});
