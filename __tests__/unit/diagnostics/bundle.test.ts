import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { CredentialFilter } from '../../../src/credentials/filter.ts';
import { Bundle } from '../../../src/diagnostics/bundle.ts';
import { ClusterFilter } from '../../../src/recording/cluster-filter.ts';

let folder: string;
let bundle: Bundle;
const read = (name: string) => readFileSync(join(folder, name), 'utf8');

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'bundle-'));
  const filter = new ClusterFilter(new CredentialFilter().hideAll(['open-sesame']), {});
  bundle = new Bundle(folder, (data) => filter.apply(data, 0), { file: 20, total: 30 });
});
afterEach(() => rmSync(folder, { recursive: true }));

test('keeps the last whole lines of a long file, so that no half of a credential is left', async () => {
  writeFileSync(join(folder, 'raw'), 'first\nopen-sesame\nopen-sesame\n');
  await bundle.copy(['cut.log'], join(folder, 'raw'));
  await bundle.close([]);
  expect(read('cut.log')).toBe('[redacted]\n');
  expect(read('index.txt')).toContain('cut.log: only its last');
});

test('names what did not fit, and what was missing', async () => {
  bundle.add(['a'], 'x'.repeat(20));
  bundle.add(['b'], 'x'.repeat(20));
  await bundle.written();
  await bundle.close(['events: refused open-sesame']);
  expect(bundle.files).toEqual(['a', 'index.txt']);
  expect(read('index.txt')).toMatch(/events: refused \[redacted\][^]*b: left out/);
});

test('a name neither leaves the folder nor spoils the upload', async () => {
  bundle.add(['..', 'a/b:c'], '');
  await bundle.written();
  expect(bundle.files).toEqual(['_./a_b_c']);
});

test('takes nothing once it is closed', async () => {
  await bundle.close([]);
  bundle.add(['late'], '');
  await bundle.written();
  expect(readdirSync(folder)).toEqual(['index.txt']);
});
