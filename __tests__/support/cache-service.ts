import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import * as z from 'zod';
import type { Environment } from '../../src/base/world.ts';
import { blobError, serveReplies, twirpError, type Reply } from './results-service.ts';
import { entriesOf } from './tar.ts';

interface Entry {
  key: string;
  version: string;
  scope: string;
  archive?: Buffer;
  isFinal?: boolean;
}

export interface CacheService {
  /** What a runner gives to an action. The job writes to the first ref, and reads from each in turn. */
  envFor: (...refs: string[]) => Environment;
  /** The oldest first. */
  entries: Entry[];
  /** Every request so far: a method of the service, or `upload` or `download`. */
  operations: string[];
  /** An answer that replaces the usual one. */
  fault?: (operation: string) => Promise<Reply | undefined> | Reply | undefined;
  /** The baseline of each finished entry. */
  saved: () => Promise<string[]>;
  close: () => void;
}

export const cacheSignature = 'signature-of-the-entry';

const methods = '/twirp/github.actions.results.api.v1.CacheService/';

// The messages of @actions/cache's generated/results/api/v1/cache.js, in protobuf's JSON form.
const named = z.strictObject({ key: z.string().regex(/^[^,]{1,512}$/), version: z.string().length(64) });
const finish = named.extend({ size_bytes: z.string() });
const search = named.extend({ restore_keys: z.array(z.string()).default([]) });

/** Stands in for GitHub's cache service and its blob store, with the rules of its manual on scopes and keys. */
export async function startCacheService(): Promise<CacheService> {
  const entries: Entry[] = [];
  const signed = (entry: Entry) => `${origin}/account/container/${entries.indexOf(entry)}?sig=${cacheSignature}`;
  const find = ({ key, version }: z.infer<typeof named>, scope?: string) =>
    entries.find((each) => each.key === key && each.version === version && each.scope === scope);

  const calls: Record<string, (message: unknown, scopes: string[]) => Reply> = {
    CreateCacheEntry(message, [scope = '']) {
      const entry = { ...named.parse(message), scope };
      if (find(entry, scope))
        return twirpError(409, 'cache entry with the same key, version, and scope already exists');
      entries.push(entry);
      return { code: 200, body: { ok: true, signed_upload_url: signed(entry) } };
    },
    FinalizeCacheEntryUpload(message, [scope]) {
      const asked = finish.parse(message);
      const entry = find(asked, scope);
      if (!entry || String(entry.archive?.length) !== asked.size_bytes) return twirpError(404, 'that was not uploaded');
      entry.isFinal = true;
      return { code: 200, body: { ok: true, entry_id: String(entries.length) } };
    },
    GetCacheEntryDownloadURL(message, scopes) {
      const { key, restore_keys: prefixes, version } = search.parse(message);
      const [entry] = scopes.flatMap((scope) => {
        const newest = entries
          .filter((each) => each.isFinal && each.scope === scope && each.version === version)
          .reverse();
        const starting = prefixes.flatMap((prefix) => newest.filter((each) => each.key.startsWith(prefix)));
        return [...newest.filter((each) => each.key === key), ...starting];
      });
      return { code: 200, body: entry ? { ok: true, signed_download_url: signed(entry), matched_key: entry.key } : {} };
    },
  };

  async function answer(request: IncomingMessage): Promise<Reply> {
    const [url, body] = [new URL(request.url ?? '', origin), await buffer(request)];
    const { authorization } = request.headers;
    const method = url.pathname.startsWith(methods) && url.pathname.slice(methods.length);
    const operation = method || (request.method === 'PUT' ? 'upload' : 'download');
    service.operations.push(operation);
    const fault = await service.fault?.(operation);
    if (fault) return fault;
    if (method) {
      const scopes = /^Bearer token-for:(.+)/.exec(authorization ?? '')?.[1]?.split(',');
      if (!scopes) return twirpError(401, 'the token is wrong');
      return calls[method]?.(JSON.parse(body.toString()), scopes) ?? twirpError(404, 'no such method');
    }
    const entry = entries[Number(url.pathname.split('/').at(-1))];
    if (!entry || url.searchParams.get('sig') !== cacheSignature || authorization)
      return blobError(403, 'AuthenticationFailed');
    if (operation === 'download') return { code: 200, body: entry.archive };
    entry.archive = body;
    return { code: 201 };
  }

  const { origin, close } = await serveReplies(answer);
  const service: CacheService = {
    entries,
    operations: [],
    close,
    envFor: (...refs) => ({
      ACTIONS_CACHE_SERVICE_V2: 'True',
      ACTIONS_RESULTS_URL: `${origin}/`,
      ACTIONS_RUNTIME_TOKEN: `token-for:${refs.join()}`,
    }),
    saved: () =>
      Promise.all(
        entries
          .flatMap(({ isFinal, archive }) => (isFinal && archive ? [archive] : []))
          .map(async (archive) => {
            const files = await entriesOf((archive[0] === 0x1f ? gunzipSync : zstdDecompressSync)(archive));
            return Object.values(files).join('\n');
          }),
      ),
  };
  return service;
}
