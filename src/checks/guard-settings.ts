import { InputError } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import type { GuardSettings } from '../analysers/flux/rules.ts';
import { loadChecksFile } from './file/load.ts';

/** The `guards` of a checks file. Its tests do not run, so the files and variables that they need may be missing. */
export function readGuardSettings(world: World, file: string): GuardSettings {
  const { guards } = loadChecksFile(world.env, file, { subject: '--checks', only: [] });
  if (guards) return guards;
  throw new InputError({
    subject: '--checks',
    file,
    message: `${file} has no "guards". Add them, or leave the flag out.`,
  });
}
