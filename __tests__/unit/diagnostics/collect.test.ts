import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { silentLog } from '../../../src/base/world.ts';
import { collectDiagnostics } from '../../../src/diagnostics/collect.ts';
import { Api } from '../../../src/kube/api.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

const pod = (namespace: string, name = 'app') => ({
  metadata: { namespace, name },
  status: { containerStatuses: [{ name: 'main', restartCount: 0, state: { running: {} } }] },
});

let sandbox: Sandbox;
let server: Server;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => {
  server.close().closeAllConnections();
  sandbox.remove();
});

/** Collects from a cluster with three pods, in which one kind of read has a fault. */
async function collect(faulty: string, fault: 'forbidden' | 'hangs') {
  server = createServer(({ url = '' }, response) => {
    const items = url.startsWith('/api/v1/pods')
      ? [pod('default'), pod('kube-system'), pod('kube-system', 'etcd-a')]
      : [];
    if (!url.includes(faulty)) response.end(JSON.stringify({ items, metadata: {} }));
    else if (fault === 'forbidden') response.writeHead(403).end('not for you');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = new KubeConfig();
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  config.loadFromClusterAndUser({ name: 'fake', server: address, skipTLSVerify: true }, { name: 'fake' });
  const kubectl = sandbox.write('kubectl', '#!/bin/sh\necho described\n', 0o755);
  const target = { api: new Api(config), context: 'fake', kubeconfig: '', kubectl };
  const world = { env: {}, log: silentLog, signal: new AbortController().signal };
  return collectDiagnostics(world, { folder: join(sandbox.folder, 'out'), within: 3000, target });
}

test('a read that hangs is named, and costs no other part', async () => {
  const { folder, files, missing } = await collect('/events', 'hangs');
  expect(missing).toEqual([expect.stringMatching(/^events: time ran out after/)]);
  expect(files).toEqual(expect.arrayContaining(['pods/default/app/main.log', 'describe/pods.txt']));
  expect(readFileSync(join(folder, 'index.txt'), 'utf8')).toMatch(/^Not collected:\nevents: time ran out/);
});

test("without the Secrets, the logs of the job's pods stay out", async () => {
  const { files, missing } = await collect('/secrets', 'forbidden');
  expect(missing).toEqual([expect.stringMatching(/^the logs of the job's pods.*not for you/)]);
  expect(files.filter((file) => file.startsWith('pods/'))).toEqual(['pods/kube-system/etcd-a/main.log']);
});

test("a log that cannot be read does not hide another pod's", async () => {
  const { files, missing } = await collect('/default/pods/app/log', 'forbidden');
  expect(missing).toEqual([expect.stringMatching(/^pod logs: 1 of 3 are missing/)]);
  expect(files).toContain('pods/kube-system/app/main.log');
});
