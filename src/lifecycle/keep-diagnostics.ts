import { rm } from 'node:fs/promises';
import type { Explanation } from '../base/cause.ts';
import { messageOf } from '../base/errors.ts';
import { wording, type Finding } from '../base/finding.ts';
import { temporaryFolder } from '../base/scratch.ts';
import { counted } from '../base/text.ts';
import { inPhase, type World } from '../base/world.ts';
import { htmlFile } from '../diagnostics/cause-files.ts';
import { collectDiagnostics, type Diagnostics } from '../diagnostics/collect.ts';
import type { Found } from '../diagnostics/find-causes.ts';
import { artifactName, canUpload, downloadCommand, uploadArtifact, uploadUnzipped } from '../github/artifact.ts';
import { sessionTarget } from '../kube/target.ts';
import { journalPath } from '../recording/journal.ts';
import { addToReport } from '../report/results.ts';
import { hasApiAnswered, type Session } from '../session/session.ts';

/** What the steps of `down` before this one have found. */
export interface Verdict {
  /** The job has, or a guard. */
  failed: boolean;
  findings: Finding[];
  /** Without credentials, for the results. */
  explanation?: Explanation;
  /** For the report. */
  found?: Partial<Found>;
}

export type Collected = Diagnostics | { failure: string };

export interface Kept {
  findings: Finding[];
  /** Where the report opens, if it was uploaded. */
  reportUrl?: string;
  /** They download the artifact, and replay it. */
  replayCommands?: string[];
}

/** Never throws. Gives nothing where none are wanted, or the user is waiting for a cancel to end. */
export async function collectIfWanted(
  world: World,
  session: Session,
  { failed, findings, explanation, found }: Verdict,
  within: number,
): Promise<Collected | undefined> {
  const wanted = session.diagnostics === 'always' || (session.diagnostics === 'failure' && failed);
  if (!wanted || session.state === 'preparing' || world.signal.aborted) return undefined;
  return inPhase(world, 'Collect diagnostics', async (world) => {
    await addToReport(session, findings, { annotated: true, explanation });
    const target = hasApiAnswered(session) ? sessionTarget(session) : undefined;
    const folder = await temporaryFolder(world.env, 'diagnostics');
    return collectDiagnostics(world, { folder, within, session, target, found });
  }).catch((error: unknown) => ({ failure: messageOf(error) }));
}

/** Uploads them where that is possible, and says where they are. It never throws, and at worst warns. */
export async function keepDiagnostics(
  world: World,
  session: Session,
  collected: Collected,
  within: number,
): Promise<Kept> {
  const about = { check: 'diagnostics', subject: session.clusterName };
  const warning = (...lines: string[]): Finding => ({ ...about, outcome: 'warn', ...wording(...lines) });
  if ('failure' in collected) return { findings: [warning(`could not be collected: ${collected.failure}`)] };

  const { folder, files, missing } = collected;
  const gaps = missing.length > 0 ? [warning('some could not be collected', ...missing)] : [];
  const kept = (place: string): Finding => ({
    ...about,
    outcome: 'pass',
    message: `${counted(files.length, 'file')} in ${place}`,
  });
  if (!canUpload(world.env)) return { findings: [kept(folder), ...gaps] };

  const name = artifactName(world.env, session);
  // Side by side, so that they share one budget and neither's failure costs the other.
  const [archive, report] = await inPhase(world, 'Upload diagnostics', (world) =>
    Promise.allSettled([
      uploadArtifact(world, { name, folder, files }, within),
      files.includes(htmlFile) ? uploadUnzipped(world, { name, folder, file: htmlFile }, within) : undefined,
    ]),
  );
  const reportUrl = report.status === 'fulfilled' ? report.value : undefined;
  if (archive.status === 'rejected') {
    const failure = warning(`the upload failed, so they are only in ${folder}`, messageOf(archive.reason));
    return { findings: [failure, ...gaps], reportUrl };
  }
  if (report.status === 'rejected')
    gaps.push(warning(`the report's own upload failed, so open ${htmlFile} in ${name}`, messageOf(report.reason)));
  await rm(folder, { recursive: true, force: true }).catch(() => undefined); // The runner empties its temporary folder.
  const download = files.includes(journalPath('')) ? downloadCommand(world.env, name) : undefined;
  const replayCommands = download ? [download, `kindguard replay ${name}`] : undefined;
  return { findings: [kept(`the artifact ${name}`), ...gaps], reportUrl, replayCommands };
}
