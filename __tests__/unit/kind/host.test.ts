import { afterAll, expect, test } from '@jest/globals';
import { checkDisk, inotifyWarnings, proxyWarnings } from '../../../src/kind/host.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

test('inotify limits are warned of only when they are too low for this many nodes', () => {
  sandbox.write('sys/fs/inotify/max_user_watches', '8192\n');
  sandbox.write('sys/fs/inotify/max_user_instances', '128\n');
  expect(inotifyWarnings(2, sandbox.folder)).toEqual([]);
  expect(inotifyWarnings(5, sandbox.folder)).toMatchObject([
    { outcome: 'warn', message: expect.stringContaining('sysctl fs.inotify.max_user_instances=512') },
    { outcome: 'warn', message: expect.stringContaining('sysctl fs.inotify.max_user_watches=524288') },
  ]);
});

test('a host without inotify gets no warning', () => {
  expect(inotifyWarnings(50, `${sandbox.folder}/none`)).toEqual([]);
});

test.each([
  ['http://user:secret@localhost:3128', 1],
  ['127.0.0.2:3128', 1],
  ['socks5://[::1]:1080', 1],
  ['http://localhost.proxy.test:3128', 0],
  ['', 0],
])('the proxy "%s" gives %i warnings, without its password', (https_proxy, count) => {
  const warnings = proxyWarnings({ https_proxy });
  expect(warnings).toHaveLength(count);
  expect(JSON.stringify(warnings)).not.toContain('secret');
});

test('the disk has to hold every node', () => {
  const engine = { ServerVersion: '29.0.0', DockerRootDir: '/var/lib/docker' };
  expect(() => checkDisk(engine, 2, 2.5e9)).not.toThrow();
  expect(() => checkDisk(engine, 3, 2.5e9)).toThrow(/^disk full: \/var\/lib\/docker has 2.5 GB free, and 3 nodes/);
});
