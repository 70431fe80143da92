import type { Location } from '../../base/finding.ts';
import { fitsGlob } from '../../base/glob.ts';
import type { KeyPath } from '../../base/yaml-source.ts';
import type { GuardsSection } from './rules-schema.ts';

const ruleKinds = ['select', 'requireStrategy', 'ignore'] as const;

/** One pattern that a user gave, with the place where it stands. */
export interface ReleaseRule extends Location {
  kind: (typeof ruleKinds)[number];
  /** `[namespace/]name`, with `*`. */
  pattern: string;
}

export interface GuardSettings {
  helmreleases: ReleaseRule[];
}

/** `locate` gives the place of a path within the section, such as `['helmreleases', 'select', 0]`. */
export function guardSettings(section: GuardsSection, locate: (path: KeyPath) => Location = () => ({})): GuardSettings {
  const { namespace, ...patterns } = section.helmreleases ?? {};
  return {
    helmreleases: ruleKinds.flatMap((kind) =>
      (patterns[kind] ?? []).map((pattern, index) => ({
        kind,
        pattern: namespace && !pattern.includes('/') ? `${namespace}/${pattern}` : pattern,
        ...locate(['helmreleases', kind, index]),
      })),
    ),
  };
}

export const mergeSettings = (...all: GuardSettings[]): GuardSettings => ({
  helmreleases: all.flatMap((settings) => settings.helmreleases),
});

/** Whether `[namespace/]name`, with `*`, fits a release's `namespace/name`. No namespace means any. */
export const fitsPattern = (pattern: string, release: string): boolean =>
  fitsGlob(pattern.includes('/') ? pattern : `*/${pattern}`, release);
