import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import type { Descriptor, OciDocument } from '../docker/stored-images.ts';
import { manifestOf, manifestType, streamOf, type Blob, type Image } from './image.ts';

export interface RegistryConnection {
  /** `localhost:PORT`. */
  address: string;
  /** The CA's certificate, for TLS. The server is verified against it alone. */
  ca?: string;
  signal: AbortSignal;
  /** Told of each piece of a request's body. */
  onSent?: (bytes: number) => unknown;
}

export interface Destination {
  repository: string;
  tag: string;
}

interface Request {
  method: string;
  path: string;
  expected: number[];
  body?: Blob;
  headers?: Record<string, string>;
}

const silenceLimit = 60_000;
const parallelBlobs = 3;

const documentTypes = [
  manifestType,
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
];

/** Throws unless a registry answers, with the right certificate. */
export const ping = (registry: RegistryConnection): Promise<unknown> =>
  request(registry, { method: 'GET', path: '', expected: [200] });

/** The push of the OCI distribution specification, to a registry without authentication. */
export function upload(registry: RegistryConnection, to: Destination, image: Image): Promise<void> {
  return publish(registry, to, image, async (blob) => {
    const blobs = `${to.repository}/blobs`;
    const known = await request(registry, { method: 'HEAD', path: `${blobs}/${blob.digest}`, expected: [200, 404] });
    if (known.statusCode === 200) return;
    const started = await request(registry, { method: 'POST', path: `${blobs}/uploads/`, expected: [202] });
    const location = new URL(started.headers.location ?? '', 'http://localhost');
    location.searchParams.set('digest', blob.digest);
    const path = location.pathname.replace(/^\/v2\//, '') + location.search;
    await request(registry, { method: 'PUT', path, expected: [201], body: blob });
  });
}

/** Gives a further name to an image whose blobs are in another repository. No layer is sent. */
export function mount(
  registry: RegistryConnection,
  to: Destination,
  image: Image<Descriptor>,
  from: string,
): Promise<void> {
  return publish(registry, to, image, ({ digest }) => {
    const path = `${to.repository}/blobs/uploads/?${new URLSearchParams({ mount: digest, from }).toString()}`;
    return request(registry, { method: 'POST', path, expected: [201] });
  });
}

/** The manifest or index that has this tag or digest. */
export async function readDocument(
  registry: RegistryConnection,
  repository: string,
  reference: string,
): Promise<OciDocument> {
  const path = `${repository}/manifests/${reference}`;
  const headers = { accept: documentTypes.join(', ') };
  return JSON.parse((await request(registry, { method: 'GET', path, expected: [200], headers })).answer) as OciDocument;
}

async function publish<Part extends Descriptor>(
  registry: RegistryConnection,
  { repository, tag }: Destination,
  image: Image<Part>,
  provide: (blob: Part) => Promise<unknown>,
): Promise<void> {
  await pLimit(parallelBlobs).map([image.config, ...image.layers], provide);
  const path = `${repository}/manifests/${tag}`;
  const headers = { 'content-type': manifestType };
  await request(registry, { method: 'PUT', path, expected: [201], body: manifestOf(image), headers });
}

async function request(
  { address, ca, signal, onSent }: RegistryConnection,
  { method, path, expected, body, headers: given }: Request,
): Promise<Pick<IncomingMessage, 'statusCode' | 'headers'> & { answer: string }> {
  const headers = { 'content-type': 'application/octet-stream', 'content-length': body?.size ?? 0, ...given };
  const options = { method, headers, ca, signal, timeout: silenceLimit };
  const sent = ca
    ? https.request(`https://${address}/v2/${path}`, options)
    : http.request(`http://${address}/v2/${path}`, options);
  sent.on('timeout', () => sent.destroy(new Error('it stopped answering')));
  const counted = async function* () {
    for await (const chunk of body ? (streamOf(body) as AsyncIterable<Buffer>) : []) {
      onSent?.(chunk.length);
      yield chunk;
    }
  };
  try {
    const [[response]] = (await Promise.all([once(sent, 'response'), pipeline(counted, sent)])) as [
      [IncomingMessage],
      unknown,
    ];
    const answer = await text(response);
    if (!expected.includes(response.statusCode ?? 0)) throw new Error(`HTTP ${response.statusCode} ${answer.trim()}`);
    return { statusCode: response.statusCode, headers: response.headers, answer };
  } catch (error) {
    throw new Error(`the push to ${address} failed`, { cause: error });
  }
}
