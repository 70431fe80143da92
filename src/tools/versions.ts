import { InputError } from '../base/errors.ts';
import { readUserFile } from '../base/user-file.ts';
import { pins } from './pins.ts';

/** `v1.2.3` for `1.2.3` or `v1.2.3`; undefined for anything else, such as `latest`. */
export function exactVersion(text: string): string | undefined {
  return /^v?\d+\.\d+\.\d+(-[\w.]+)?$/.test(text) ? `v${text.replace(/^v/, '')}` : undefined;
}

/** The second number, which is what counts in both kind's 0.x and Kubernetes' 1.x. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

/** The Kubernetes version in a node image's tag, if the tag is one. */
export const versionOfImage = (image: string): string | undefined => /:(v1\.\d+\.\d+)(@|$)/.exec(image)?.[1];

/** Reads a `.tool-versions` file, or one that holds nothing but kind's version. */
export function readVersionFile(file: string, wantsKubectl: boolean): { kind: string; kubectl?: string } {
  const rows = readUserFile(file, 'version_file')
    .split('\n')
    .map((text, index) => ({ line: index + 1, words: text.replace(/#.*/, '').trim().split(/\s+/) }))
    .filter(({ words }) => words[0] !== '');
  const refuse = (message: string, line?: number) => new InputError({ subject: 'version_file', message, file, line });
  const versionIn = (line: number, word = '') => {
    const version = exactVersion(word.replace(/^(["'])(.*)\1$/, '$2'));
    if (version) return version;
    throw refuse(`"${word}" is not an exact version. Write one such as ${pins.kind.slice(1)}.`, line);
  };
  const versionOf = (tool: string) => {
    const row = rows.find(({ words }) => words[0] === tool);
    return row && versionIn(row.line, row.words[1]);
  };
  const [first] = rows;
  const kind = versionOf('kind') ?? (first?.words.length === 1 ? versionIn(first.line, first.words[0]) : undefined);
  if (!kind) throw refuse(`it gives no version of kind. Add the line "kind ${pins.kind.slice(1)}".`, first?.line);
  return { kind, kubectl: wantsKubectl ? versionOf('kubectl') : undefined };
}

/** The pinned image for `1.36` or `1.36.4`. */
export function pinnedNodeImage(kindVersion: string, kubernetesVersion: string): string {
  const images = pins.nodeImages[kindVersion] ?? [];
  const image = images.find((each) => isVersionOf(each, kubernetesVersion));
  if (image) return image;
  const pinned = images.map(versionOfImage).join(', ') || 'none';
  throw new InputError({
    subject: 'kubernetes_version',
    message: `no node image of Kubernetes ${kubernetesVersion} is pinned for kind ${kindVersion}. Pinned: ${pinned}. Choose one, or set node_image.`,
  });
}

export const isVersionOf = (image: string, kubernetesVersion: string): boolean =>
  `${versionOfImage(image)}.`.startsWith(`v${kubernetesVersion.replace(/^v/, '')}.`);

/** The pinned kubectl while it is within one minor version of the server; else the server's own version. */
export const kubectlWithinSkew = (serverVersion: string): string =>
  Math.abs(minorOf(pins.kubectl) - minorOf(serverVersion)) <= 1 ? pins.kubectl : serverVersion;
