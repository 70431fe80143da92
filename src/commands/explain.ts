import type { Finding } from '../base/finding.ts';
import { findCauses, findCausesIn } from '../diagnostics/find-causes.ts';
import { chooseTarget } from '../kube/choose-target.ts';
import type { Command } from './command.ts';
import { durationFlag } from './flags.ts';

interface Options {
  namespace?: string[];
  since?: string;
  from?: string;
  html?: string;
}

export const run: Command<Options> = async (world, _, options) => {
  const { namespace: namespaces, since, from } = options;
  const asking = { namespaces, lookBack: since === undefined ? undefined : durationFlag('--since', since) };
  const target = from === undefined ? await chooseTarget(world.env, options) : undefined;
  const { explanation, wasAnythingRead } = await (target
    ? findCauses(world, target, asking)
    : findCausesIn(world, from ?? '', asking));
  const subject = from ?? target?.context ?? '';
  const findings: Finding[] = wasAnythingRead
    ? []
    : [{ check: 'explain', subject, outcome: 'unknown', message: 'nothing could be read' }];
  return { findings, explanation, session: target?.session };
};
