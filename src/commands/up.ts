import { Option } from 'commander';
import { failsStep } from '../base/finding.ts';
import { flagOf, inputNames, type RawInputs } from '../inputs/inputs.ts';
import { pathFolders } from '../inputs/outputs.ts';
import { makePlan } from '../inputs/plan.ts';
import { down } from '../lifecycle/down.ts';
import { factsOf } from '../lifecycle/facts.ts';
import { kindConfigFor } from '../lifecycle/kind-config.ts';
import { up } from '../lifecycle/up.ts';
import { reservePorts } from '../registry/registry.ts';
import type { Session } from '../session/session.ts';
import { userToolStore } from '../tools/tool-store.ts';
import type { Command } from './command.ts';
import { exportLines } from './env.ts';

type Flags = Record<string, string | boolean | undefined>;

export const run: Command<Flags> = async (world, _, flags) => {
  const plan = makePlan(world, inputsFrom(flags), world.env.KIND_CLUSTER_NAME || undefined);
  if (flags.dryRun) {
    const ports = await reservePorts(plan.registry, () => Promise.resolve(true));
    return { findings: plan.warnings, printed: kindConfigFor(plan, ports, { sessionId: 'session', host: 'host' }) };
  }
  let owned: Session | undefined;
  const started = await up(world, plan, { store: userToolStore(world.env), owns: (session) => (owned = session) });
  const { findings, explanation, session, tools } = started;
  if (!session && tools) return { findings, printed: exportLines({}, pathFolders(tools.paths)) };
  // No post step follows a command, so a start that failed cleans up after itself.
  if (owned && owned.state !== 'ready') {
    const ended = await down(world, owned, true);
    return { findings: [...findings, ...ended.findings], explanation: ended.explanation };
  }
  // A check that fails is no failed start, and what it left is worth a look.
  if (session?.state === 'ready' && findings.some(failsStep))
    world.log.info(`The cluster is kept, to look into. To delete it: kindguard down --cluster-name ${plan.name}`);
  if (session?.state === 'ready') world.log.info(`To use it: eval "$(kindguard env --cluster-name ${plan.name})"`);
  return { findings, explanation, session, facts: factsOf(plan, started) };
};

function inputsFrom(flags: Flags): RawInputs {
  return Object.fromEntries(
    inputNames.map((name) => [name, flags[new Option(`--${flagOf(name)}`).attributeName()]?.toString()]),
  );
}
