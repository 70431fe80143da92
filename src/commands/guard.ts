import { InputError } from '../base/errors.ts';
import type { World } from '../base/world.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { judgeGuards } from '../lifecycle/judge-guards.ts';
import { guardsSection } from '../analysers/flux/rules-schema.ts';
import { guardSettings, type GuardSettings } from '../analysers/flux/rules.ts';
import type { Guard } from '../analysers/analyser.ts';
import { guards } from '../analysers/analysers.ts';
import type { Command } from './command.ts';

interface Options {
  report?: boolean;
  checks?: string;
  namespace?: string;
  select?: string[];
  requireStrategy?: string[];
  ignore?: string[];
}

export const run: Command<Options> = async (world, names, options) => {
  const chosen = chooseGuards(names);
  const settings = await settingsOf(world, options);
  const target = await chooseTarget(world.env, options);
  const findings = await judgeGuards(world, target, { chosen, settings });
  return { findings, session: target.session, reportOnly: options.report };
};

function chooseGuards(names: string[]): Guard[] {
  const known = guards.map(({ name }) => name);
  const stranger = names.find((name) => !known.includes(name));
  if (stranger !== undefined) {
    throw new InputError({
      subject: 'guard',
      message: `there is no guard "${stranger}". Choose from: ${known.join(', ')}.`,
    });
  }
  return guards.filter(({ name }) => names.length === 0 || names.includes(name));
}

async function settingsOf(
  world: World,
  { checks, namespace, select, requireStrategy, ignore }: Options,
): Promise<GuardSettings> {
  const helmreleases = { namespace, select, requireStrategy, ignore };
  if (checks !== undefined) {
    if (Object.values(helmreleases).some((value) => value?.length)) {
      const message =
        'cannot be used with --namespace, --select, --require-strategy or --ignore. Put them in the file.';
      throw new InputError({ subject: '--checks', message });
    }
    const { readGuardSettings } = await import('../checks/guard-settings.ts');
    return readGuardSettings(world, checks);
  }
  const parsed = guardsSection.safeParse({ helmreleases }, { reportInput: true });
  if (parsed.success) return guardSettings(parsed.data);
  throw new InputError(
    ...parsed.error.issues.map(({ path: [, key], input, message }) => ({
      subject: key === 'requireStrategy' ? '--require-strategy' : `--${String(key)}`,
      message: `${JSON.stringify(input)} ${message}.`,
    })),
  );
}
