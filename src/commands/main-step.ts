import { addPath, exportVariable, getInput, saveState, setOutput } from '@actions/core';
import type { World } from '../base/world.ts';
import { runnerToolStore } from '../github/tool-cache.ts';
import { inputNames } from '../inputs/inputs.ts';
import { exportsOf, outputs, pathFolders } from '../inputs/outputs.ts';
import { makePlan } from '../inputs/plan.ts';
import { factsOf } from '../lifecycle/facts.ts';
import { up } from '../lifecycle/up.ts';
import type { Session } from '../session/session.ts';
import type { CommandResult } from './command.ts';

export async function mainStep(world: World): Promise<CommandResult> {
  const plan = makePlan(
    world,
    Object.fromEntries(inputNames.map((name) => [name, getInput(name, { trimWhitespace: false })])),
  );
  let owned: Session | undefined;
  const started = await up(world, plan, {
    store: runnerToolStore,
    runnerPid: process.ppid,
    owns(session) {
      owned = session;
      saveState('session_folder', session.folder);
      saveState('session_id', session.id);
      saveState('session', session);
    },
  });
  // The runner keeps this in memory, where no later step can lose it.
  if (owned) saveState('session', owned);
  const { findings, explanation, session, tools } = started;
  for (const folder of pathFolders(tools?.paths)) addPath(folder);
  // After a failure too, for steps that look into it.
  if (session) {
    for (const [name, { of }] of Object.entries(outputs)) setOutput(name, of(session) ?? '');
    for (const [name, value] of Object.entries(exportsOf(session))) exportVariable(name, value);
  }
  return {
    title: session ? `up ${plan.name}` : 'install',
    findings,
    explanation,
    session,
    facts: factsOf(plan, started),
  };
}
