import { expect, test } from '@jest/globals';
import { object, recordingOf, seen } from '../../support/cause-recordings.ts';
import { causeWith, useRepository } from '../../support/places.ts';

const { afterPush } = useRepository();

const role = (name: string) => `kind: ClusterRole
metadata:
  name: ${name}
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list]
- apiGroups:
  - ''
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
`;
const files = {
  'manager.yaml': role('manager'),
  'viewer.yaml': role('viewer'),
  'web.yaml': 'kind: Deployment\nmetadata:\n  name: web\n',
};
const subjects = [{ kind: 'ServiceAccount', namespace: 'shop', name: 'web' }];
const recording = recordingOf(
  1,
  ['manager', 'viewer'].map((name) => seen(0, object('ClusterRole.rbac.authorization.k8s.io', name))),
  seen(
    0,
    object('ClusterRoleBinding.rbac.authorization.k8s.io', 'web', {
      subjects,
      roleRef: { kind: 'ClusterRole', name: 'manager' },
    }),
  ),
);

function locateAfter(resource: string, old: string | RegExp, now = '') {
  const text = `User "system:serviceaccount:shop:web" cannot list resource "${resource}" in API group "" at the cluster scope`;
  const cause = causeWith({ reason: 'forbidden', remedy: 'grant it.', evidence: [{ source: 'audit', text }] });
  const changes = {
    'manager.yaml': role('manager').replace(old, now),
    'viewer.yaml': role('viewer').replaceAll(/, list| {2}- list\n/g, ''),
  };
  return afterPush(files, changes, cause, recording);
}

test.each<[string, string, string | RegExp, number]>([
  ['a line', 'secrets', '  - list\n', 13],
  ['a word of a line', 'configmaps', ', list', 7],
  ['a whole rule', 'secrets', /- apiGroups:\n.*/s, 7],
])('a verb that went with %s is annotated where it was', async (_, resource, old, line) => {
  expect(await locateAfter(resource, old)).toMatchObject({
    place: `manager.yaml:${line}`,
    remedy: 'grant it. Put "list" back in rules.verbs: this change removed it.',
  });
});

test.each([
  ['the rule for the resource', 'secrets', 11],
  ['the role, which has no such rule', 'pods', 3],
])('the verb of another rule or role is not annotated, but %s', async (_, resource, line) => {
  expect(await locateAfter(resource, ', list')).toMatchObject({ place: `manager.yaml:${line}`, remedy: 'grant it.' });
});
