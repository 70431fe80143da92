import { waitUntilReady } from '../diagnostics/wait-until-ready.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import { withCauses } from '../lifecycle/explain-failure.ts';
import type { Command } from './command.ts';
import { durationFlag } from './flags.ts';

export const run: Command<{ namespace?: string[]; within: string }> = async (world, _, options) => {
  const { namespace: namespaces = [] } = options;
  const within = durationFlag('--within', options.within);
  const target = await chooseTarget(world.env, options);
  const findings = await waitUntilReady(world, target, { namespaces, within });
  return { ...(await withCauses(world, target, findings, namespaces)), session: target.session };
};
