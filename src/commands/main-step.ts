import { addPath, exportVariable, getInput, setOutput } from '@actions/core';
import { findingsOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { seeManual } from '../base/manual.ts';
import type { World } from '../base/world.ts';
import { foreignInputWarnings } from '../github/foreign-inputs.ts';
import type { HabitInputs } from '../github/kind-action-habits.ts';
import { beginState } from '../github/step-state.ts';
import { runnerToolStore } from '../github/tool-cache.ts';
import { inputNames, type RawInputs } from '../inputs/inputs.ts';
import { exportsOf, outputs, pathFolders } from '../inputs/outputs.ts';
import { makePlan } from '../inputs/plan.ts';
import { factsOf } from '../lifecycle/facts.ts';
import { up } from '../lifecycle/up.ts';
import type { Session } from '../session/session.ts';
import type { CommandResult } from './command.ts';

export async function mainStep(world: World): Promise<CommandResult> {
  const result = await start(world).catch((error: unknown): CommandResult => ({
    title: 'did not start',
    findings: findingsOf(error, 'kindguard', ''),
  }));
  return { ...result, findings: [...foreignInputWarnings(world.env), ...result.findings.map(withBuildAdvice)] };
}

async function start(world: World): Promise<CommandResult> {
  const raw: RawInputs = Object.fromEntries(
    inputNames.map((name) => [name, getInput(name, { trimWhitespace: false })]),
  );
  const inputs: HabitInputs = { registry_name: raw.registry_name, kubeconfig: raw.kubeconfig };
  const save = beginState(world.env, { inputs: JSON.stringify(inputs) });
  const plan = makePlan(world, raw);
  let owned: Session | undefined;
  const started = await up(world, plan, {
    store: runnerToolStore,
    runnerPid: process.ppid,
    owns(session) {
      owned = session;
      save({ cluster_name: session.clusterName, session: JSON.stringify(session) });
    },
  });
  // The runner keeps this in memory, where no later step can lose it.
  if (owned) save({ session: JSON.stringify(owned) });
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

/** Nothing tells a step that it runs in the background, so it cannot know whether to wait for what is missing. */
function withBuildAdvice(finding: Finding): Finding {
  const { check, subject, message, advice = [] } = finding;
  const isMissing = check === 'input' && /does not exist|neither a file nor an image/.test(message);
  if (!isMissing || subject === 'config' || subject === 'version_file') return finding;
  const command = subject === 'load_images' ? 'load' : 'check';
  const remedy = `If this is a background step and another step makes that, run "kindguard ${command}" after the "wait" step instead.`;
  return { ...finding, advice: [...advice, `${remedy} ${seeManual('a-background-step-misses-an-image-or-a-file')}`] };
}
