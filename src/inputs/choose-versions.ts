import type { Finding } from '../base/finding.ts';
import type { UserConfig } from '../kind/config/read.ts';
import type { ToolRequest } from '../tools/install.ts';
import { newerKindFor, nodePinFor } from '../tools/node-pins.ts';
import { pins } from '../tools/pins.ts';
import { isVersionOf, kubectlWithinSkew, readVersionFile, versionOfImage } from '../tools/versions.ts';
import type { Settings } from './settings.ts';

export interface Versions {
  kind: ToolRequest;
  kubectl: ToolRequest;
  /** No input says which kubectl to use, so its version follows the node image's name. */
  isKubectlOurChoice: boolean;
  /** For nodes that name none. Absent for a kind without pins, which then uses its own default. */
  pinnedImage?: string;
  /** Those that the nodes will run. */
  nodeImages: string[];
}

/** Picks a kind, a node image and a kubectl that suit each other, as far as the inputs leave them open. */
export function chooseVersions(settings: Settings, { config }: UserConfig): Versions {
  const {
    node_image: forAll,
    kubernetes_version: wanted,
    kind_url,
    kind_sha256,
    kubectl_url,
    kubectl_sha256,
  } = settings;
  const file = settings.version_file ? readVersionFile(settings.version_file, !settings.kubectl_version) : undefined;
  // An address or a hash without a version is that of the default version.
  const givenKind = file?.kind ?? settings.version ?? ((kind_url ?? kind_sha256) && pins.kind);
  const pin = wanted && !forAll ? nodePinFor(wanted, givenKind) : undefined;
  const kind = givenKind ?? (pin && config.nodes.some(({ image }) => !image) ? pin.kind : pins.kind);
  const pinnedImage = pin?.image ?? pins.nodeImages[kind]?.[0];
  const images = config.nodes.map(({ image }) => forAll ?? (image || pinnedImage));

  const server = versionOfImage(images[config.nodes.findIndex(({ role }) => role !== 'worker')] ?? '');
  const givenKubectl = settings.kubectl_version ?? file?.kubectl;
  const hasSource = Boolean(kubectl_url ?? kubectl_sha256 ?? settings.kubectl_image);
  const kubectl = givenKubectl ?? (server && (wanted || !hasSource) ? kubectlWithinSkew(server) : pins.kubectl);
  return {
    kind: { name: 'kind', version: kind, url: kind_url, sha256: kind_sha256 },
    kubectl: { name: 'kubectl', version: kubectl, url: kubectl_url, sha256: kubectl_sha256 },
    isKubectlOurChoice: !givenKubectl && !hasSource,
    pinnedImage,
    nodeImages: [...new Set(images.flatMap((image) => image ?? []))],
  };
}

export function versionWarnings(settings: Settings, user: UserConfig, { kind, nodeImages }: Versions): Finding[] {
  const tooNew = nodeImages.flatMap((image): Finding[] => {
    const needed = newerKindFor(image, kind.version);
    const message = `this image is newer than kind ${kind.version}: the cluster may not start, and "kind load" will fail. Use kind ${needed} or later.`;
    return needed ? [{ check: 'input', subject: image, outcome: 'warn', message }] : [];
  });
  const wanted = settings.node_image ? undefined : settings.kubernetes_version;
  const overruled = user.config.nodes.flatMap(({ image = '' }, index): Finding[] => {
    if (!wanted || !versionOfImage(image) || isVersionOf(image, wanted)) return [];
    const message = `this node runs Kubernetes ${versionOfImage(image)}, though kubernetes_version is ${wanted}. Remove its image, or that input.`;
    return [{ check: 'input', subject: 'config', outcome: 'warn', message, ...user.locate(['nodes', index, 'image']) }];
  });
  return [...tooNew, ...overruled];
}
