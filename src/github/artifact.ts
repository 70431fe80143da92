import { copyFileSync, rmSync } from 'node:fs';
import { extname, join } from 'node:path';
import { entryPoint, runToExit } from '../base/process.ts';
import { lastLines } from '../base/text.ts';
import type { Environment, World } from '../base/world.ts';
import type { Session } from '../session/session.ts';

export interface UploadRequest {
  name: string;
  folder: string;
  /** Relative to the folder. */
  files: string[];
  /** Uploads one file as it is. */
  skipArchive?: boolean;
}

/** What the uploader reads. It answers within that time, since only it knows what the service has said so far. */
export interface TimedRequest extends UploadRequest {
  within: number;
}

export interface UploadAnswer {
  id?: number;
  error?: string;
}

/** The runner gives these to actions only, so `kindguard down` in a `run` step cannot upload. */
export const canUpload = (env: Environment): boolean => Boolean(env.ACTIONS_RUNTIME_TOKEN && env.ACTIONS_RESULTS_URL);

/** The legs of a matrix share the job's id and the cluster's name, but not the session's random id. */
export function artifactName(env: Environment, { clusterName, id }: Session): string {
  const parts = ['kindguard', env.GITHUB_JOB, clusterName, id];
  return parts.flatMap((part) => (part ? part.replaceAll(/[^\w.-]/g, '_').slice(0, 64) : [])).join('-');
}

/** For the user's own machine. It unpacks the artifact into a folder of its name. Undefined where the run is not known. */
export function downloadCommand(env: Environment, name: string): string | undefined {
  const { GITHUB_SERVER_URL: server = '', GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = env;
  const host = URL.parse(server)?.host ?? 'github.com';
  if (!repository || !run) return undefined;
  return `gh run download ${run} --repo ${host === 'github.com' ? '' : `${host}/`}${repository} --name ${name} --dir ${name}`;
}

/** Gives the artifact's address, where the run's is known. */
export async function uploadArtifact(
  world: World,
  request: UploadRequest,
  within: number,
): Promise<string | undefined> {
  const options = { input: JSON.stringify({ ...request, within } satisfies TimedRequest), within };
  const { code, stdout, stderr } = await runToExit(world, process.execPath, [entryPoint('uploader')], options);
  if (code !== 0) throw new Error(`the uploader exited with ${code}: ${unsigned(lastLines(stderr.trim(), 10))}`);
  const { id, error } = JSON.parse(stdout) as UploadAnswer;
  if (error) throw new Error(unsigned(error));
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = world.env;
  return server && repository && run && id ? `${server}/${repository}/actions/runs/${run}/artifacts/${id}` : undefined;
}

// A proxy's refusal may quote the upload's URL, whose signature lets anyone write the blob.
export const unsigned = (text: string): string => text.replaceAll(/(?<=sig=|sig%3D)[^\s&"']+/g, '[redacted]');

/** Uploads one file unzipped, so that a browser opens it from the run's page. */
export async function uploadUnzipped(
  world: World,
  { name, folder, file }: { name: string; folder: string; file: string },
  within: number,
): Promise<string | undefined> {
  // Such an artifact takes the name of its file, and no two of a run may share one.
  const copy = name + extname(file);
  try {
    copyFileSync(join(folder, file), join(folder, copy));
    return await uploadArtifact(world, { name: copy, folder, files: [copy], skipArchive: true }, within);
  } finally {
    rmSync(join(folder, copy), { force: true });
  }
}
