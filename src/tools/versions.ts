import { InputError } from '../base/errors.ts';
import { readUserFile } from '../base/user-file.ts';
import { pinOf, pins } from './pins.ts';

/** `v1.2.3` for `1.2.3` or `v1.2.3`; undefined for anything else, such as `latest`. */
export function exactVersion(text: string): string | undefined {
  return /^v?\d+\.\d+\.\d+(-[\w.]+)?$/.test(text) ? `v${text.replace(/^v/, '')}` : undefined;
}

/** The second number, which is what counts in both kind's 0.x and Kubernetes' 1.x. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

/** The Kubernetes version of a node image, if its digest is a pinned one or its tag starts with a version. */
export const versionOfImage = (image: string): string | undefined =>
  /:(v1\.\d+\.\d+)(-[\w.-]+)?(@|$)/.exec(pinOf(image)?.image ?? image)?.[1];

export const isVersionOf = (image: string, kubernetesVersion: string): boolean =>
  `${versionOfImage(image)}.`.startsWith(`v${kubernetesVersion.replace(/^v/, '')}.`);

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

/** https://kubernetes.io/releases/version-skew-policy/#kubectl */
export const isWithinSkew = (kubectlVersion: string, serverVersion: string): boolean =>
  Math.abs(minorOf(kubectlVersion) - minorOf(serverVersion)) <= 1;

/** The pinned kubectl if it will do; else the server's own version. */
export const kubectlWithinSkew = (serverVersion: string): string =>
  isWithinSkew(pins.kubectl, serverVersion) ? pins.kubectl : serverVersion;
