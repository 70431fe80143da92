import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import * as z from 'zod';
import { projectRoot } from './environment.ts';
import { blobError, serveReplies, twirpError, type Reply } from './results-service.ts';

/** A method of the service, such as `CreateArtifact`; or `block` or `blocklist`, of the blob store. */
type Operation = string;

export interface ArtifactService {
  /** What a runner gives to an action. */
  env: { ACTIONS_RUNTIME_TOKEN: string; ACTIONS_RESULTS_URL: string };
  /** Finished uploads, by name. */
  artifacts: Map<string, Buffer>;
  /** Of each upload that was begun, in the order of their ids, which start at 1. */
  mediaTypes: Map<string, string>;
  /** Every request so far. */
  operations: Operation[];
  /** An answer that replaces the usual one. */
  fault?: (operation: Operation, url: URL) => Promise<Reply | undefined> | Reply | undefined;
  /** Fetches an artifact into the folder as actions/download-artifact would. */
  download: (name: string, folder: string) => Promise<void>;
  close: () => void;
}

export const uploadSignature = 'signature-of-the-upload';

const methods = '/twirp/github.actions.results.api.v1.ArtifactService/';
const ids = { workflow_run_backend_id: 'run', workflow_job_run_backend_id: 'job' };
const claims = Buffer.from(JSON.stringify({ scp: 'Actions.Other Actions.Results:run:job' })).toString('base64url');
const token = `e30.${claims}.unsigned`;

// The messages of @actions/artifact's generated/results/api/v1/artifact.js, in protobuf's JSON form.
const ofJob = z.strictObject({
  workflow_run_backend_id: z.literal('run'),
  workflow_job_run_backend_id: z.literal('job'),
});
const named = ofJob.extend({ name: z.string().regex(/^[^":<>|*?\r\n\\/]+$/) });
const creation = named.extend({ version: z.literal(7), mime_type: z.string() });
const finish = named.extend({ size: z.string(), hash: z.string() });
const listing = ofJob.extend({ id_filter: z.string() });

/**
 * Stands in for GitHub's artifact service and its blob store, and refuses what departs from their protocol. `refusal`
 * can answer a new artifact with a 409.
 */
export async function startArtifactService(
  refusal?: (name: string) => Promise<string | undefined>,
): Promise<ArtifactService> {
  const artifacts = new Map<string, Buffer>();
  const mediaTypes = new Map<string, string>();
  const blocks = new Map<string, Buffer>();
  const blobs = new Map<string, Buffer>();
  const idOf = (name: string) => String([...mediaTypes.keys()].indexOf(name) + 1);
  const signed = (name: string) => `${origin}/account/container/${name}?sig=${uploadSignature}`;

  const calls: Record<string, (message: unknown) => Promise<Reply> | Reply> = {
    async CreateArtifact(message) {
      const { name, mime_type } = creation.parse(message);
      const why = (await refusal?.(name)) ?? (mediaTypes.has(name) && 'an artifact with this name already exists');
      if (why) return twirpError(409, why);
      mediaTypes.set(name, mime_type);
      return { code: 200, body: { ok: true, signed_upload_url: signed(name) } };
    },
    FinalizeArtifact(message) {
      const { name, size, hash: digest } = finish.parse(message);
      const blob = blobs.get(name);
      if (!blob) return twirpError(404, 'nothing was uploaded');
      if (size !== String(blob.length) || digest !== `sha256:${hash('sha256', blob)}`)
        return twirpError(400, 'the size or the hash is not that of the blob');
      artifacts.set(name, blob);
      return { code: 200, body: { ok: true, artifact_id: idOf(name) } };
    },
    ListArtifacts(message) {
      const { id_filter: id } = listing.parse(message);
      const names = [...artifacts.keys()].filter((name) => idOf(name) === id);
      return { code: 200, body: { artifacts: names.map((name) => ({ ...ids, name, database_id: id })) } };
    },
    GetSignedArtifactURL: (message) => ({ code: 200, body: { signed_url: signed(named.parse(message).name) } }),
  };

  async function callMethod({ method, headers }: IncomingMessage, name: string, body: Buffer): Promise<Reply> {
    if (headers.authorization !== `Bearer ${token}`) return twirpError(401, 'the token is wrong');
    const call = method === 'POST' && headers['content-type'] === 'application/json' && calls[name];
    if (!call) return twirpError(404, 'no such method');
    return Promise.try(() => call(JSON.parse(body.toString()))).catch((error: unknown) =>
      twirpError(400, String(error)),
    );
  }

  // https://learn.microsoft.com/rest/api/storageservices/put-block-list
  function useBlob({ method, headers }: IncomingMessage, { pathname, searchParams }: URL, body: Buffer): Reply {
    const name = pathname.replace('/account/container/', '');
    const type = mediaTypes.get(name);
    if (!type || searchParams.get('sig') !== uploadSignature || headers.authorization)
      return blobError(403, 'AuthenticationFailed');
    if (method === 'GET') {
      const disposition = `attachment; filename="${name}"`;
      return {
        code: 200,
        body: blobs.get(name),
        headers: { 'content-type': type, 'content-disposition': disposition },
      };
    }
    if (searchParams.get('comp') === 'block') {
      blocks.set(`${name} ${searchParams.get('blockid')}`, body);
      return { code: 201 };
    }
    const listed = [...body.toString().matchAll(/<Latest>(.*?)<\/Latest>/g)].map(([, id]) =>
      blocks.get(`${name} ${id}`),
    );
    if (!listed.every((block) => block !== undefined)) return blobError(400, 'InvalidBlockList');
    if (headers['x-ms-blob-content-type'] !== type) return blobError(400, 'InvalidHeaderValue');
    blobs.set(name, Buffer.concat(listed));
    return { code: 201 };
  }

  async function answer(request: IncomingMessage): Promise<Reply> {
    const [url, body] = [new URL(request.url ?? '', origin), await buffer(request)];
    const method = url.pathname.startsWith(methods) && url.pathname.slice(methods.length);
    const operation = method || (url.searchParams.get('comp') ?? 'download');
    service.operations.push(operation);
    const fault = await service.fault?.(operation, url);
    return fault ?? (method ? callMethod(request, method, body) : useBlob(request, url, body));
  }

  const { origin, close } = await serveReplies(answer);
  const env = { ACTIONS_RUNTIME_TOKEN: token, ACTIONS_RESULTS_URL: `${origin}/` };

  // The library reads its settings from the process's environment.
  async function download(name: string, path: string): Promise<void> {
    const script = `import client from '@actions/artifact';
      await client.downloadArtifact(${idOf(name)}, ${JSON.stringify({ path })});`;
    await execa(process.execPath, ['--input-type=module'], {
      input: script,
      cwd: projectRoot,
      env: { ...env, GITHUB_SERVER_URL: undefined },
    });
  }

  const service: ArtifactService = { env, artifacts, mediaTypes, operations: [], download, close };
  return service;
}
