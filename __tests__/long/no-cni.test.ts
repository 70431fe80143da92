import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Finding } from '../../src/base/finding.ts';
import { describeCluster, succeeded } from '../support/cluster.ts';

const cluster = describeCluster('bare');
let findings: Finding[];

beforeAll(async () => {
  const config = cluster.sandbox.write(
    'kind.yaml',
    'networking: { disableDefaultCNI: true }\nnodes: [{ role: control-plane }, { role: worker }]\n',
  );
  // Had it waited for the nodes, it would have run into this deadline and failed.
  ({ findings } = succeeded(
    await cluster.up([`--config=${config}`, '--wait=30s', '--registry-trust=false', '--tune=false']),
  ));
});
afterAll(async () => {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
});

const outcomes = (check: string) =>
  Object.fromEntries(
    findings.filter((finding) => finding.check === check).map(({ subject, outcome }) => [subject, outcome]),
  );

test('without a CNI, the proofs that need one are skipped', async () => {
  expect(await cluster.kubectl(['get', 'nodes', '--no-headers'])).toMatch(/NotReady[^]*NotReady/);
  expect(outcomes('ready')).toEqual({
    'default service account': 'pass',
    'node bare-control-plane': 'skipped',
    'node bare-worker': 'skipped',
    'DNS on bare-control-plane': 'skipped',
    'DNS on bare-worker': 'skipped',
  });
});

test('the registry works all the same, and registry_trust: false skips the trusted pull', () => {
  expect(outcomes('registry')).toEqual({
    'HTTP push': 'pass',
    'HTTP pull on bare-control-plane': 'pass',
    'HTTP pull on bare-worker': 'pass',
    'TLS push': 'pass',
    'untrusted TLS pull on bare-control-plane': 'pass',
    'untrusted TLS pull on bare-worker': 'pass',
    'TLS pull on bare-control-plane': 'skipped',
    'TLS pull on bare-worker': 'skipped',
  });
});

test('tune: false leaves the control plane as kind makes it', async () => {
  const flags = await cluster.kubectl(['get', 'pods', '--namespace=kube-system', '--output=jsonpath={..command}']);
  expect(flags).toContain('--leader-elect=true');
  expect(flags).not.toContain('--leader-elect=false');
});
