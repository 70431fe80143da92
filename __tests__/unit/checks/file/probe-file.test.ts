import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { readProbeFile } from '../../../../src/checks/file/probe-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'probe-'));
const file = join(folder, 'probe.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string | Buffer) {
  writeFileSync(file, content);
  return readProbeFile(file);
}

const clean = 'apiVersion: v1\nkind: ConfigMap\ndata: { a: café, b: café }\n';

test.each([
  ['clean', clean],
  ['with a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
  ['between separators, with an anchor', `---\n${clean.replace('café, b: café', '&x café, b: *x')}---\n`],
])('reads a probe that is saved %s', (_, content) => {
  expect(read(content)).toEqual({ apiVersion: 'v1', kind: 'ConfigMap', data: { a: 'café', b: 'café' } });
});

test.each([
  ['# nothing\n', undefined, 'the file is empty'],
  [`${clean}---\n${clean}`, 5, 'a probe is one object'],
  ['apiVersion: v1\n', 1, 'must be text, such as ConfigMap'],
  ['- apiVersion: v1\n', 1, 'must be one Kubernetes object'],
  [`${clean}metadata:\n  labels: { version: 1 }\n`, 5, 'put it in quotes'],
])('refuses %j at line %s', (content, line, message) => {
  const problem = { file, message: expect.stringContaining(message), ...(line && { line }) };
  expect(() => read(content)).toThrow(expect.objectContaining({ problems: [expect.objectContaining(problem)] }));
});
