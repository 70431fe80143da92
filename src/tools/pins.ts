import data from './pins.json' with { type: 'json' };

export interface Pins {
  kind: string;
  kubectl: string;
  registryImage: string;
  /** By kind version, because an image only works with the kind that it was built for. The first is the default. */
  nodeImages: Record<string, string[]>;
  /** By `<tool> <version>`, then by platform, so that a new version can never inherit an old hash. */
  sha256: Record<string, Record<string, string>>;
}

export const pins: Pins = data;
