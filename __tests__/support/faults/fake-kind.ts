import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { shellQuote } from '../../../src/base/text.ts';
import { nodesOf } from '../../../src/kind/config/read.ts';
import type { KindConfig } from '../../../src/kind/config/schema.ts';
import { printing } from './stubs.ts';

export const nodeLabels = (cluster: string, role: string) => ({
  'io.x-k8s.kind.cluster': cluster,
  'io.x-k8s.kind.role': role,
});

const flag = (args: string[], name: string): string =>
  new RegExp(`--${name}[= ](\\S+)`).exec(args.join(' '))?.[1] ?? '';

const configIn = (args: string[]) => parse(readFileSync(flag(args, 'config'), 'utf8')) as KindConfig;

/** Works through `docker` and words its errors as kind does, so that one fault suits both. */
export function performKind(args: string[], apiServer: string): string {
  const name = flag(args, 'name');
  const controlPlane = `${name}-control-plane`;
  switch (args[0]) {
    case 'create':
      return [
        printing(' • Preparing nodes\n'),
        ...nodeRuns(name, configIn(args)),
        printing(' • Starting control-plane\n'),
        viaDocker('exec', '--privileged', controlPlane, 'kubectl', 'create', '-f', '-'),
      ].join('\n');
    case 'get':
      return [
        viaDocker('exec', '--privileged', controlPlane, 'cat', '/etc/kubernetes/admin.conf'),
        printing(kubeconfigOf(`kind-${name}`, apiServer)),
      ].join('\n');
    case 'export':
      return viaDocker('logs', controlPlane);
    default:
      return printing('kind v0.33.0\n');
  }
}

function nodeRuns(cluster: string, { nodes = [] }: KindConfig): string[] {
  return nodesOf(cluster, nodes).map(({ name, role }, index) =>
    viaDocker(
      'run',
      `--name=${name}`,
      ...Object.entries(nodeLabels(cluster, role)).map((pair) => `--label=${pair.join('=')}`),
      ...(nodes[index]?.extraMounts ?? []).map(({ containerPath }) => `--volume=${containerPath}`),
    ),
  );
}

const viaDocker = (...args: string[]): string => `
  { output=$(exec docker ${args.map(shellQuote).join(' ')} 2>&1); } || {
    printf 'ERROR: command "docker ${args[0]}" failed with error: exit status 1\\nCommand Output: %s\\n' "$output" >&2
    exit 1
  }`;

export const kubeconfigOf = (name: string, server: string): string =>
  stringify({
    apiVersion: 'v1',
    kind: 'Config',
    // The client library speaks plain HTTP only with this.
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user: {} }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
