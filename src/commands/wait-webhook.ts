import { readProbeFile } from '../checks/file/probe-file.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { waitForWebhooks } from '../webhooks/wait.ts';
import type { Command } from './command.ts';
import { durationFlag } from './flags.ts';

export const run: Command<{ probe?: string; within: string }> = async (world, names, options) => {
  const within = durationFlag('--within', options.within);
  const probe = options.probe === undefined ? undefined : { object: readProbeFile(options.probe) };
  const target = await chooseTarget(world.env, options);
  return { findings: await waitForWebhooks(world, target, { names, within, probe }), session: target.session };
};
