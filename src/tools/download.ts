import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { retryAfter } from '../base/retry-after.ts';
import { counted } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { World } from '../base/world.ts';

// tool-cache's downloadTool cannot be cancelled, has no overall time limit, and pauses 10 to 20 s between tries.
const pauses = [250, 1000, 3000, 8000];
const timeLimit = 180_000;
const silenceLimit = 20_000;

export class DownloadError extends Error {}

class HttpError extends Error {
  readonly isFinal: boolean;
  readonly askedPause: number;

  constructor(status: number, text: string, askedPause?: number) {
    const asked = askedPause ? `, and asks to wait ${formatDuration(askedPause)}` : '';
    super(`HTTP ${status} ${text}`.trim() + asked);
    // GitHub's rate limit may be a 403.
    const mayPass = status >= 500 || status === 408 || status === 429 || (status === 403 && askedPause !== undefined);
    this.isFinal = !mayPass;
    this.askedPause = askedPause ?? 0;
  }
}

/** Hands the body to `save`, and tries again after a failure that may pass. `what` names the file in the error. */
export async function download<T>(
  world: World,
  what: string,
  url: string,
  save: (body: AsyncIterable<Uint8Array>) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.any([world.signal, AbortSignal.timeout(timeLimit)]);
  const end = performance.now() + timeLimit;
  for (let attempt = 1; ; attempt++) {
    try {
      return await fetchOnce({ ...world, signal }, new URL(url), save);
    } catch (error) {
      world.signal.throwIfAborted();
      const { isFinal = false, askedPause = 0 } = error instanceof HttpError ? error : {};
      const pause = Math.max(pauses[attempt - 1] ?? Infinity, askedPause);
      if (isFinal || signal.aborted || performance.now() + pause >= end) {
        const tried = `${shownUrl(url)} (${counted(attempt, 'attempt')})`;
        throw new DownloadError(`could not download ${what} from ${tried}: ${messageOf(error)}`, { cause: error });
      }
      world.log.info(`${what}: ${messageOf(error)}; trying again`);
      await (world.sleep?.(pause) ?? sleep(pause, undefined, { signal: world.signal }));
    }
  }
}

/** A mirror's address can hold a password or a signed query. */
export function shownUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

async function fetchOnce<T>(
  { env, signal }: World,
  url: URL,
  save: (body: AsyncIterable<Uint8Array>) => Promise<T>,
): Promise<T> {
  const { EnvHttpProxyAgent, fetch } = (await import('undici')).default;
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
    headersTimeout: silenceLimit,
    bodyTimeout: silenceLimit,
  });
  const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const headers = url.username ? { authorization: `Basic ${login}` } : undefined;
  try {
    const response = await fetch(url.origin + url.pathname + url.search, { dispatcher, headers, signal });
    if (!response.ok || !response.body)
      throw new HttpError(response.status, response.statusText, retryAfter(response.headers.get('retry-after')));
    return await save(response.body);
  } finally {
    await dispatcher.destroy();
  }
}
