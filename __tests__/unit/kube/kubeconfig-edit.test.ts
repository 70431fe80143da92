import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { editKubeconfig } from '../../../src/kube/kubeconfig-edit.ts';
import { kubeconfigOf } from '../../support/faults/fake-kind.ts';

const addFrom = kubeconfigOf('kind-e2e', 'https://kind.test');
const add = (text: string) =>
  editKubeconfig(text, 'config', { remove: 'kind-e2e', addFrom, currentContext: 'kind-e2e' });
const remove = (text: string, currentContext: string) =>
  editKubeconfig(text, 'config', { remove: 'kind-e2e', currentContext });
const asKubectl = (text: string): unknown => parse(text, { version: '1.1' });

const kubeconfig = (name: string) => `# Mine.
apiVersion: v1
clusters:
- cluster:
    insecure-skip-tls-verify: yes # Not for long.
    server: https://production.test
  name: ${name}
contexts:
- context:
    cluster: ${name}
    extensions: null
  name: ${name}
current-context: ${name}
kind: Config
preferences: {}
users:
- name: ${name}
  user:
    exec:
      args: [12:30, "0644", 7e10234, 2026-01-05, "~"]
      env:
`;

test.each(['on', 'no', 'Y', 'null', '0644', '1_000', '1e3', '12:30', 'a: b'])(
  'a kubeconfig with the name "%s" comes back as it was written',
  (name) => {
    const text = kubeconfig(`"${name}"`);
    expect(asKubectl(add(text))).toMatchObject({
      clusters: [{ name }, { name: 'kind-e2e', cluster: { 'insecure-skip-tls-verify': true } }],
      'current-context': 'kind-e2e',
    });
    expect(remove(add(text), name)).toBe(text);
  },
);

test.each([
  [
    'comments in empty lists',
    'clusters: # None.\n  []\nusers:\n  # None.\n  []\ncontexts: [] # None.\ncurrent-context: "on"',
  ],
  ['JSON', JSON.stringify({ clusters: [], users: [], contexts: [{ name: 'on' }], 'current-context': 'on' })],
  [
    'anchors',
    'clusters: []\nusers: []\ncontexts: [{ name: "on", context: &c { user: a } }, { name: b, context: { <<: *c } }]\ncurrent-context: "on"',
  ],
])('one with %s means the same afterwards', (_, text) => {
  expect(asKubectl(remove(add(text), 'on'))).toEqual(asKubectl(text));
});

test.each(['', '# Nothing yet.\n', 'apiVersion: v1\nkind: Config\nclusters: null\nusers:\n'])(
  '%j takes the context',
  (text) => {
    expect(asKubectl(add(text))).toEqual(asKubectl(addFrom));
  },
);

test('a list that comes from an alias is refused, and not lost', () => {
  expect(() => add('mine: &list [{ name: a }]\ncontexts: *list')).toThrow('takes its contexts from a YAML alias');
});
