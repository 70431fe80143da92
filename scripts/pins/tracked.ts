import type { Pins } from '../../src/tools/pins.ts';

/** What Renovate makes of one match. */
export interface Dependency {
  depName?: string;
  currentValue?: string;
  currentDigest?: string;
}

export const referenceOf = ({ depName, currentValue, currentDigest }: Dependency): string =>
  `${depName}:${currentValue}${currentDigest ? `@${currentDigest}` : ''}`;

/** The references that Renovate has to find in the file, and no others: an older kind's images never change. */
export const trackedPins = (pins: Pins): string[] =>
  [
    `kubernetes-sigs/kind:${pins.kind}`,
    `kubernetes/kubernetes:${pins.kubectl}`,
    pins.registryImage,
    ...(pins.nodeImages[pins.kind] ?? []),
  ].sort();
