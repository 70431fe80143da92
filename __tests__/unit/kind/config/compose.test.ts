import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { parse } from 'yaml';
import { composeConfig, configText, type Additions } from '../../../../src/kind/config/compose.ts';
import { configHeader, type KindNode } from '../../../../src/kind/config/schema.ts';
import { awkwardText, seeded } from '../../../support/awkward-text.ts';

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
