import { expect, test } from '@jest/globals';
import { readVersionFile } from '../../../src/tools/versions.ts';
import { problemsOf, useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const read = (content: string | Buffer, wantsKubectl = true) =>
  readVersionFile(sandbox.write('.tool-versions', content), wantsKubectl);

const clean = 'golang 1.26.0\nkind 0.30.0\nkubectl 1.33.2\n';

test.each<[string, string | Buffer]>([
  ['as asdf writes it', clean],
  ['with CRLF and a byte-order mark', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ['as PowerShell redirects it', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['with tabs, indentation and no last line end', '  kind\t0.30.0  \n\nkubectl\u00a01.33.2'],
  ['with comments', '# kind 0.1.0\nkind 0.30.0 # für CI\nkubectl 1.33.2#old\n'],
  ['with v, quotes and fallback versions', 'kind "v0.30.0"\nkubectl v1.33.2 1.32.0\n'],
  ['beside tools with similar names', `kindle 9.9.9\nkubectl-foo 9.9.9\n${clean}`],
])('a .tool-versions file %s gives the same versions', (_, content) => {
  expect(read(content)).toEqual({ kind: 'v0.30.0', kubectl: 'v1.33.2' });
});

test('a file may hold only the version of kind', () => {
  expect(read('# pinned\nv0.30.0\n')).toEqual({ kind: 'v0.30.0' });
});

test("kubectl's line does not matter when kubectl_version is set", () => {
  expect(read('kind 0.30.0\nkubectl system\n', false)).toEqual({ kind: 'v0.30.0' });
});

test.each([
  ['\ngolang 1.26.0\n', 2, 'it gives no version of kind'],
  ['golang 1.26.0\nkind latest\n', 2, '"latest" is not an exact version'],
  ['kind 0.30.0\n\nkubectl 1.33\n', 3, '"1.33" is not an exact version'],
  ['', undefined, 'it gives no version of kind'],
])('%j is refused at line %p', (content, line, message) => {
  expect(problemsOf(() => read(content))).toMatchObject([
    { file: expect.stringContaining('.tool-versions'), line, message: expect.stringContaining(message) },
  ]);
});
