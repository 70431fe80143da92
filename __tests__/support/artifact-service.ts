import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';

export interface ArtifactService {
  /** What a runner gives to an action. */
  env: { ACTIONS_RUNTIME_TOKEN: string; ACTIONS_RESULTS_URL: string };
  /** Finished uploads, by name. */
  artifacts: Map<string, Buffer>;
  /** Of each upload that was begun, in the order of their ids, which start at 1. */
  mediaTypes: Map<string, string>;
  close: () => void;
}

export const uploadSignature = 'signature-of-the-upload';

/** Stands in for GitHub's artifact service and its blob store. `refusal` can answer a new artifact with a 409. */
export async function startArtifactService(
  refusal: (name: string) => Promise<string | undefined>,
): Promise<ArtifactService> {
  const artifacts = new Map<string, Buffer>();
  const mediaTypes = new Map<string, string>();
  const blobs = new Map<string, Buffer[]>();

  async function answer(url: URL, body: Buffer): Promise<[number, object?]> {
    if (url.pathname.endsWith('/CreateArtifact')) {
      const { name, mime_type } = JSON.parse(body.toString()) as { name: string; mime_type: string };
      const msg = (await refusal(name)) ?? (blobs.has(name) && 'an artifact with this name already exists');
      if (msg) return [409, { code: 'already_exists', msg }];
      mediaTypes.set(name, mime_type);
      blobs.set(name, []);
      return [200, { ok: true, signed_upload_url: `${url.origin}/account/container/${name}?sig=${uploadSignature}` }];
    }
    if (url.pathname.endsWith('/FinalizeArtifact')) {
      const { name } = JSON.parse(body.toString()) as { name: string };
      artifacts.set(name, Buffer.concat(blobs.get(name)!));
      return [200, { ok: true, artifact_id: String([...blobs.keys()].indexOf(name) + 1) }];
    }
    if (url.searchParams.get('comp') === 'block') blobs.get(basename(url.pathname))!.push(body);
    return [201];
  }

  const server = createServer((request, response) => {
    void buffer(request)
      .then((body) => answer(new URL(request.url ?? '', origin), body))
      .then(([status, body]) => response.writeHead(status).end(body && JSON.stringify(body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const claims = Buffer.from(JSON.stringify({ scp: 'Actions.Results:run:job' })).toString('base64url');
  const env = { ACTIONS_RUNTIME_TOKEN: `e30.${claims}.unsigned`, ACTIONS_RESULTS_URL: origin };
  return { env, artifacts, mediaTypes, close: () => void server.close() };
}
