import { findingsOf } from '../base/errors.ts';
import { failsStep, needsAttention } from '../base/finding.ts';
import { cancelSignal } from '../base/world.ts';
import { renderAnnotations } from '../github/annotations.ts';
import { addToSummary, isOnRunner, runnerReads } from '../github/runner.ts';
import { renderJson } from '../report/json.ts';
import { groupedDisplay, plainDisplay, progressOn, type Display } from '../report/progress.ts';
import { addResults } from '../report/results.ts';
import { renderText } from '../report/text.ts';
import type { Command, CommandResult } from './command.ts';

type Format = 'text' | 'json' | 'github';

/** The frame of every command: progress, findings in the chosen format, the session's results, and the exit status. */
export async function execute(
  name: string,
  run: Command<never>,
  args: string[],
  options: { format?: Format },
): Promise<void> {
  const { env, stdout, stderr } = process;
  const format = options.format ?? (isOnRunner(env) ? 'github' : 'text');
  const annotates = format === 'github' || isOnRunner(env);
  // A reader that has gone, as `head` does, must not cut a clean-up short.
  for (const stream of [stdout, stderr]) stream.on('error', () => undefined);

  const log = progressOn(await displayFor(format));
  const result = await Promise.try(run, { env, log, signal: cancelSignal() }, args, options as never).catch(
    (error: unknown): CommandResult => ({ findings: findingsOf(error, name, args.join(' ')), printed: '' }),
  );
  const { findings, session, printed, reportOnly } = result;

  // stdout is for what was asked for. Where that is a value, or an error stands in its place, findings keep out of it.
  const forPeople = format === 'json' || printed !== undefined ? stderr : stdout;
  if (format === 'json') stdout.write(renderJson(findings));
  else {
    if (printed) stdout.write(printed);
    forPeople.write(renderText(printed ? findings.filter(needsAttention) : findings));
  }
  if (annotates) forPeople.write(renderAnnotations(findings, env));
  if (annotates && findings.length > 0 && !printed)
    addToSummary(env, { title: [name, ...args].join(' '), findings, facts: result.facts });
  if (session)
    await addResults(session, {
      findings,
      heard: session.runnerPid === undefined || (annotates && runnerReads(forPeople.fd, session.runnerPid)),
    });

  const failed = !reportOnly && findings.some(failsStep);
  const status = failed ? (findings.some((finding) => finding.check === 'input' && failsStep(finding)) ? 2 : 1) : 0;
  // Work that overran its deadline may still hold a connection open.
  stderr.write('', () => stdout.write('', () => process.exit(status)));
}

async function displayFor(format: Format): Promise<Display> {
  const write = (text: string) => process.stderr.write(text);
  if (format === 'github') return groupedDisplay(write);
  const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  return isLive ? (await import('../report/live-display.ts')).liveDisplay(process.stderr) : plainDisplay(write);
}
