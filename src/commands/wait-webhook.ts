import { InputError } from '../base/errors.ts';
import { durationHint, parseDuration } from '../base/time.ts';
import { readProbeFile } from '../checks/file/probe-file.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { waitForWebhooks } from '../webhooks/wait.ts';
import type { Command } from './command.ts';

export const run: Command<{ probe?: string; within: string }> = async (world, names, options) => {
  const within = parseDuration(options.within);
  if (within === undefined) {
    throw new InputError({ subject: '--within', message: `"${options.within}" is not ${durationHint}.` });
  }
  const probe = options.probe === undefined ? undefined : { object: readProbeFile(options.probe) };
  const target = await chooseTarget(world.env, options);
  return { findings: await waitForWebhooks(world, target, { names, within, probe }), session: target.session };
};
