import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../base/files.ts';
import type { Session } from '../session/session.ts';
import { guardSettings, mergeSettings, type GuardSettings } from '../analysers/flux/rules.ts';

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
