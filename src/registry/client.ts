import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { manifestOf, manifestType, streamOf, type Blob, type Image } from './image.ts';

export interface RegistryConnection {
  /** `localhost:PORT`. */
  address: string;
  /** The CA's certificate, for TLS. The server is verified against it alone. */
  ca?: string;
  signal: AbortSignal;
}

const silenceLimit = 60_000;

/** The push of the OCI distribution specification, to a registry without authentication. Returns the digest. */
export async function upload(
  registry: RegistryConnection,
  repository: string,
  tag: string,
  image: Image,
): Promise<string> {
  const base = `/v2/${repository}`;
  await pLimit(3).map([image.config, ...image.layers], async (blob) => {
    const known = await request(registry, 'HEAD', `${base}/blobs/${blob.digest}`, [200, 404]);
    if (known.statusCode === 200) return;
    const started = await request(registry, 'POST', `${base}/blobs/uploads/`, [202]);
    const location = new URL(started.headers.location ?? '', 'http://localhost');
    location.searchParams.set('digest', blob.digest);
    await request(registry, 'PUT', location.pathname + location.search, [201], blob);
  });
  const manifest = manifestOf(image);
  await request(registry, 'PUT', `${base}/manifests/${tag}`, [201], manifest, manifestType);
  return manifest.digest;
}

async function request(
  { address, ca, signal }: RegistryConnection,
  method: string,
  path: string,
  expected: number[],
  body?: Blob,
  contentType = 'application/octet-stream',
): Promise<IncomingMessage> {
  const headers = { 'content-type': contentType, 'content-length': body?.size ?? 0 };
  const options = { method, headers, ca, signal, timeout: silenceLimit };
  const sent = ca
    ? https.request(`https://${address}${path}`, options)
    : http.request(`http://${address}${path}`, options);
  sent.on('timeout', () => sent.destroy(new Error('it stopped answering')));
  try {
    const [[response]] = (await Promise.all([once(sent, 'response'), pipeline(body ? streamOf(body) : [], sent)])) as [
      [IncomingMessage],
      unknown,
    ];
    const answer = await text(response);
    if (!expected.includes(response.statusCode ?? 0)) throw new Error(`HTTP ${response.statusCode} ${answer.trim()}`);
    return response;
  } catch (error) {
    throw new Error(`the push to ${address} failed`, { cause: error });
  }
}
