import { chooseTarget } from '../kube/choose-target.ts';
import { withCauses } from '../lifecycle/explain-failure.ts';
import { waitUntilReady } from '../wait/wait-until-ready.ts';
import type { Command } from './command.ts';
import { durationFlag } from './flags.ts';

export const run: Command<{ namespace?: string[]; within: string }> = async (world, _, options) => {
  const { namespace: namespaces = [] } = options;
  const within = durationFlag('--within', options.within);
  const target = await chooseTarget(world.env, options);
  const findings = await waitUntilReady(world, target, { namespaces, within });
  // To look for causes in a cluster that cannot be read would only take as long again.
  const isUnread = findings.some(({ outcome }) => outcome === 'unknown');
  const result = isUnread ? { findings } : await withCauses(world, target, findings, { namespaces });
  return { ...result, session: target.session };
};
