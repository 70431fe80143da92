import { expect, test } from '@jest/globals';
import { parse } from 'smol-toml';
import type { ContainerdRegistry } from '../../../src/kind/config/patches.ts';
import { moveToHostFiles } from '../../../src/registry/legacy-settings.ts';

const moved = (registry: ContainerdRegistry) =>
  Object.fromEntries(moveToHostFiles(registry).map(([path, text]) => [path, { ...parse(text) }]));
const mirror = { capabilities: ['pull', 'resolve'], override_path: false };

test("the mirrors of kind 0.13's images keep their order", () => {
  const endpoint = ['https://registry.k8s.io', 'https://k8s.gcr.io'];
  const { host = {} } = moved({ mirrors: { 'k8s.gcr.io': { endpoint } } })['k8s.gcr.io/hosts.toml']!;
  expect(Object.entries(host)).toEqual(endpoint.map((url) => [url, mirror]));
});

test('TLS settings follow their host, as a registry and as a mirror, and logins stay in the config', () => {
  const auth = { username: 'me' };
  const own = { auth, tls: { ca_file: '/ca.crt', cert_file: '/me.crt', key_file: '/me.key' } };
  const registry = {
    mirrors: { '*': { endpoint: ['own.test:8443/v2/cache', 'localhost:5001'] } },
    configs: { 'own.test:8443': own, 'registry-1.docker.io': { tls: { insecure_skip_verify: true } } },
  };
  const tls = { ca: '/ca.crt', client: [['/me.crt', '/me.key']] };
  const host = {
    'https://own.test:8443/v2/cache': { ...mirror, override_path: true, ...tls },
    'http://localhost:5001': mirror,
  };
  expect(moved(registry)).toEqual({
    '_default/hosts.toml': { host },
    'own.test:8443/hosts.toml': { ...tls, host },
    'docker.io/hosts.toml': { skip_verify: true, host },
  });
  expect(registry).toEqual({ configs: { 'own.test:8443': { auth }, 'registry-1.docker.io': {} } });
});

test('a table with nothing that clashes gives no file', () => {
  expect(moved({ config_path: '/certs.d', configs: { 'own.test': {} } })).toEqual({});
});
