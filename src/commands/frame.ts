import { findingsOf, messageOf } from '../base/errors.ts';
import { failsStep, needsAttention, type Finding } from '../base/finding.ts';
import { cancelSignal, type World } from '../base/world.ts';
import { filterFor } from '../credentials/filter.ts';
import { causesToAnnotate, renderAnnotations } from '../github/annotations.ts';
import { addToSummary, claimSummary, isOnRunner, runnerReads } from '../github/runner.ts';
import type { TargetChoice } from '../kube/choose-target.ts';
import { sessionFilter, timeToLearn } from '../recording/cluster-filter.ts';
import { renderCauses } from '../report/causes-text.ts';
import { renderJson } from '../report/json.ts';
import { groupedDisplay, plainDisplay, progressOn, type Display } from '../report/progress.ts';
import { addToReport } from '../report/results.ts';
import { renderText } from '../report/text.ts';
import type { CommandResult } from './command.ts';
import { filteredLog } from './filtered-log.ts';
import { filteredResult, sessionAtWork } from './filtered-result.ts';
import { lastWords } from './last-words.ts';

export type Format = 'text' | 'json' | 'github';

/** Who asks for the work: a command line, or the runner for one of the action's two steps. */
export type Caller = ({ command: string; args: string[]; format?: Format } & TargetChoice) | 'step';

/**
 * The frame of every command and of both steps: progress, findings, annotations, summary, report and exit status.
 * All of it goes through the credentials filter first.
 */
export async function runInFrame(caller: Caller, work: (world: World) => Promise<CommandResult>): Promise<void> {
  const { env, stdout, stderr } = process;
  const isStep = caller === 'step';
  const { command, args, format = isOnRunner(env) ? 'github' : 'text' } = isStep ? asStep : caller;
  const annotates = format === 'github' || isOnRunner(env);
  // A reader that has gone, as `head` does, must not cut a clean-up short.
  for (const stream of [stdout, stderr]) stream.on('error', () => undefined);

  const own = filterFor(env);
  const choice = isStep ? { clusterName: env.STATE_cluster_name || env.INPUT_CLUSTER_NAME } : caller;
  const filter = (session = sessionAtWork(env, choice)) => sessionFilter(own, session);
  const progress = progressOn(await displayFor(format, isStep ? stdout : stderr));
  const log = filteredLog(
    progress,
    (lines, within) => filter().apply(lines, within),
    (title) => own.apply(title),
  );
  const signal = cancelSignal();
  const words = lastWords(env, signal);
  const onCauses = isStep ? words.keep : undefined;
  const unfiltered = await Promise.try(work, { env, log, signal, onCauses }).catch((error: unknown): CommandResult => ({
    findings: findingsOf(error, command, own.apply(args.join(' '))),
    ...(isStep ? { title: 'did not start' } : { printed: '' }),
  }));
  unfiltered.title ??= [command, ...args].join(' ');
  const [result] = await Promise.all([
    filteredResult(unfiltered, filter(unfiltered.session), timeToLearn(signal)),
    log.flush(),
  ]);
  const { title = command, session, printed, facts, jobFailed, reportUrl, relayed = [], earlier = [] } = result;
  const findings = [...result.findings, ...relayed];
  const explanation = words.close() ? undefined : result.explanation;
  // Asking for the causes is no failure, and a job that has none gets no annotation.
  const ofFailure = jobFailed || result.findings.some(failsStep) ? explanation : undefined;

  // stdout is for what was asked for. Where that is a value, or an error stands in its place, findings keep out of it.
  const forPeople = format === 'json' || printed !== undefined ? stderr : stdout;
  if (format === 'json') stdout.write(renderJson(findings, explanation));
  else {
    if (printed) stdout.write(printed);
    const causes = explanation ? renderCauses(explanation) : '';
    forPeople.write(causes);
    forPeople.write(renderText(withoutRepeats(printed ? findings.filter(needsAttention) : findings, causes)));
  }
  if (annotates) forPeople.write(renderAnnotations(findings, env, ofFailure?.causes));
  const summarized = [...earlier, ...findings];
  if (annotates && (summarized.length > 0 || facts || ofFailure) && !printed && (isStep || claimSummary(env)))
    addToSummary(env, {
      title,
      findings: summarized,
      facts,
      jobFailed,
      explanation: ofFailure,
      reportUrl,
      replayCommands: result.replayCommands,
      times: isStep ? progress.times : [],
    });
  if (session) {
    const { runnerPid } = session;
    const annotated = isStep || runnerPid === undefined || (annotates && runnerReads(forPeople.fd, runnerPid));
    const annotatedCauses = annotates ? causesToAnnotate(ofFailure?.causes ?? []) : [];
    // The findings have been shown, and a full disk does not change them.
    await addToReport(session, result.findings, { annotated, explanation: ofFailure, annotatedCauses }).catch(
      (error: unknown) => log.info(`The results file lacks these findings: ${messageOf(error)}`),
    );
  }

  await log.flush();
  const failures = result.reportOnly ? [] : result.findings.filter(failsStep);
  const isBadInput = !isStep && failures.some(({ check }) => check === 'input');
  // Work that overran its deadline may still hold a connection open.
  stderr.write('', () => stdout.write('', () => process.exit(isBadInput ? 2 : Math.min(failures.length, 1))));
}

/** A failed test's finding leads with its cause, for those who see only the finding. */
const withoutRepeats = (findings: Finding[], causes: string): Finding[] =>
  findings.map((finding) => ({
    ...finding,
    evidence: finding.evidence?.filter(({ text }) => !(/^(Cause| +Try): /.test(text) && causes.includes(text))),
  }));

const asStep = { command: 'kindguard', args: [], format: 'github' } satisfies Caller;

async function displayFor(format: Format, stream: NodeJS.WriteStream): Promise<Display> {
  const write = (text: string) => stream.write(text);
  if (format === 'github') return groupedDisplay(write);
  const isLive = stream.isTTY && process.env.TERM !== 'dumb';
  return isLive ? (await import('../report/live-display.ts')).liveDisplay(stream) : plainDisplay(write);
}
