import { expect, test } from '@jest/globals';
import { useApiStandIns } from '../../support/api-stand-in.ts';
import { busy, type Answer } from '../../support/download-server.ts';

const serve = useApiStandIns();
const { signal } = new AbortController();

test.each<[string, string, Answer]>([
  ['GET', 'a 429', busy(429, '0')],
  ['POST', 'a 429', busy(429, '0')],
  ['GET', 'a 503', busy(503, '0')],
  ['GET', 'a date that has passed', busy(429, new Date(0).toUTCString())],
])('a %s is sent again after %s with Retry-After', async (method, _, refusal) => {
  const { api } = await serve({ '/it': [refusal, refusal, 'done'] });
  expect(await api.text(method, '/it', { signal })).toBe('done');
});

test.each<[string, string, Answer, number]>([
  ['GET', "a 429 without it, such as a webhook's denial", 429, 1],
  ['POST', 'a 504, since it may have been carried out', busy(504, '0'), 1],
  ['GET', 'a pause beyond its deadline', busy(429, '60'), 1],
  ['GET', 'a date beyond its deadline', busy(429, new Date(Date.now() + 3_600_000).toUTCString()), 1],
  ['GET', 'ten retries', busy(429, '0'), 11],
])('a %s ends with the refusal after %s', async (method, _, refusal, count) => {
  const { api, requests } = await serve({ '/it': [refusal] });
  await expect(api.text(method, '/it', { signal })).rejects.toMatchObject({ code: expect.any(Number) });
  expect(requests).toHaveLength(count);
});

test('nothing is sent during the pause, and a stop in it reports the refusal', async () => {
  const { api, requests } = await serve({ '/it': [busy(429, '600'), 'done'] });
  const options = { signal: AbortSignal.timeout(1000), within: 3_600_000 };
  await expect(api.text('GET', '/it', options)).rejects.toMatchObject({ code: 429 });
  expect(requests).toHaveLength(1);
});
