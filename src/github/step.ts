import { findingsOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { cancelSignal, type World } from '../base/world.ts';
import type { Summary } from '../report/markdown.ts';
import { groupedDisplay, progressOn } from '../report/progress.ts';
import { renderText } from '../report/text.ts';
import { renderAnnotations } from './annotations.ts';
import { addToSummary } from './runner.ts';

export interface StepResult extends Omit<Summary, 'times'> {
  /** What earlier calls found unheard. It is shown, and has no say in this step's status. */
  relayed?: Finding[];
  /** The findings never change the step's status. */
  reportOnly?: boolean;
}

/** The frame of the action's two steps: progress, log, annotations, summary and status. */
export async function runStep(work: (world: World) => Promise<StepResult>): Promise<void> {
  const write = (text: string) => process.stdout.write(text);
  const log = progressOn(groupedDisplay(write));
  const { env } = process;
  const {
    relayed = [],
    reportOnly,
    ...summary
  } = await work({ env, log, signal: cancelSignal() }).catch((error: unknown): StepResult => ({
    title: 'did not start',
    findings: findingsOf(error, 'kindguard', ''),
  }));
  const findings = [...summary.findings, ...relayed];
  const exitCode = !reportOnly && summary.findings.some(failsStep) ? 1 : 0;
  if (findings.length > 0 || summary.facts) addToSummary(env, { ...summary, findings, times: log.times });
  // Work that overran its deadline may still hold a connection open.
  process.stdout.write(renderText(findings) + renderAnnotations(findings, env), () => process.exit(exitCode));
}
