import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../src/base/files.ts';
import type { Outcome } from '../../src/base/finding.ts';

export interface TraceEvent {
  reason: string;
  type: string;
  message: string;
  count?: number;
}

export type TraceStep =
  | { status: object }
  | { spec: object }
  | { event: TraceEvent }
  | { deleting: true }
  | { deleted: true }
  | { recreate: true };

/** The writes that helm-controller makes to one HelmRelease, and the outcome that they call for if it is selected. */
export interface Trace {
  name: string;
  spec: object;
  steps: TraceStep[];
  expected: Outcome;
}

export const recordingsFolder = '__tests__/fixtures/flux-recordings';

export const readTrace = (file: string): Trace => withDeletionsMarked(readJson(file) as Trace);

export const readRecording = (name: string): Trace => readTrace(join(recordingsFolder, `${name}.json`));

export const readTraces = (folder: string): Trace[] =>
  readdirSync(folder)
    .filter((file) => file.endsWith('.json'))
    .map((file) => readTrace(join(folder, file)));

/** A trace that only says `recreate` means that the deletion began just before the uninstall that precedes it. */
function withDeletionsMarked(trace: Trace): Trace {
  const { steps } = trace;
  const recreated = steps.findIndex((step) => 'recreate' in step);
  const uninstalled = steps.findLastIndex(
    (step, index) => index < recreated && 'event' in step && step.event.reason === 'UninstallSucceeded',
  );
  if (uninstalled < 0 || steps.some((step) => 'deleting' in step)) return trace;
  return { ...trace, steps: steps.toSpliced(uninstalled, 0, { deleting: true }) };
}
