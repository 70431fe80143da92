import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf } from '../base/errors.ts';
import { retryAfter } from '../base/retry-after.ts';
import { formatDuration } from '../base/time.ts';
import type { KubeObject } from './objects.ts';

export interface RequestOptions {
  signal: AbortSignal;
  query?: Record<string, string | number | boolean | undefined>;
  /** Text is sent as it is; anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  /** Default: 15 s. A watch has this long to start. */
  within?: number;
}

export interface Listed<T> {
  items: T[];
  resourceVersion: string;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string; causes?: { reason?: string; message?: string; field?: string }[] };
}

/** The server answered with an error. A failure to reach it is a plain Error. */
export class ApiError extends Error {
  readonly code: number;
  readonly status: Status;

  constructor(code: number, status: Status) {
    super(`${status.reason || code}: ${status.message ?? 'no message'}`);
    this.code = code;
    this.status = status;
  }

  /** The server knows the kind and has no such object. An unknown kind is a 404 too, but names no object. */
  get isAbsent(): boolean {
    return this.code === 404 && Boolean(this.status.details?.name);
  }
}

/** Headers for a list whose objects are not needed whole. An aggregated API that cannot do that sends them whole. */
export const metadataOnly = {
  accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json',
};

/** The same for a watch. */
export const metadataOnlyChanges = { accept: metadataOnly.accept.replace('MetadataList', 'Metadata') };

/** For `catch`: lets one answer of the server's pass, such as 409 for an object that is there already. */
export const unlessCode = (code: number) => (error: unknown) => {
  if (!(error instanceof ApiError && error.code === code)) throw error;
};

const patchTypes = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};

/**
 * The API server, spoken to in raw JSON over kept-alive connections. The client library supplies credentials only:
 * its models drop fields that they do not know, and its requests have no deadline.
 */
export class Api {
  readonly #load: () => Promise<KubeConfig>;
  #config: Promise<KubeConfig> | undefined;
  #agent: http.Agent | undefined;

  constructor(config: KubeConfig | (() => Promise<KubeConfig>)) {
    this.#load = typeof config === 'function' ? config : () => Promise.resolve(config);
  }

  /** The library takes longer to load than all else that a green post step does, so it waits for the first request. */
  static fromFile(kubeconfig: string, context: string): Api {
    return new Api(async () => {
      // The package's root would add all of its generated clients to the bundle.
      const config = new (await import('@kubernetes/client-node/dist/config.js')).KubeConfig();
      try {
        config.loadFromFile(kubeconfig);
      } catch {
        // A syntax error quotes the file, with the key in it.
        throw new Error(`${kubeconfig} is missing or damaged. Run "kindguard down", then "kindguard up".`);
      }
      config.setCurrentContext(context);
      return config;
    });
  }

  /** Requests that it sends one after another share a connection, and so reach one API server of several. */
  withOwnConnection(): Api {
    return new Api(() => (this.#config ??= this.#load()));
  }

  async get<T>(path: string, options: RequestOptions): Promise<T> {
    return JSON.parse(await this.text('GET', path, options)) as T;
  }

  /** Undefined only when the server says that the object does not exist. */
  async find<T>(path: string, options: RequestOptions): Promise<T | undefined> {
    try {
      return await this.get<T>(path, options);
    } catch (error) {
      if (error instanceof ApiError && error.isAbsent) return undefined;
      throw error;
    }
  }

  async list<T = KubeObject>(path: string, options: RequestOptions & { firstPageOnly?: boolean }): Promise<Listed<T>> {
    const items: T[] = [];
    for (let next: string | undefined; ;) {
      const page = await this.get<{ items: T[] | null; metadata: { resourceVersion: string; continue?: string } }>(
        path,
        {
          ...options,
          query: { limit: 500, ...options.query, continue: next },
        },
      );
      items.push(...(page.items ?? []));
      next = page.metadata.continue;
      if (!next || options.firstPageOnly) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  async send<T = KubeObject>(method: 'POST' | 'PUT' | 'DELETE', path: string, options: RequestOptions): Promise<T> {
    return JSON.parse(await this.text(method, path, options)) as T;
  }

  async patch<T = KubeObject>(type: keyof typeof patchTypes, path: string, options: RequestOptions): Promise<T> {
    const headers = { ...options.headers, 'content-type': patchTypes[type] };
    return JSON.parse(await this.text('PATCH', path, { ...options, headers })) as T;
  }

  /** The body of any successful answer, such as a pod's log or the metrics page. */
  async text(method: string, path: string, options: RequestOptions): Promise<string> {
    return this.#exchange(method, path, options, readText);
  }

  /** For an answer that may be too large to hold. */
  async stream<T>(
    path: string,
    options: RequestOptions,
    read: (body: AsyncIterable<Buffer>) => Promise<T>,
  ): Promise<T> {
    return this.#exchange('GET', path, options, read);
  }

  /**
   * Resolves once the server has accepted the watch. The events end when the server closes it; a broken connection
   * throws, and so does an expired version, as an ApiError with code 410.
   */
  async watch<T = KubeObject>(path: string, options: RequestOptions): Promise<AsyncIterable<WatchEvent<T>>> {
    const query = { allowWatchBookmarks: true, ...options.query, watch: true };
    return this.#exchange('GET', path, { ...options, query }, (response) => Promise.resolve(watchEvents<T>(response)));
  }

  async #exchange<T>(
    method: string,
    path: string,
    { signal, query = {}, body, headers, within = 15_000 }: RequestOptions,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const config = await (this.#config ??= this.#load());
    const server = config.getCurrentCluster()?.server;
    if (!server) throw new Error(`the kubeconfig has no cluster for the context "${config.getCurrentContext()}"`);
    const url = new URL(server.replace(/\/$/, '') + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const payload = body === undefined || typeof body === 'string' ? body : JSON.stringify(body);
    const end = performance.now() + within;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error(`no answer in ${formatDuration(within)}`)), within);
    const stop = AbortSignal.any([signal, late.signal]);
    try {
      const options: https.RequestOptions = { method, signal: stop, headers: {} };
      await config.applyToHTTPSOptions(options);
      // The library makes a new agent for each request, which would cost a TLS handshake each time.
      options.agent = this.#agent ??= Object.assign(options.agent as http.Agent, { keepAlive: true });
      for (let retries = 0; ; retries++) {
        const request = (url.protocol === 'http:' ? http : https).request(url, options);
        request.setHeaders(new Map(Object.entries({ ...standardHeaders(payload), ...headers })));
        // After the response has started, a failure surfaces on the response.
        request.on('error', () => undefined);
        const [response] = (await once(request.end(payload), 'response')) as [IncomingMessage];
        const code = response.statusCode ?? 0;
        if (code < 300) return await read(response);
        const refusal = new ApiError(code, statusOf(await readText(response)));
        const pause = askedPause(method, response);
        if (pause === undefined || retries === mostRetries || performance.now() + pause >= end) throw refusal;
        // If the caller's time runs out first, the refusal is what was last seen.
        await sleep(pause, undefined, { signal: stop }).catch(() => Promise.reject(refusal));
      }
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const cause: unknown = stop.aborted ? stop.reason : error;
      // eslint-disable-next-line preserve-caught-error -- the reason for an abort says more than "aborted"
      throw new Error(`the API server did not answer ${method} ${path}: ${messageOf(cause)}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

// As client-go does.
const mostRetries = 10;

/**
 * The server sheds load with 429 before it acts, and from 1.31 on also while a kind's cache fills. After any other
 * error a write may have been carried out.
 */
function askedPause(method: string, { statusCode = 0, headers }: IncomingMessage): number | undefined {
  return statusCode === 429 || (statusCode >= 500 && method === 'GET') ? retryAfter(headers['retry-after']) : undefined;
}

function standardHeaders(payload: string | undefined): Record<string, string> {
  const always = { accept: 'application/json, */*', 'user-agent': 'kindguard' };
  if (payload === undefined) return always;
  return { ...always, 'content-type': 'application/json', 'content-length': String(Buffer.byteLength(payload)) };
}

function statusOf(body: string): Status {
  try {
    const parsed = JSON.parse(body) as Status & { kind?: string };
    if (parsed.kind === 'Status') return parsed;
  } catch {
    // Proxies and unknown paths answer in plain text.
  }
  return { message: body.trim().slice(0, 1000) };
}

// Not readline: it also splits at U+2028, which JSON may hold, and takes a broken stream for a finished one.
async function* watchEvents<T>(response: IncomingMessage): AsyncGenerator<WatchEvent<T>> {
  let unfinished = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
      yield event;
    }
  }
}
