// Saves or restores a baseline: the request comes as JSON on stdin, and the answer leaves as JSON on stdout.
// It is a program of its own because the library cannot be cancelled, and prints workflow commands and signed URLs.
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from './base/errors.ts';
import { formatDuration } from './base/time.ts';
import { baselineLimit, parseBaseline } from './baseline/baseline.ts';
import { restoreEntry, saveEntry } from './github/cache-entry.ts';
import type { CacheAnswer, CacheRequest } from './github/cache.ts';

const request = (await json(process.stdin)) as CacheRequest;

// Only the library's log says why it is trying again, or has not saved.
let complaint = '';
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => {
  complaint =
    /(?:failed with error|Failed to save|save skipped|^::warning:): ?(.*?)(?:\. Retrying|$)/m.exec(String(text))?.[1] ??
    complaint;
  return true;
};

async function perform(): Promise<CacheAnswer> {
  if (request.operation === 'restore')
    return { data: parseBaseline(await restoreEntry(request.prefix, baselineLimit)) };
  return (await saveEntry(request)) ? {} : { error: `the cache did not take it: ${complaint}` };
}

const late = sleep(Math.max(request.within - performance.now(), 1)).then(() => ({
  error: `the cache did not answer in ${formatDuration(request.within)}${complaint && `: ${complaint}`}`,
}));
const answer = await Promise.race([perform().catch((error: unknown) => ({ error: messageOf(error) })), late]);
// After a failure, the library's timers would keep the process for minutes.
write(JSON.stringify(answer), () => process.exit());
