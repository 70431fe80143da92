import type { V1APIService, V1Node } from '@kubernetes/client-node';
import { objectsOf } from '../history/objects.ts';
import type { Raw } from '../kube/objects.ts';
import { readVerbs } from './access-reviews.ts';
import type { Kind, Snapshot } from './snapshot.ts';

/** What the server has at a path that names no kind. Clients fall back to these from aggregated discovery. */
export function discoveryAt(snapshot: Snapshot, path: string): object | undefined {
  if (path === '/version') return versionOf(snapshot);
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs: [] };
  const groups = groupsOf(snapshot);
  if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups };
  const group = groups.find(({ name }) => path === `/apis/${name}`);
  if (group) return { kind: 'APIGroup', apiVersion: 'v1', ...group };
  const kinds = [...snapshot.kinds.values()].filter(
    (kind) => path === `/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}`,
  );
  const resources = kinds.map(resourceOf).sort((a, b) => a.name.localeCompare(b.name));
  return kinds[0] && { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: kinds[0].apiVersion, resources };
}

const resourceOf = ({ plural, singular, kind, namespaced, shortNames, categories, objects }: Kind) => ({
  ...{ name: plural, singularName: singular, kind, namespaced, shortNames, categories },
  verbs: objects ? readVerbs : [],
});

/** In the server's order, which decides what a name such as `ingresses` means where two groups have it. */
function groupsOf({ kinds }: Snapshot) {
  const services = (kinds.get('apiservices.apiregistration.k8s.io')?.objects ?? []) as Raw<V1APIService>[];
  const priorities = new Map(services.map(({ spec }) => [spec?.group, spec?.groupPriorityMinimum]));
  // It has no APIService of its own, and comes first.
  const priorityOf = (group: string) => priorities.get(group) ?? (group === 'apiregistration.k8s.io' ? 18_000 : 0);
  return [...Map.groupBy(kinds.values(), ({ group }) => group)]
    .filter(([name]) => name)
    .sort(([a], [b]) => priorityOf(b) - priorityOf(a) || a.localeCompare(b))
    .map(([name, members]) => {
      const versions = [...new Set(members.map(({ version }) => version))]
        .sort(byMaturity)
        .map((version) => ({ groupVersion: `${name}/${version}`, version }));
      return { name, versions, preferredVersion: versions[0] };
    });
}

const immaturity = (version: string): number => (version.includes('alpha') ? 2 : Number(version.includes('beta')));

const byMaturity = (a: string, b: string): number =>
  immaturity(a) - immaturity(b) || b.localeCompare(a, 'en', { numeric: true });

/** The nodes' version stands in for the server's. In a kind cluster they are the same. */
function versionOf({ recording }: Snapshot) {
  const node = objectsOf<Raw<V1Node>>(recording, 'nodes')[0]?.last.state.status?.nodeInfo;
  const gitVersion = node?.kubeletVersion ?? 'v0.0.0-unknown';
  const [major, minor] = gitVersion.slice(1).split('.');
  return { major, minor, gitVersion, platform: node && `${node.operatingSystem}/${node.architecture}` };
}
