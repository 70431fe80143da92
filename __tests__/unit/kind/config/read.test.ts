import { expect, test } from '@jest/globals';
import { configLimits, readKindConfig } from '../../../../src/kind/config/read.ts';
import { configHeader } from '../../../../src/kind/config/schema.ts';
import { problemsOf, useSandbox } from '../../../support/inputs.ts';

const sandbox = useSandbox();
const read = (content: string | Buffer) => readKindConfig(sandbox.write('kind.yaml', content));
const header = 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n';

const clean = `${header}nodes:
  - role: control-plane
    extraMounts: [{ hostPath: ./données, containerPath: /data, readOnly: true }]
  - role: worker
    extraMounts: [{ hostPath: ./données, containerPath: /data, readOnly: true }]
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
`;
const mounts = [{ hostPath: './données', containerPath: '/data', readOnly: true }];
const meaning = {
  ...configHeader,
  nodes: ['control-plane', 'worker'].map((role) => ({ role, extraMounts: mounts })),
  kubeadmConfigPatches: ['kind: ClusterConfiguration\n'],
};

test.each<[string, string | Buffer]>([
  ['a clean file', clean],
  ['CRLF and a byte-order mark', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['document markers', `# note\n---\n${clean}---\n`],
  ['older words for true', clean.replace('true', 'Yes').replace('true', 'on')],
  ['keys without a value', `${clean}networking:\nname: ~\n`],
  ['an anchor', clean.replace('Mounts: [', 'Mounts: &m [').replace(/Mounts: \[.*/, 'Mounts: *m')],
  ['a merge key', clean.replace('- role', '- &first\n    role').replace(/(worker\n +).*/, '$1<<: *first')],
  ['JSON', JSON.stringify(meaning, undefined, '\t')],
])('%s gives the same config', (_, content) => {
  expect(read(content).config).toEqual(meaning);
});

test('inline YAML may be indented, or on one line', () => {
  expect(readKindConfig(clean.replaceAll(/^(?=.)/gm, '    ')).config).toEqual(meaning);
  expect(readKindConfig(JSON.stringify(meaning)).config).toEqual(meaning);
});

test('a label keeps its spelling', () => {
  const { config } = read(`${header}nodes:\n- labels: { rack: 01, ssd: yes, version: 1.10, empty: }`);
  expect(config.nodes[0]?.labels).toEqual({ rack: '01', ssd: 'yes', version: '1.10', empty: '' });
});

test.each([
  ['nodes:\n- role: master', 4, 'expected one of: control-plane, worker'],
  ['nodes:\n- role: worker', 4, 'no node is a control plane'],
  ['nodes:\n- role: control-plane\n  extraPortMapping: []', 5, 'Did you mean "extraPortMappings"?'],
  ['nodes:\n- extraPortMappings:\n  - hostPort: 70000', 5, 'expected a port'],
  ['nodes:\n  role: control-plane', 4, 'expected a list'],
  ['networking:\n  disableDefaultCNI: maybe', 4, 'expected true or false'],
  ['kubeadmConfigPatches:\n- kind: InitConfiguration', 4, 'Start it with "- |"'],
  ['name: a\nname: b', 4, 'keys must be unique'],
  ['nodes:\n\t- role: worker', 4, 'not valid YAML'],
  ['---\nkind: Cluster', 4, 'a second document'],
])('%j is refused at line %i', (body, line, message) => {
  expect(problemsOf(() => read(header + body))[0]).toMatchObject({
    file: expect.stringContaining('kind.yaml'),
    line,
    message: expect.stringContaining(message),
  });
});

const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${(n ? `*a${n - 1},` : 'x,').repeat(9)}]`);
test.each([
  ['size', '#'.repeat(configLimits.bytes), 'larger than the limit'],
  ['nesting', `nodes: ${'['.repeat(100_000)}`, 'nested deeper than the limit of 100'],
  ['aliases', bomb.join('\n'), 'aliases cannot be expanded'],
  ['expanded size', `nodes: [&n { image: ${'a'.repeat(9000)} }${', *n'.repeat(30)}]`, 'with its aliases expanded'],
  ['nodes', `nodes: [${'{},'.repeat(201)}]`, 'the limit is 200'],
])('the limit of %s is stated', (_, body, message) => {
  expect(problemsOf(() => read(header + body))).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test('of very many mistakes, the first are shown', () => {
  const keys = Array.from({ length: 500 }, (_, n) => `key${n}: a`).join('\n');
  for (const body of [keys, `nodes: [${'a,'.repeat(500)}]`]) expect(problemsOf(() => read(body))).toHaveLength(100);
});
