import { entryPoint, runToExit } from '../base/process.ts';
import { lastLines } from '../base/text.ts';
import type { Environment, World } from '../base/world.ts';
import type { Session } from '../session/session.ts';

export interface UploadRequest {
  name: string;
  folder: string;
  /** Relative to the folder. */
  files: string[];
}

export interface UploadAnswer {
  error?: string;
}

/** The runner gives these to actions only, so `kindguard down` in a `run` step cannot upload. */
export const canUpload = (env: Environment): boolean => Boolean(env.ACTIONS_RUNTIME_TOKEN && env.ACTIONS_RESULTS_URL);

/** The legs of a matrix share the job's id and the cluster's name, but not the session's random id. */
export function artifactName(env: Environment, { clusterName, id }: Session): string {
  const parts = ['kindguard', env.GITHUB_JOB, clusterName, id];
  return parts.flatMap((part) => (part ? part.replaceAll(/[^\w.-]/g, '_').slice(0, 64) : [])).join('-');
}

export async function uploadArtifact(world: World, request: UploadRequest, within: number): Promise<void> {
  const options = { input: JSON.stringify(request), within };
  // The rest of its stdout holds the upload's signed URL, so no error may quote it.
  const { code, stdout, stderr } = await runToExit(world, process.execPath, [entryPoint('uploader')], options);
  if (code !== 0) throw new Error(`the uploader exited with ${code}: ${lastLines(stderr.trim(), 10)}`);
  const { error } = JSON.parse(lastLines(stdout, 1)) as UploadAnswer;
  if (error) throw new Error(error);
}
