import { InputError } from '../base/errors.ts';
import { nodePins, pinOf, type NodePin } from './pins.ts';
import { isVersionOf, minorOf, versionOfImage } from './versions.ts';

// From each of these on, images have a containerd whose config an older "kind load" cannot read. Kubernetes 1.37 also
// refuses an older kind's kubeadm config. `kubernetes` is the first minor version that no older image had.
const breaks = [
  { kind: 'v0.32.0', kubernetes: 36 },
  { kind: 'v0.27.0', kubernetes: 33 },
];

export const isOlderKind = (version: string, than: string): boolean =>
  version.startsWith('v0.') && (!than.startsWith('v0.') || minorOf(version) < minorOf(than));

/** The oldest kind that works with the image, if the given one is known not to. */
export function newerKindFor(image: string, kindVersion: string): string | undefined {
  const builtFor = pinOf(image)?.kind;
  const minor = minorOf(versionOfImage(image) ?? '');
  const needed = breaks.find(({ kind, kubernetes }) => (builtFor ? !isOlderKind(builtFor, kind) : minor >= kubernetes));
  return needed && isOlderKind(kindVersion, needed.kind) ? needed.kind : undefined;
}

/**
 * The pin for `1.36` or `1.36.4`: the newest one, or the one that was built nearest to the given kind. An older image
 * is preferred to a newer one, since kind keeps supporting those.
 */
export function nodePinFor(kubernetesVersion: string, kindVersion?: string): NodePin {
  const refuse = (message: string) => new InputError({ subject: 'kubernetes_version', message });
  const candidates = nodePins.filter(({ image }) => isVersionOf(image, kubernetesVersion));
  const pin = candidates.find(({ kind }) => !kindVersion || !isOlderKind(kindVersion, kind)) ?? candidates.at(-1);
  if (!pin) throw refuse(whyNotPinned(kubernetesVersion));
  const needed = kindVersion && newerKindFor(pin.image, kindVersion);
  if (!needed) return pin;
  throw refuse(
    `the node images of Kubernetes ${kubernetesVersion} need kind ${needed} or later, and ${kindVersion} was asked for. Raise that version, or leave it out.`,
  );
}

/** What each minor version alone picks, the newest first. */
export function newestOfEachMinor(images: string[]): string[] {
  const byMinor = Map.groupBy(images, (image) => minorOf(versionOfImage(image) ?? ''));
  return [...byMinor].sort(([a], [b]) => b - a).flatMap(([, [newest]]) => newest ?? []);
}

function whyNotPinned(version: string): string {
  const images = nodePins.map(({ image }) => image);
  const ofMinor = images.filter((image) => isVersionOf(image, `1.${minorOf(version)}`));
  const offered = [...new Set((ofMinor.length > 0 ? ofMinor : newestOfEachMinor(images)).map(versionOfImage))];
  const remedy = images.some((image) => isVersionOf(image, `${version}0`) && ofMinor.length === 0)
    ? `YAML reads ${version}0 as the number ${version}, so put it in quotes.`
    : 'Choose one, or set node_image.';
  return `no node image of Kubernetes ${version} is pinned. Pinned: ${offered.join(', ')}. ${remedy}`;
}
