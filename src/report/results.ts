import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { readJson, withLock, writeJson, writePrivate } from '../base/files.ts';
import { needsAttention, type Finding } from '../base/finding.ts';
import type { Session } from '../base/session.ts';
import { renderJson } from './json.ts';

/** What one step or command found. `heard` says that a runner has shown it. */
interface Batch {
  findings: Finding[];
  heard: boolean;
}

export const resultsFile = ({ folder }: Session): string => join(folder, 'results.json');

const batchesFile = ({ folder }: Session): string => join(folder, 'findings.json');

/** Adds to the session's JSON and JUnit results. A session that has been removed takes nothing. */
export async function addResults(session: Session, batch: Batch): Promise<void> {
  if (!existsSync(session.folder)) return;
  const { renderJunit } = await import('./junit.ts');
  await withLock(batchesFile(session), () => {
    const batches = [...readBatches(session), batch];
    const findings = batches.flatMap((each) => each.findings);
    writeJson(batchesFile(session), batches);
    writePrivate(resultsFile(session), renderJson(findings));
    writePrivate(join(session.folder, 'results.xml'), renderJunit(findings));
  });
}

/** What calls found while their output went somewhere other than the runner, as it does inside Ginkgo. */
export function unheardFindings(session: Session): Finding[] {
  try {
    return readBatches(session).flatMap(({ findings, heard }) => (heard ? [] : findings.filter(needsAttention)));
  } catch (error) {
    // The post step asks before it deletes the cluster, which no error may skip.
    const message = `what earlier calls found could not be read: ${messageOf(error)}`;
    return [{ check: 'results', subject: session.clusterName, outcome: 'unknown', message }];
  }
}

const readBatches = (session: Session): Batch[] =>
  existsSync(batchesFile(session)) ? (readJson(batchesFile(session)) as Batch[]) : [];
