import { expect, test } from '@jest/globals';
import { clusterDomain, refuseOldMirrors } from '../../../../src/kind/config/patches.ts';
import { readKindConfig } from '../../../../src/kind/config/read.ts';
import { problemsOf, useSandbox } from '../../../support/inputs.ts';

const sandbox = useSandbox();
const read = (content: string | Buffer) => readKindConfig(sandbox.write('kind.yaml', content));
const header = 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n';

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
