import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Cause, Explanation } from '../base/cause.ts';
import { messageOf } from '../base/errors.ts';
import { readJson, withLock, writeJson, writePrivate } from '../base/files.ts';
import { needsAttention, standingFailures, wording, type Finding } from '../base/finding.ts';
import { firstLine } from '../base/text.ts';
import type { Session } from '../session/session.ts';
import { renderJson } from './json.ts';

/** All that a session's steps and commands have found. `results.json` and `results.xml` are renderings of it. */
export interface Report {
  /** `annotated` says that a runner has shown the finding. */
  findings: (Finding & { annotated: boolean })[];
  /** Of the latest failure. */
  explanation?: Explanation;
  /** The causes that a runner has shown, by `causeKey`. */
  annotatedCauses?: string[];
}

export interface Shown {
  annotated: boolean;
  explanation?: Explanation;
  /** Those of its causes that got an annotation. */
  annotatedCauses?: Cause[];
}

const causeKey = ({ subject, reason }: Cause): string => `${subject} ${reason}`;

export const resultsFile = ({ folder }: Session): string => join(folder, 'results.json');

export const reportFile = ({ folder }: Pick<Session, 'folder'>): string => join(folder, 'report.json');

/** A session that has been removed takes nothing. */
export async function addToReport(session: Session, findings: Finding[], shown: Shown): Promise<void> {
  const { annotated, explanation, annotatedCauses = [] } = shown;
  if (!existsSync(session.folder)) return;
  const { renderJunit } = await import('./junit.ts');
  await withLock(reportFile(session), () => {
    const report = readReport(session);
    report.findings.push(...findings.map((finding) => ({ ...finding, annotated })));
    report.explanation = explanation ?? report.explanation;
    if (annotated && annotatedCauses.length > 0) (report.annotatedCauses ??= []).push(...annotatedCauses.map(causeKey));
    writeJson(reportFile(session), report);
    rmSync(format1File(session), { force: true });
    writePrivate(resultsFile(session), renderJson(report.findings, report.explanation));
    writePrivate(join(session.folder, 'results.xml'), renderJunit(report.findings));
  });
}

/** Of a session's folder, or of diagnostics. */
export const storedFindings = (folder: string): Finding[] => readReport({ folder, clusterName: '' }).findings;

/** Marks those that an earlier step has annotated. */
export function withAnnotatedMarked(session: Session, causes: Cause[]): Cause[] {
  const known = new Set(readReport(session).annotatedCauses);
  return causes.map((cause) => (known.has(causeKey(cause)) ? { ...cause, wasAnnotated: true } : cause));
}

/** What calls found while their output went somewhere other than the runner, as it does inside Ginkgo. */
export const unannotatedFindings = (session: Session): Finding[] =>
  readReport(session).findings.filter((finding) => !finding.annotated && needsAttention(finding));

/** The failures that a runner has shown, except those of a check that passed when it was run again. */
export function annotatedFailures(session: Session): Finding[] {
  return standingFailures(readReport(session).findings).filter(({ annotated }) => annotated);
}

/** Never throws, since the post step asks before it deletes the cluster. A damaged report becomes a finding. */
function readReport(session: Pick<Session, 'folder' | 'clusterName'>): Report {
  try {
    const stored = existsSync(reportFile(session)) ? (readJson(reportFile(session)) as Report) : { findings: [] };
    const findings = [...stored.findings, ...format1Findings(session)];
    if (!findings.every(isFinding)) throw new Error('it holds something other than findings');
    // A damaged explanation only costs the results their causes.
    const { explanation, annotatedCauses } = stored as Partial<Report>;
    return {
      findings,
      explanation: Array.isArray(explanation?.causes) ? explanation : undefined,
      annotatedCauses: Array.isArray(annotatedCauses) ? annotatedCauses : undefined,
    };
  } catch (error) {
    const message = `what earlier calls found could not be read: ${firstLine(messageOf(error))}`;
    const about = { check: 'results', subject: session.clusterName };
    return { findings: [{ ...about, outcome: 'unknown', message, annotated: false }] };
  }
}

const isFinding = ({ check, subject, outcome, message }: Finding): boolean =>
  [check, subject, outcome, message].every((field) => typeof field === 'string');

const format1File = ({ folder }: Pick<Session, 'folder'>): string => join(folder, 'findings.json');

/** A folder of format 1 has a list of calls, and all of a finding's lines in its message. */
function format1Findings(session: Pick<Session, 'folder'>): Report['findings'] {
  if (!existsSync(format1File(session))) return [];
  return (readJson(format1File(session)) as { findings: Finding[]; heard: boolean }[]).flatMap(({ findings, heard }) =>
    findings.map((finding) => ({ ...finding, ...wording(finding.message), annotated: heard })),
  );
}
