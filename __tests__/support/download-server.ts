import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { issueCertificate } from '../../src/registry/certificates.ts';

/** A body, a status, or whatever the function does with the response. */
export type Answer = string | number | ((response: ServerResponse) => void);

export interface DownloadServer {
  origin: string;
  requests: { url: string; authorization?: string }[];
  close: () => void;
}

export const sha256Of = (text: string | Uint8Array): string => createHash('sha256').update(text).digest('hex');

/** A program that says its version, as kind and kubectl do. */
export const toolScript = (version: string): string => `#!/bin/sh\necho ${version}\n`;

/** Each path gives its answers in turn, and then repeats the last. Any other path is not found. */
export async function serveDownloads(answers: Record<string, Answer[]>): Promise<DownloadServer> {
  const requests: DownloadServer['requests'] = [];
  const server = createServer(({ url = '', headers }, response) => {
    const turns = answers[url] ?? [404];
    const answer = turns[requests.filter((each) => each.url === url).length] ?? turns.at(-1)!;
    requests.push({ url, authorization: headers.authorization });
    if (typeof answer === 'function') answer(response);
    else if (typeof answer === 'number') response.writeHead(answer).end('<p>later</p>');
    else response.end(answer);
  });
  return listening(server, requests);
}

/**
 * A proxy that forwards nothing: it answers in the name of the real download sites, so that a test sees the real URLs.
 * A client has to trust `ca`.
 */
export async function standInForUpstream(
  answer: (url: string) => string | undefined,
): Promise<DownloadServer & { ca: string }> {
  const { ca, certificate, key } = await issueCertificate(['github.com', 'api.github.com', 'dl.k8s.io']);
  const requests: DownloadServer['requests'] = [];
  const sites = createSecureServer({ cert: certificate, key, allowHTTP1: true }, (request, response) => {
    const url = `https://${request.headers.host ?? request.authority}${request.url}`;
    requests.push({ url });
    const body = answer(url);
    if (body === undefined) response.writeHead(404).end();
    else response.writeHead(url.startsWith('https://api.') ? 403 : 200).end(body);
  });
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    sites.emit('connection', socket);
  });
  return { ...(await listening(proxy, requests)), ca };
}

async function listening(server: Server, requests: DownloadServer['requests']): Promise<DownloadServer> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

/** A refusal with a Retry-After header. */
export const busy =
  (code: number, pause: string): Answer =>
  (response) =>
    response.writeHead(code, { 'retry-after': pause }).end();
