import data from './pins.json' with { type: 'json' };

export interface Pins {
  kind: string;
  kubectl: string;
  registryImage: string;
  /** By the kind that they were built for, the newest first. The first of each list is that kind's default. */
  nodeImages: Record<string, string[]>;
  /** By `<tool> <version>`, then by platform, so that a new version can never inherit an old hash. */
  sha256: Record<string, Record<string, string>>;
}

export const pins: Pins = data;

export interface NodePin {
  image: string;
  /** The version of kind that it was built for. */
  kind: string;
}

export const nodePins: NodePin[] = Object.entries(pins.nodeImages).flatMap(([kind, images]) =>
  images.map((image) => ({ image, kind })),
);

/** By digest, so a mirror's copy is known too. */
export const pinOf = (image: string): NodePin | undefined =>
  nodePins.find((pin) => pin.image.split('@')[1] === image.split('@')[1]);
