import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { unescape } from 'node:querystring';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../base/errors.ts';
import { issueCertificate } from '../registry/certificates.ts';
import { replayUser } from './access-reviews.ts';
import { Refusal, type Answer } from './answer.ts';
import { answerTo } from './api.ts';
import type { Snapshot } from './snapshot.ts';

const host = '127.0.0.1';

/**
 * Serves until the process ends, and gives the text of a kubeconfig. Every user of the machine can reach loopback, so it
 * demands a token, which kubectl sends only over TLS.
 */
export async function serve(snapshot: Snapshot): Promise<string> {
  const { ca, certificate: cert, key } = await issueCertificate([host]);
  const token = randomBytes(32).toString('hex');
  const server = createServer({ cert, key }, (request, response) => {
    void answerOf(snapshot, request, token).then((answer) => send(answer, request, response));
  });
  await once(server.listen(0, host), 'listening');
  const { port } = server.address() as AddressInfo;
  const name = replayUser;
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: `https://${host}:${port}`, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  return JSON.stringify(kubeconfig, undefined, 2);
}

/** Never rejects. */
async function answerOf(snapshot: Snapshot, request: IncomingMessage, token: string): Promise<Answer> {
  try {
    const { method = '', headers } = request;
    const [given, wanted] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${token}`)];
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted))
      throw new Refusal('Unauthorized', 'Unauthorized');
    const { pathname, searchParams: query } = urlOf(request);
    const path = unescape(pathname).replace(/\/$/, '');
    return answerTo(snapshot, { method, path, query, accept: headers.accept ?? '', body: await buffer(request) });
  } catch (error) {
    if (error instanceof Refusal) return error.answer;
    return new Refusal('InternalError', `the recording cannot answer this, and may be damaged: ${messageOf(error)}`)
      .answer;
  }
}

const urlOf = ({ url = '' }: IncomingMessage): URL => new URL(url, `https://${host}`);

function send(answer: Answer, request: IncomingMessage, response: ServerResponse): void {
  const { code = 200, type = 'application/json', body, warnings = [], staysOpen } = answer;
  const warning = warnings.map((text) => `299 - ${JSON.stringify(text.slice(0, 500).replaceAll(/[^ -~]/g, '?'))}`);
  response.setHeader('warning', warning).writeHead(code, { 'content-type': type });
  if (!staysOpen) return void response.end(body);
  response.flushHeaders();
  response.write(body);
  const seconds = Math.min(Number(urlOf(request).searchParams.get('timeoutSeconds')), 86_400);
  if (seconds > 0) setTimeout(() => response.end(), seconds * 1000).unref();
}
