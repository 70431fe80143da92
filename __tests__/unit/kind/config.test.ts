import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { parse } from 'yaml';
import { composeConfig, configText, type Additions } from '../../../src/kind/config/compose.ts';
import { clusterDomain, refuseOldMirrors } from '../../../src/kind/config/patches.ts';
import { configLimits, readKindConfig } from '../../../src/kind/config/read.ts';
import { configHeader, type KindNode } from '../../../src/kind/config/schema.ts';
import { awkwardText, seeded } from '../../support/awkward-text.ts';
import { problemsOf, useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const read = (content: string | Buffer) => readKindConfig(sandbox.write('kind.yaml', content));
const header = 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n';

describe('reading', () => {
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
});

describe('patches', () => {
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  const block = (key: string, ...lines: string[]) => read(`${header}${key}:\n- |-\n  ${lines.join('\n  ')}\n`);

  test.each([
    ['containerdConfigPatches', '# no mirrors here', `[${cri}.registry.mirrors."reg.test"]`],
    ['containerdConfigPatches', `[${cri}.registry]`, 'mirrors."reg.test".endpoint = ["http://reg.test"]'],
    ['containerdConfigPatches', 'version = 3', `[plugins.'io.containerd.cri.v1.images'.registry.mirrors.a]`],
    ['containerdConfigPatchesJSON6902', '[{"op": "add",', '"path": "/plugins/cri/registry/mirrors", "value": {}}]'],
    ['containerdConfigPatches', `[${cri}]`, 'not toml'],
  ])('%s is refused at its own line: %s %s', (key, ...lines) => {
    expect(problemsOf(() => refuseOldMirrors(block(key, ...lines)))).toMatchObject([{ line: 6 }]);
  });

  test('other containerd patches pass', () => {
    const lines = [`[${cri}.registry] # replaces registry.mirrors`, 'config_path = "/mirrors"', `big = ${2n ** 62n}`];
    expect(() => refuseOldMirrors(block('containerdConfigPatches', ...lines))).not.toThrow();
  });

  test.each([
    ['networking:\n    dnsDomain: "corp.test" # ours', 'corp.test'],
    ['networking: { dnsDomain: corp.test }\n  ---\n  kind: InitConfiguration', 'corp.test'],
    ['# dnsDomain: corp.test', 'cluster.local'],
  ])('the DNS domain of %j is %s', (patch, domain) => {
    expect(clusterDomain(block('kubeadmConfigPatches', 'kind: ClusterConfiguration', patch))).toBe(domain);
  });
});

describe('composing', () => {
  const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 2 });
  // A file of UTF-8 cannot hold half a character.
  const text = awkwardText.map((each) => each.toWellFormed());
  const node: fc.Arbitrary<KindNode> = fc.record(
    {
      role: fc.constantFrom('control-plane', 'worker'),
      image: fc.constant('own:1'),
      labels: fc.dictionary(text, text, { maxKeys: 2, noNullPrototype: true }),
      extraMounts: few(fc.record({ hostPath: text, readOnly: fc.boolean() })),
      extraPortMappings: few(fc.record({ hostPort: fc.nat(65_535) })),
    },
    { requiredKeys: [] },
  );
  const config = fc.record({
    nodes: few(node).map((nodes): KindNode[] => [...nodes, {}]),
    featureGates: fc.record({ Gate: fc.boolean() }),
    kubeadmConfigPatches: few(text),
    containerdConfigPatches: few(text),
  });
  const ours: Additions = {
    name: 'ours',
    defaultImage: 'pin:1',
    mounts: [{ hostPath: '/ours' }],
    ports: [{ hostPort: 5000 }],
    kubeadmPatches: ['ours'],
    containerdPatches: ['ours'],
  };

  test("only adds to a config, with the user's patches last and our ports on the first control plane", async () => {
    const property = fc.property(config, (user) => {
      const composed = composeConfig(user, ours);
      const first = user.nodes.findIndex(({ role }) => role !== 'worker');
      expect(composed.featureGates).toEqual(user.featureGates);
      expect(composed.kubeadmConfigPatches).toEqual(['ours', ...user.kubeadmConfigPatches]);
      expect(composed.containerdConfigPatches).toEqual(['ours', ...user.containerdConfigPatches]);
      expect(composed.nodes?.map((node) => ({ ...node, extraPortMappings: node.extraPortMappings ?? [] }))).toEqual(
        user.nodes.map((node, index) => ({
          image: 'pin:1',
          ...node,
          extraMounts: [...(node.extraMounts ?? []), ...ours.mounts],
          extraPortMappings: [...(node.extraPortMappings ?? []), ...(index === first ? ours.ports : [])],
        })),
      );
    });
    await fc.assert(property, seeded);
  });

  test('any text stays the same text in the YAML that kind gets', async () => {
    const property = fc.property(config, (user) => {
      const composed = composeConfig({ ...configHeader, ...user }, ours);
      const written = configText(composed);
      expect(parse(written, { version: '1.1' })).toEqual(composed);
    });
    await fc.assert(property, seeded);
  });
});
