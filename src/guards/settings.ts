import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../base/files.ts';
import type { Location } from '../base/finding.ts';
import type { Session } from '../base/session.ts';
import type { KeyPath } from '../base/yaml-source.ts';
import type { GuardsSection } from './settings-schema.ts';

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

const handedFolder = (session: Session): string => join(session.folder, 'guard-settings');

/** Makes the settings count whenever the session's guards are judged. Calls add up, parallel ones too. */
export function handToPost(session: Session, settings: GuardSettings): void {
  mkdirSync(handedFolder(session), { recursive: true });
  writeJson(join(handedFolder(session), `${hash('sha256', JSON.stringify(settings))}.json`), settings);
}

/** The `helmreleases` input, and all that was handed over since. */
export function sessionSettings(session: Session): GuardSettings {
  const folder = handedFolder(session);
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  const handed = files.sort().map((name) => readJson(join(folder, name)) as GuardSettings);
  return mergeSettings(...handed, guardSettings({ helmreleases: { select: session.helmreleases } }));
}

export const mergeSettings = (...all: GuardSettings[]): GuardSettings => ({
  helmreleases: all.flatMap((settings) => settings.helmreleases),
});
