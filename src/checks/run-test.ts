import { InputError, messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { DeadlineError, NotYet } from '../base/poll.ts';
import { counted, firstLine } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { World } from '../base/world.ts';
import { readEventsVersion } from '../kube/events.ts';
import { gatherEvidence } from './evidence.ts';
import { stepSchema } from './file/definition.ts';
import type { Test, WrittenStep } from './file/load.ts';
import { parseShape, ShapeError } from './file/shape.ts';
import { fill, TemplateError } from './language/template.ts';
import { fieldOf } from './language/values.ts';
import { subjectOfRef } from './object-names.ts';
import { quoted } from './quotes.ts';
import { NotProvided, type Run, type Step } from './step.ts';
import { verbs, verbsIn } from './steps/verbs.ts';

/** A step of the file, or the undoing of one. */
export interface Task {
  title: string;
  written: WrittenStep;
  work: (step: Step) => Promise<void>;
}

type Verdict = Omit<Finding, 'check' | 'subject'>;

/** After a signal, each clean-up step is stopped when it has taken this long. */
const cleanUpGrace = 20_000;

const showingPause = 1000;

/**
 * One finding for the test's steps, and one for each clean-up step that did not pass and each further warning. Patches
 * that are to be reverted wait in `undoing`, which a file's `setup` leaves for its `finally`.
 */
export const runTest = (world: World, run: Run, test: Test, undoing: Task[] = []): Promise<Finding[]> =>
  runSteps(world, { ...run, applied: new Set(run.applied) }, test, undoing, { reverts: true });

export const runSetup = (world: World, run: Run, setup: Test, undoing: Task[]): Promise<Finding[]> =>
  runSteps(world, run, setup, undoing, { reverts: false });

/** Until its step has passed, reading a name skips the step that reads it. */
export function markUnsaved({ scope }: Run, test: Test): void {
  for (const { fields } of [...test.steps, ...test.finally]) {
    if (typeof fields.save !== 'string' || scope.has(fields.save)) continue;
    scope.set(fields.save, new NotProvided(`the step that saves "${fields.save}" did not pass`));
  }
}

async function runSteps(world: World, run: Run, test: Test, undoing: Task[], { reverts }: { reverts: boolean }) {
  const since = Date.now();
  const stepCount = test.steps.length || test.finally.length + undoing.length;
  const all = [...test.steps, ...test.finally];
  const eventsVersion = all.some(({ fields }) => 'event' in fields)
    ? readEventsVersion(run.target.api, world.signal)
    : undefined;
  await eventsVersion?.catch(() => undefined);

  const warnings: Verdict[] = [];
  const perform = (task: Task, signal: AbortSignal) => {
    const undo: Step['undo'] = (work) => undoing.push({ ...task, title: `revert ${task.title}`, work });
    const warn: Step['warn'] = (message) =>
      warnings.push({
        outcome: 'warn',
        message: `${task.title}: ${run.mask.apply(message)}`,
        ...task.written.location,
      });
    const defaults = {
      holds: 0,
      subjects: [],
      related: [],
      warn,
      location: task.written.location,
      showWait: waitShower(run, task),
    };
    return performTask(task, { ...run, ...defaults, world: { ...world, signal }, eventsVersion, undo }, since);
  };
  const cleanUp: Verdict[] = [];
  const performAtEnd = async (task: Task) => {
    const verdict = await withGrace(run.cancel, (signal) => perform(task, signal));
    if (verdict) cleanUp.push(verdict);
  };
  const revert = async () => {
    for (const task of reverts ? undoing.splice(0).reverse() : []) await performAtEnd(task);
  };

  markUnsaved(run, test);
  let verdict: Verdict | undefined;
  for (const written of test.steps) verdict ??= await perform(taskOf(written), world.signal);
  await revert();
  for (const written of test.finally) await performAtEnd(taskOf(written, 'finally '));
  await revert();

  // A file's `finally` has no other steps whose pass would be worth a finding.
  if (test.steps.length === 0) verdict = cleanUp.shift();
  verdict ??= warnings.shift() ?? {
    outcome: 'pass',
    message: `${counted(stepCount, 'step')} in ${formatDuration(Date.now() - since)}`,
    ...test.location,
  };
  verdict.test ??= { since, until: Date.now(), subjects: [] };
  verdict.took = Date.now() - since;
  return [verdict, ...cleanUp, ...warnings].map((each): Finding => ({ check: 'checks', subject: test.name, ...each }));
}

/** Most steps are done before a line is worth it, and a count that creeps up is no news every 100 ms. */
function waitShower({ progress, mask }: Run, { title, written }: Task): Step['showWait'] {
  let last = { reason: '', at: performance.now() };
  return (error) => {
    const reason = firstLine(mask.apply(messageOf(error)));
    if (reason === last.reason || performance.now() - last.at < showingPause) return;
    last = { reason, at: performance.now() };
    progress.info(`line ${written.location.line}: ${title}: waiting: ${reason}`);
  };
}

function taskOf(written: WrittenStep, prefix = ''): Task {
  const { fields } = written;
  const [verb = 'run'] = verbsIn(fields);
  const work = async (step: Step) => {
    const filled = parseShape(stepSchema, fill(fields, step.scope));
    const { save, namespace = step.namespace, within = step.within, holds = 0 } = filled;
    const result = await verbs[verb].run(fieldOf(filled, verb), Object.assign(step, { namespace, within, holds }));
    if (save) step.scope.set(save, result);
  };
  return { title: prefix + (typeof fields.name === 'string' ? `"${fields.name}"` : verb), written, work };
}

/** Returns nothing for a pass. */
async function performTask({ title, written, work }: Task, step: Step, since: number): Promise<Verdict | undefined> {
  const { log, signal } = step.world;
  const began = performance.now();
  const done = (outcome: string) =>
    log.info(`line ${written.location.line}: ${title}: ${outcome} (${formatDuration(performance.now() - began)})`);
  try {
    signal.throwIfAborted();
    await work(step);
    done('pass');
    return undefined;
  } catch (error) {
    const outcome = signal.aborted ? 'unknown' : outcomeOf(error);
    const lastSeen = step.lastSeen === undefined ? '' : `; last seen: ${messageOf(step.lastSeen)}`;
    const cause = signal.aborted ? messageOf(signal.reason) + lastSeen : messageOf(error);
    done(outcome);
    const subjects = step.subjects.map(subjectOfRef);
    const about = { subjects: [...new Set([...subjects, ...step.related])], applied: [...step.applied] };
    const test = { since, until: Date.now(), ...about };
    // After a signal, the few seconds that are left belong to the clean-up.
    const evidence = step.cancel.aborted ? [] : await gatherEvidence(step);
    return { outcome, ...(await quoted(step, title, cause, evidence)), ...written.location, test };
  }
}

function outcomeOf(error: unknown): Finding['outcome'] {
  if (error instanceof NotProvided) return 'skipped';
  if (error instanceof DeadlineError) return error.outcome;
  return [NotYet, TemplateError, ShapeError, InputError].some((type) => error instanceof type) ? 'fail' : 'unknown';
}

/** Gives the work a signal that a cancel aborts only after the grace. */
async function withGrace<T>(cancel: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const late = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const start = () => (timer = setTimeout(() => late.abort(cancel.reason), cleanUpGrace));
  if (cancel.aborted) start();
  cancel.addEventListener('abort', start);
  try {
    return await work(late.signal);
  } finally {
    cancel.removeEventListener('abort', start);
    clearTimeout(timer);
  }
}
