import { once } from 'node:events';
import plain, { type IncomingMessage } from 'node:http';
import secure from 'node:https';
import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { NotYet } from '../../base/poll.ts';
import { lastLines } from '../../base/text.ts';
import { mebibyte } from '../../base/user-file.ts';
import { ApiError } from '../../kube/api.ts';
import { doesNotExist, labelOf } from '../../kube/object-ref.ts';
import { podsOf } from '../../kube/pods.ts';
import { needs, oneOf, text, textKeys } from '../file/fields.ts';
import { textProblem } from '../language/text-match.ts';
import { resolveObject } from '../object-names.ts';
import { forwardPort } from '../port-forward.ts';
import { defineVerb, type Step } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

export const bodyLimit = 32 * mebibyte;

const schema = z
  .strictObject({
    service: text.optional().describe('The name of a Service. One of its pods is asked.'),
    pod: text.optional().describe('The name of a pod.'),
    port: z
      .union([z.int().min(1).max(65_535), text])
      .optional()
      .describe('A number or a name. Default: 80, or 443 with `tls`.'),
    path: z
      .string()
      .regex(/^\/[!-~]*$/, 'must start with "/", and be percent-encoded.')
      .optional()
      .describe('Default: `/`.'),
    tls: z.boolean().optional().describe('Uses HTTPS. The certificate is not verified.'),
    serviceAccount: text.optional().describe('Sends a token of this service account: `name` or `namespace/name`.'),
    status: z.int().min(100).max(599).optional().describe('The status. Default: any from 200 to 299.'),
    ...textKeys,
  })
  .check(
    oneOf(['service', 'pod']),
    oneOf(['contains', 'matches'], { required: false }),
    needs('absent', ['contains', 'matches']),
  );

type Args = z.infer<typeof schema>;

interface Page {
  status: number;
  body: string;
}

export const http = defineVerb({
  summary: 'Waits until a page of a Service or a pod is as described: for metrics and health pages.',
  schema,
  waits: true,
  saves: ['body', 'status'] satisfies (keyof Page)[],
  async run(args, step) {
    const { service, pod = '', tls, port = tls ? 443 : 80, path = '/', serviceAccount } = args;
    const name = { kind: service ? 'service' : 'pod', namespace: step.namespace, name: service ?? pod };
    let tunnel: { close: AbortController; port: Promise<number> } | undefined;
    let token: string | undefined;
    try {
      return await eventually(step, async (signal) => {
        const ref = await resolveObject(step, name, signal);
        step.subjects = [ref];
        if (serviceAccount) token ??= await requestToken(step, serviceAccount, signal);
        if (!tunnel) {
          const pods = await podsOf(step.target.api, ref, signal);
          if (!pods) throw new NotYet(doesNotExist(ref));
          if (!pods.some(({ status }) => status?.phase === 'Running'))
            throw new NotYet(`${labelOf(ref)} has no running pod`);
          const close = new AbortController();
          const world = { ...step.world, signal: AbortSignal.any([close.signal, signal]) };
          tunnel = { close, port: forwardPort(world, step.target, step.namespace, labelOf(ref), port) };
        }
        const { close } = tunnel;
        const page = await tunnel.port
          .then((local) => get(local, { tls, path, token }, signal))
          .catch((error: unknown) => {
            // A forward stays with its pod, which may have been replaced.
            close.abort();
            tunnel = undefined;
            throw new Error(`port ${port} of ${labelOf(ref)} did not answer: ${messageOf(error)}`);
          });
        insist(pageProblem(args, page), `${path} of ${labelOf(ref)}`);
        return page;
      });
    } finally {
      tunnel?.close.abort();
    }
  },
});

function pageProblem(args: Args, { status, body }: Page): string | undefined {
  if (args.status ? status === args.status : status >= 200 && status < 300) return textProblem(body, args);
  return `the status is ${status}, not ${args.status ?? '2xx'}\n${lastLines(body.trim(), 5)}`.trim();
}

async function requestToken({ target, namespace, mask }: Step, account: string, signal: AbortSignal): Promise<string> {
  const [name = '', home = namespace] = account.split('/').reverse().map(encodeURIComponent);
  try {
    const path = `/api/v1/namespaces/${home}/serviceaccounts/${name}/token`;
    const { status } = await target.api.send<{ status: { token: string } }>('POST', path, {
      signal,
      body: { spec: {} },
    });
    mask.hide(status.token);
    return status.token;
  } catch (error) {
    throw error instanceof ApiError && error.isAbsent ? new NotYet(error.message) : error;
  }
}

async function get(
  port: number,
  { tls, path, token }: { tls?: boolean; path: string; token?: string },
  signal: AbortSignal,
) {
  const request = (tls ? secure : plain).get({
    ...{ host: '127.0.0.1', port, path, agent: false },
    headers: token ? { authorization: `Bearer ${token}` } : {},
    // Metrics servers sign their own certificates. The forward, which the API server vouches for, picks the peer.
    rejectUnauthorized: false,
    signal: AbortSignal.any([signal, AbortSignal.timeout(15_000)]),
  });
  // After the response has started, a failure surfaces on the response.
  request.on('error', () => undefined);
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  let body = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    body += chunk;
    if (body.length > bodyLimit) throw new Error(`the page is larger than the limit of ${bodyLimit / mebibyte} MiB`);
  }
  return { status: response.statusCode ?? 0, body } satisfies Page;
}
