import { join } from 'node:path';
import { entryPoint } from '../base/entry-points.ts';
import { messageOf } from '../base/errors.ts';
import type { Finding } from '../base/finding.ts';
import { lastLines, runToExit } from '../base/process.ts';
import type { Session } from '../base/session.ts';
import type { Environment, World } from '../base/world.ts';
import type { Diagnostics } from '../diagnostics/collect.ts';

export interface UploadRequest {
  name: string;
  folder: string;
  files: string[];
}

export interface UploadAnswer {
  error?: string;
}

/** The runner gives these to actions only, so `kindguard down` in a `run` step cannot upload. */
export const canUpload = (env: Environment): boolean => Boolean(env.ACTIONS_RUNTIME_TOKEN && env.ACTIONS_RESULTS_URL);

/** The legs of a matrix share the job's id and the cluster's name, but not the session's random id. */
export function artifactName(env: Environment, { clusterName, id }: Pick<Session, 'clusterName' | 'id'>): string {
  const parts = ['kindguard', env.GITHUB_JOB, clusterName, id];
  return parts.flatMap((part) => (part ? part.replaceAll(/[^\w.-]/g, '_').slice(0, 64) : [])).join('-');
}

/** Never throws: a failed upload is a warning. */
export async function uploadDiagnostics(
  world: World,
  name: string,
  { folder, files }: Diagnostics,
  within: number,
): Promise<Finding> {
  const about = { check: 'diagnostics', subject: name };
  const request: UploadRequest = { name, folder, files: files.map((file) => join(folder, file)) };
  const answer = await runUploader(world, request, within).catch((error: unknown) => ({ error: messageOf(error) }));
  return answer.error
    ? { ...about, outcome: 'warn', message: `the upload failed, so they are only in ${folder}\n${answer.error}` }
    : { ...about, outcome: 'pass', message: `${files.length} files, uploaded as an artifact of this run` };
}

async function runUploader(world: World, request: UploadRequest, within: number): Promise<UploadAnswer> {
  const input = JSON.stringify(request);
  const { code, stdout, stderr } = await runToExit(world, process.execPath, [entryPoint('uploader')], {
    input,
    within,
  });
  if (code !== 0) return { error: `the uploader exited with ${code}: ${lastLines(stderr.trim(), 10)}` };
  return JSON.parse(lastLines(stdout, 1)) as UploadAnswer;
}
