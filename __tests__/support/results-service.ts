// What GitHub's services for artifacts and for the cache share: Twirp methods, and a blob store behind signed URLs.
import { createServer, type IncomingMessage } from 'node:http';
import { listen } from './faults/loopback.ts';

export interface Reply {
  code: number;
  body?: object | string | Buffer;
  headers?: Record<string, string>;
}

export const twirpError = (code: number, msg: string): Reply => ({ code, body: { code: 'error', msg } });

export const blobError = (code: number, name: string, message = name): Reply => ({
  code,
  headers: { 'content-type': 'application/xml', 'x-ms-error-code': name },
  body: `<?xml version="1.0" encoding="utf-8"?><Error><Code>${name}</Code><Message>${message}</Message></Error>`,
});

export async function serveReplies(answer: (request: IncomingMessage) => Promise<Reply>) {
  const { port, close } = await listen(
    createServer((request, response) => {
      answer(request).then(
        ({ code, body, headers }) =>
          response
            .writeHead(code, headers)
            .end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body),
        () => response.destroy(),
      );
    }),
  );
  return { origin: `http://127.0.0.1:${port}`, close };
}
