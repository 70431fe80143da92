import { resolve } from 'node:path';
import { InputError, type Problem } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { homeOf, type World } from '../base/world.ts';
import type { ChecksFile } from '../checks/file/load.ts';
import { loadSuite } from '../checks/file/suite.ts';
import { refuseNameless } from '../docker/node-images.ts';
import { auditObstacle } from '../kind/audit.ts';
import { clusterDomain, refuseOldMirrors, skippedPatchWarnings } from '../kind/config/patches.ts';
import { defaultConfig, nodesOf, readKindConfig, type UserConfig } from '../kind/config/read.ts';
import { publishedPorts } from '../kind/host.ts';
import { shortcutsFor, type Shortcut } from '../kind/shortcuts/shortcuts.ts';
import { defaultKubeconfig, readKubeconfig } from '../kube/user-kubeconfig.ts';
import type { RegistryPlan } from '../registry/registry.ts';
import type { ClusterNode } from '../session/session.ts';
import { pins } from '../tools/pins.ts';
import { isVersionOf, versionOfImage } from '../tools/versions.ts';
import { chooseVersions, versionWarnings, type Versions } from './choose-versions.ts';
import type { RawInputs } from './inputs.ts';
import { clusterName, parseSettings, type Settings } from './settings.ts';

/** Everything that follows from the inputs alone. Making it needs no Docker, and creates nothing. */
export interface Plan extends Versions {
  settings: Settings;
  name: string;
  user: UserConfig;
  nodes: ClusterNode[];
  shortcuts: Shortcut[];
  /** Absent if the API server is to write one. */
  whyNoAuditLog?: string;
  kubeconfig: string;
  registry?: RegistryPlan;
  checks: ChecksFile[];
  warnings: Finding[];
}

const schemes: Record<Settings['registry'], RegistryPlan['schemes']> = {
  true: ['http', 'tls'],
  http: ['http'],
  tls: ['tls'],
  false: [],
};

/** `fallbackName` serves when neither the inputs nor the config name the cluster. */
export function makePlan(world: World, raw: RawInputs, fallbackName = 'kind'): Plan {
  const settings = parseSettings(raw);
  refuseContradictions(settings);
  refuseNameless(settings.load_images, 'load_images');
  const user = settings.config ? readKindConfig(settings.config) : defaultConfig(settings.workers ?? 1);
  if (settings.registry !== 'false') refuseOldMirrors(user);
  const name = settings.cluster_name ?? checkedName(user, fallbackName);
  const kubeconfig = settings.kubeconfig ? absolutePath(settings.kubeconfig, world) : defaultKubeconfig(world.env);
  readKubeconfig(kubeconfig);
  const versions = chooseVersions(settings, user);
  const nodes = nodesOf(name, user.config.nodes);
  return {
    settings,
    name,
    user,
    nodes,
    shortcuts: settings.tune ? shortcutsFor(nodes, user.config) : [],
    whyNoAuditLog: whyNoAuditLog(settings, user),
    ...versions,
    kubeconfig,
    registry:
      settings.registry === 'false'
        ? undefined
        : {
            schemes: schemes[settings.registry],
            asked: { http: settings.registry_port, tls: settings.registry_tls_port },
            image: settings.registry_image ?? pins.registryImage,
            alias: settings.registry_name ?? `${name}-registry`,
            domain: clusterDomain(user),
            allowDelete: settings.registry_enable_delete,
            trust: settings.registry_trust,
            wait: settings.wait,
            taken: publishedPorts(user).map(({ port }) => port),
          },
    checks: loadSuite(world.env, settings.checks, { subject: 'checks' }),
    warnings: [
      ...versionWarnings(settings, user, versions),
      ...skippedPatchWarnings(user, versions.kind.version, versions.nodeImages),
    ],
  };
}

function whyNoAuditLog({ audit, guards, diagnostics }: Settings, user: UserConfig): string | undefined {
  if (!audit) return 'audit is "false"';
  if (guards === 'off') return 'guards is "off"';
  return diagnostics === 'never' ? 'diagnostics is "never"' : auditObstacle(user.config);
}

// No shell stands between a workflow and an input.
const absolutePath = (path: string, { env }: World): string => resolve(path.replace(/^~(?=\/)/, () => homeOf(env)));

function refuseContradictions(settings: Settings): void {
  const { config, workers, node_image: image, kubernetes_version: version } = settings;
  const rules: [broken: unknown, subject: string, message: string][] = [
    [
      settings.checks.length > 0 && settings.install_only,
      'checks',
      'install_only makes no cluster to run them on. Keep one of them.',
    ],
    [
      config && workers !== undefined,
      'workers',
      'nodes are never added to a config. List them there, and leave workers out.',
    ],
    [settings.kubectl_image && settings.kubectl_url, 'kubectl_image', 'kubectl_url is set too. Keep one of them.'],
    [
      settings.registry_port && settings.registry_port === settings.registry_tls_port,
      'registry_tls_port',
      'it is the same as registry_port. Give each a port of its own.',
    ],
    [
      image && version && versionOfImage(image) && !isVersionOf(image, version),
      'kubernetes_version',
      `node_image has another version than ${version}. Keep one of them.`,
    ],
  ];
  const problems = rules.flatMap(([broken, subject, message]): Problem[] => (broken ? [{ subject, message }] : []));
  if (problems.length > 0) throw new InputError(...problems);
}

function checkedName({ config, locate }: UserConfig, fallbackName: string): string {
  const name = config.name || fallbackName;
  const expected = clusterName.safeParse(name).error?.issues[0]?.message;
  if (!expected) return name;
  const source = config.name ? { subject: 'config', ...locate(['name']) } : { subject: 'KIND_CLUSTER_NAME' };
  throw new InputError({ ...source, message: `"${name}" cannot be a cluster's name. Expected ${expected}.` });
}
