import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Bundle, sizeLimits } from '../../../src/diagnostics/bundle.ts';
import { collectPodLogs } from '../../../src/diagnostics/pod-logs.ts';
import type { Api, RequestOptions } from '../../../src/kube/api.ts';
import type { Pod } from '../../../src/kube/pods.ts';
import { createSandbox } from '../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);

test('of a large log, the end is kept in whole lines, and the index says so and what it could not find out', async () => {
  const line = `${'x'.repeat(9999)}\n`;
  const log = Buffer.from(`${line.repeat(4000)}last words\n`);
  // As the kubelet does, it keeps the start when it is given a limit.
  const stream = (_: string, { query }: RequestOptions, read: (body: Buffer[]) => Promise<unknown>) =>
    read([log.subarray(0, query?.limitBytes as number | undefined)]);
  const pod = {
    metadata: { name: 'web', namespace: 'apps' },
    status: { containerStatuses: [{ name: 'app', restartCount: 0, state: { running: {} } }] },
  } as Pod;
  const bundle = new Bundle(sandbox.folder, (data) => Promise.resolve({ data }));
  const text = () => Promise.reject(new Error('forbidden'));
  await collectPodLogs({ stream, text } as unknown as Api, [pod], bundle, new AbortController().signal);
  await bundle.written();
  const kept = readFileSync(join(sandbox.folder, 'pods/apps/web/app.log'), 'utf8');
  expect(kept === `${line.repeat(Math.floor(sizeLimits.file / line.length))}last words\n`).toBe(true);
  expect(bundle.notes).toEqual([
    'pods/apps/web/app.log: only its last 8 MiB',
    'pods/: 1 log may have been rotated; the node did not say: forbidden',
  ]);
});
