import { afterAll, expect, test } from '@jest/globals';
import { silentLog } from '../../../src/base/world.ts';
import { clusterContainers } from '../../../src/docker/containers.ts';
import { failing, printing } from '../../support/faults/stubs.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

function listWith(inspect: string) {
  sandbox.write('docker', `#!/bin/sh\nif [ "$1" = ps ]; then echo a; echo b; else ${inspect}; fi`, 0o755);
  return clusterContainers(
    { env: { PATH: sandbox.folder }, log: silentLog, signal: new AbortController().signal },
    'e2e',
  );
}

const worker = (name: string, fields: object = {}) => ({
  Id: name,
  Name: `/${name}`,
  State: { Running: false },
  Config: { Labels: { 'io.x-k8s.kind.role': 'worker' } },
  Mounts: null,
  NetworkSettings: { Ports: null },
  ...fields,
});

test('containers come in the order of their numbers, with their owner and published TCP ports', async () => {
  const Ports = { '25000/tcp': [{ HostPort: '5000' }], '53/udp': [{ HostPort: '53' }], '80/tcp': null };
  const marked = worker('e2e-worker2', {
    Mounts: [{ Destination: '/kindguard/abc+host' }],
    NetworkSettings: { Ports },
  });
  const containers = await listWith(printing(JSON.stringify([worker('e2e-worker10'), marked])));
  expect(containers.map(({ name, owner, ports }) => [name, owner?.sessionId, ports])).toEqual([
    ['e2e-worker2', 'abc', { 25_000: 5000 }],
    ['e2e-worker10', undefined, {}],
  ]);
});

test('one that is removed while they are listed is left out', async () => {
  const inspect = `${printing(JSON.stringify([worker('a')]))}; ${failing('Error: No such container: b')}`;
  expect(await listWith(inspect)).toMatchObject([{ name: 'a' }]);
});

test('a Docker that cannot be asked never reads as no containers', async () => {
  await expect(listWith(`echo []; ${failing('Cannot connect to the Docker daemon')}`)).rejects.toThrow(
    'Cannot connect',
  );
});
