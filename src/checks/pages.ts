import { once } from 'node:events';
import plain, { type IncomingMessage } from 'node:http';
import secure from 'node:https';
import type { V1Service } from '@kubernetes/client-node';
import * as z from 'zod';
import { codeOf, messageOf } from '../base/errors.ts';
import { NotYet } from '../base/poll.ts';
import { lastLines } from '../base/text.ts';
import { mebibyte } from '../base/user-file.ts';
import { ApiError } from '../kube/api.ts';
import { selectorText } from '../kube/label-selector.ts';
import { doesNotExist, labelOf, pathOf, type ObjectRef } from '../kube/object-ref.ts';
import type { Raw } from '../kube/objects.ts';
import { whyUnwell } from '../kube/pod-health.ts';
import { isPodReady, listPods, type Pod } from '../kube/pods.ts';
import { text } from './file/fields.ts';
import { resolveObject } from './object-names.ts';
import { forwardPort } from './port-forward.ts';
import type { Step } from './step.ts';

export const bodyLimit = 32 * mebibyte;

/** How a step names a page. */
export const pageKeys = (words: { service: string; path: string }) => ({
  service: text.optional().describe(words.service),
  pod: text.optional().describe('The name of a pod.'),
  port: z
    .union([z.int().min(1).max(65_535), text])
    .optional()
    .describe('A number or a name. Default: 80, or 443 with `tls`.'),
  path: z
    .string()
    .regex(/^\/[!-~]*$/, 'must start with "/", and be percent-encoded.')
    .optional()
    .describe(`Default: \`${words.path}\`.`),
  tls: z.boolean().optional().describe('Uses HTTPS. The certificate is not verified.'),
  serviceAccount: text.optional().describe('Sends a token of this service account: `name` or `namespace/name`.'),
});

export interface PageAddress {
  service?: string;
  pod?: string;
  port?: number | string;
  path: string;
  tls?: boolean;
  serviceAccount?: string;
}

export interface Page {
  status: number;
  body: string;
}

/** A pod, and its own port. */
export interface Server {
  pod: Pod;
  port: number | string;
}

/** One page, of a pod or of the pods behind a Service. It keeps a forwarded port to each until it is closed. */
export class Pages {
  readonly #step: Step;
  readonly #address: PageAddress & Pick<Server, 'port'>;
  readonly #closed = new AbortController();
  /** By the pod's uid. */
  readonly #tunnels = new Map<string | undefined, { close: AbortController; port: Promise<number> }>();
  #token: string | undefined;

  constructor(step: Step, address: PageAddress) {
    this.#step = step;
    this.#address = { ...address, port: address.port ?? (address.tls ? 443 : 80) };
  }

  titleOf({ pod: { metadata } }: Server): string {
    const { service, path } = this.#address;
    return `${path} of ${service ? `service/${service} (pod/${metadata.name})` : `pod/${metadata.name}`}`;
  }

  /** The pods to ask, by name; at least one. With `orUnready`, a Service that has no ready pod gives its running ones. */
  async servers(signal: AbortSignal, { orUnready = false } = {}): Promise<Server[]> {
    const step = this.#step;
    const { service, pod = '', port, serviceAccount } = this.#address;
    const name = { kind: service ? 'service' : 'pod', namespace: step.namespace, name: service ?? pod };
    const ref = await resolveObject(step, name, signal);
    step.subjects = [ref];
    if (serviceAccount) this.#token ??= await requestToken(step, serviceAccount, signal);
    const object = await step.target.api.find<Pod>(pathOf(ref), { signal });
    if (!object) throw new NotYet(doesNotExist(ref));
    if (service) return this.#behind(ref, object as Raw<V1Service>, orUnready, signal);
    if (!isRunning(object)) throw new NotYet(`${labelOf(ref)} is not running`);
    return [{ pod: object, port }];
  }

  async #behind(ref: ObjectRef, { spec }: Raw<V1Service>, orUnready: boolean, signal: AbortSignal): Promise<Server[]> {
    const wanted = this.#address.port;
    const ports = spec?.ports?.filter(({ protocol = 'TCP' }) => protocol === 'TCP') ?? [];
    const served = ports.find(({ name, port }) => name === wanted || String(port) === String(wanted));
    if (!served) {
      const known = ports.map(({ name, port }) => (name ? `${port} (${name})` : port)).join(', ');
      throw new NotYet(`${labelOf(ref)} has no port ${wanted}${known && `, only ${known}`}`);
    }
    const selector = selectorText({ matchLabels: spec?.selector });
    // Its pods, since its EndpointSlices lag behind them.
    const pods = selector ? await listPods(this.#step.target.api, { namespace: ref.namespace, selector }, signal) : [];
    const running = pods.filter(isRunning);
    const ready = running.filter(
      (pod) => spec?.publishNotReadyAddresses === true || (isPodReady(pod) && !pod.metadata.deletionTimestamp),
    );
    const asked = ready.length === 0 && orUnready ? running : ready;
    if (asked.length === 0) throw new NotYet(`${labelOf(ref)} has no ready endpoint: ${whyNoEndpoint(pods)}`);
    const port = (spec?.clusterIP === 'None' ? undefined : served.targetPort) ?? served.port;
    return asked.map((pod) => ({ pod, port }));
  }

  async get({ pod: { metadata }, port }: Server, signal: AbortSignal): Promise<Page> {
    const { world, target, namespace } = this.#step;
    let tunnel = this.#tunnels.get(metadata.uid);
    if (!tunnel) {
      const close = new AbortController();
      const lasting = { ...world, signal: AbortSignal.any([close.signal, this.#closed.signal, world.signal]) };
      tunnel = { close, port: forwardPort(lasting, target, namespace, `pod/${metadata.name}`, port) };
      this.#tunnels.set(metadata.uid, tunnel);
    }
    try {
      const local = await Promise.race([tunnel.port, once(signal, 'abort').then(() => 0)]);
      signal.throwIfAborted();
      return await get(local, { ...this.#address, token: this.#token }, signal);
    } catch (error) {
      // kubectl ends a forward whose pod refused a connection.
      if (!signal.aborted) {
        tunnel.close.abort();
        this.#tunnels.delete(metadata.uid);
      }
      const cause = signal.aborted ? messageOf(signal.reason) : whyNoAnswer(error);
      throw new Error(`port ${port} of pod/${metadata.name} did not answer: ${cause}`); // eslint-disable-line preserve-caught-error -- it is in the message
    }
  }

  close(): void {
    this.#closed.abort();
  }
}

/** Undefined if the page has that status or, with none, any that means success. */
export function statusProblem({ status, body }: Page, wanted?: number): string | undefined {
  if (wanted ? status === wanted : status >= 200 && status < 300) return undefined;
  return `the status is ${status}, not ${wanted ?? '2xx'}\n${lastLines(body.trim(), 5)}`.trim();
}

/** The forward accepts every connection, so one that the pod refuses is only seen to end. */
const whyNoAnswer = (error: unknown): string =>
  codeOf(error) === 'ECONNRESET' ? `${messageOf(error)}. Check that the pod listens on that port` : messageOf(error);

const isRunning = ({ status }: Pod): boolean => status?.phase === 'Running';

function whyNoEndpoint([pod]: Pod[]): string {
  if (!pod) return 'it selects no pod';
  if (pod.metadata.deletionTimestamp) return `pod/${pod.metadata.name} is being deleted`;
  const why = whyUnwell(pod);
  return `pod/${pod.metadata.name} is not ready${why ? ` (${why})` : ''}`;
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
