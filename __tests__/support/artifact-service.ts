import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface ArtifactService {
  /** What a runner gives to an action. */
  env: { ACTIONS_RUNTIME_TOKEN: string; ACTIONS_RESULTS_URL: string };
  /** Finished uploads, as zip files by name. */
  artifacts: Map<string, Buffer>;
  close: () => void;
}

export const uploadSignature = 'signature-of-the-upload';

/** Stands in for GitHub's artifact service and its blob store. `refusal` can answer a new artifact with a 409. */
export async function startArtifactService(refusal: () => Promise<string | undefined>): Promise<ArtifactService> {
  const artifacts = new Map<string, Buffer>();
  const blocks: Buffer[] = [];

  async function answer(url: URL, body: Buffer): Promise<[number, object?]> {
    if (url.pathname.endsWith('/CreateArtifact')) {
      const msg = await refusal();
      const blob = `${url.origin}/account/container/blob?sig=${uploadSignature}`;
      return msg ? [409, { code: 'already_exists', msg }] : [200, { ok: true, signed_upload_url: blob }];
    }
    if (url.pathname.endsWith('/FinalizeArtifact')) {
      artifacts.set((JSON.parse(body.toString()) as { name: string }).name, Buffer.concat(blocks.splice(0)));
      return [200, { ok: true, artifact_id: String(artifacts.size) }];
    }
    if (url.searchParams.get('comp') === 'block') blocks.push(body);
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
  return { env, artifacts, close: () => void server.close() };
}
