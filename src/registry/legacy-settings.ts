import { stringify } from 'smol-toml';
import type { ContainerdRegistry, LegacyTls } from '../kind/config/patches.ts';

// containerd's CRI does not start with `mirrors` or, before 2.0, `configs.*.tls` beside a `config_path`. A hosts.toml
// can say the same: https://github.com/containerd/containerd/blob/main/docs/hosts.md

const dockerHub = { name: 'docker.io', server: 'registry-1.docker.io' };

export const hasLegacyTls = ({ configs = {} }: ContainerdRegistry): boolean =>
  Object.values(configs).some(({ tls }) => tls);

export function dropLegacyTls({ configs = {} }: ContainerdRegistry): void {
  for (const config of Object.values(configs)) delete config.tls;
}

/** Takes those settings out of the table. Returns pairs of a path inside the hosts folder and its text. */
export function moveToHostFiles(registry: ContainerdRegistry): [string, string][] {
  const { mirrors = {}, configs = {} } = registry;
  const tlsOf = (host: string) => hostTls(configs[host]?.tls ?? {});
  const withTls = Object.keys(configs).filter((host) => configs[host]?.tls);
  const names = [
    ...Object.keys(mirrors),
    ...withTls.map((host) => (host === dockerHub.server ? dockerHub.name : host)),
  ];
  const files = [...new Set(names)].map((name): [string, string] => {
    const { endpoint = [] } = mirrors[name] ?? mirrors['*'] ?? {};
    const hosts = endpoint.map(endpointUrl).map((url) => {
      const path = url.pathname === '/' ? '' : url.pathname;
      const settings = { capabilities: ['pull', 'resolve'], override_path: path !== '', ...tlsOf(url.host) };
      return [url.origin + path, settings] as const;
    });
    // The top level is about the registry itself, which is tried after its mirrors.
    const toml = { ...tlsOf(name === dockerHub.name ? dockerHub.server : name), host: Object.fromEntries(hosts) };
    return [`${name === '*' ? '_default' : name}/hosts.toml`, stringify(toml)];
  });
  delete registry.mirrors;
  dropLegacyTls(registry);
  return files;
}

function endpointUrl(endpoint: string): URL {
  if (endpoint.includes('://')) return new URL(endpoint);
  return new URL(`${/^(localhost|127\.0\.0\.1|\[::1\])([:/]|$)/.test(endpoint) ? 'http' : 'https'}://${endpoint}`);
}

const hostTls = ({ insecure_skip_verify, ca_file, cert_file, key_file }: LegacyTls) => ({
  skip_verify: insecure_skip_verify,
  ca: ca_file || undefined,
  client: cert_file && key_file ? [[cert_file, key_file]] : undefined,
});
