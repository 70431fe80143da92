import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { auditPatches, turnOnAuditLog } from '../../../src/kind/audit.ts';
import type { KindConfig } from '../../../src/kind/config/schema.ts';
import { kindConfigFor } from '../../../src/lifecycle/kind-config.ts';
import { createSession, openSession, updateSession } from '../../../src/session/session.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();

const merging = (patch: string) => ({ kubeadmConfigPatches: [patch] });
const adding = (path: string, value: unknown) => ({
  kubeadmConfigPatchesJSON6902: [{ kind: 'ClusterConfiguration', patch: JSON.stringify([{ op: 'add', path, value }]) }],
});
const config = (fields: object): RawInputs => ({ config: JSON.stringify(fields) });
const ownFlag = 'apiServer:\n  extraArgs:\n    audit-log-path: /var/log/audit.log';
const hasItsOwn = 'the kind config has its own';

test.each<[string, RawInputs, string | undefined]>([
  ['by default', {}, undefined],
  ['without shortcuts', { tune: 'false' }, undefined],
  ["beside the user's volumes", config(merging('apiServer:\n  extraVolumes: [{ hostPath: /etc/patches }]')), undefined],
  ['beside a comment', config(merging('apiServer: {} # audit-log-path: "-"\n# patches: {}')), undefined],
  ['beside a file of such a name', config(merging('config-file: /etc/audit-log-path.yaml')), undefined],
  ['with audit off', { audit: 'false' }, 'audit is "false"'],
  ['with guards off', { guards: 'off' }, 'guards is "off"'],
  ['with no diagnostics', { diagnostics: 'never' }, 'diagnostics is "never"'],
  ["with the cluster's own flag", config(merging(ownFlag)), hasItsOwn],
  ["with a node's own flag", config({ nodes: [merging(ownFlag)] }), hasItsOwn],
  ['with a flag in a list', config(merging('extraArgs:\n- name: audit-policy-file\n  value: /a')), hasItsOwn],
  ['with a flag in a path', config(adding('/apiServer/extraArgs/audit-webhook-config-file', '/a')), hasItsOwn],
  ['with a folder of patches', config(merging('patches:\n  directory: /a')), `${hasItsOwn} folder of kubeadm patches`],
  ['with one that is added', config(adding('/patches', { directory: '/a' })), `${hasItsOwn} folder of kubeadm patches`],
  [
    'with a mount in our folder',
    config({ nodes: [{ extraMounts: [{ hostPath: '/a', containerPath: '/kindguard/a' }] }] }),
    'the kind config mounts something under /kindguard',
  ],
])('the audit log %s', (_, inputs, reason) => {
  const plan = makePlan(worldWith(sandbox.env), { ...inputs, registry: 'false' });
  expect(plan.whyNoAuditLog).toBe(reason);
  const { kubeadmConfigPatches = [] } = parse(kindConfigFor(plan, {}, { sessionId: 'a', host: 'b' })) as KindConfig;
  expect(kubeadmConfigPatches.filter((patch) => auditPatches.includes(patch))).toEqual(reason ? [] : auditPatches);
});

test('each control plane gets it, and a failure is stored and not thrown', async () => {
  const docker = `#!/bin/sh
    echo "$2" >>"$CALLS"
    [ "$2" = first ] || { echo 'No space left on device' >&2; exit 1; }`;
  sandbox.write('bin/docker', docker, 0o755);
  const calls = sandbox.write('calls', '');
  const session = createSession(sandbox.env, {
    ...{ clusterName: 'a', context: 'kind-a', ownership: 'made', guards: 'fail', diagnostics: 'failure' },
    ...{ helmreleases: [], ignoreFailedClean: false },
  });
  const controlPlanes = ['first', 'second'].map((name) => ({ name, role: 'control-plane' as const }));
  updateSession(session, { nodes: [...controlPlanes, { name: 'worker', role: 'worker' }] });
  await turnOnAuditLog(worldWith({ PATH: `${sandbox.folder}/bin`, CALLS: calls }), session);
  expect(readFileSync(calls, 'utf8').trim().split('\n').sort()).toEqual(['first', 'second']);
  expect(openSession(session.folder).auditLog?.leftOut).toMatch(/could not be turned on: .*No space left/);
});
