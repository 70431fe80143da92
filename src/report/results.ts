import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { readJson, withLock, writeJson, writePrivate } from '../base/files.ts';
import { needsAttention, wording, type Finding } from '../base/finding.ts';
import type { Session } from '../session/session.ts';
import { renderJson } from './json.ts';

/** All that a session's steps and commands have found. `results.json` and `results.xml` are renderings of it. */
export interface Report {
  /** `annotated` says that a runner has shown the finding. */
  findings: (Finding & { annotated: boolean })[];
}

export const resultsFile = ({ folder }: Session): string => join(folder, 'results.json');

const reportFile = ({ folder }: Session): string => join(folder, 'report.json');

/** A session that has been removed takes nothing. */
export async function addToReport(session: Session, findings: Finding[], shown: { annotated: boolean }): Promise<void> {
  if (!existsSync(session.folder)) return;
  const { renderJunit } = await import('./junit.ts');
  await withLock(reportFile(session), () => {
    const report = readReport(session);
    report.findings.push(...findings.map((finding) => ({ ...finding, ...shown })));
    writeJson(reportFile(session), report);
    rmSync(format1File(session), { force: true });
    writePrivate(resultsFile(session), renderJson(report.findings));
    writePrivate(join(session.folder, 'results.xml'), renderJunit(report.findings));
  });
}

/** What calls found while their output went somewhere other than the runner, as it does inside Ginkgo. */
export function unannotatedFindings(session: Session): Finding[] {
  try {
    return readReport(session).findings.filter((finding) => !finding.annotated && needsAttention(finding));
  } catch (error) {
    // The post step asks before it deletes the cluster, which no error may skip.
    const message = `what earlier calls found could not be read: ${messageOf(error)}`;
    return [{ check: 'results', subject: session.clusterName, outcome: 'unknown', message }];
  }
}

function readReport(session: Session): Report {
  const stored = existsSync(reportFile(session)) ? (readJson(reportFile(session)) as Report) : { findings: [] };
  return { ...stored, findings: [...stored.findings, ...format1Findings(session)] };
}

const format1File = ({ folder }: Session): string => join(folder, 'findings.json');

/** A folder of format 1 has a list of calls, and all of a finding's lines in its message. */
function format1Findings(session: Session): Report['findings'] {
  if (!existsSync(format1File(session))) return [];
  return (readJson(format1File(session)) as { findings: Finding[]; heard: boolean }[]).flatMap(({ findings, heard }) =>
    findings.map((finding) => ({ ...finding, ...wording(finding.message), annotated: heard })),
  );
}
