// A suite as a user has it: it knows nothing of kindguard, and fails with no hint of why.
import { equal } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

const kubectl = (args: string[], input?: string) => execFileSync('kubectl', args, { input, encoding: 'utf8' });

await test('the shop starts', async () => {
  const manifests = readFileSync(join(import.meta.dirname, 'shop.yaml'), 'utf8');
  kubectl(['apply', '--filename=-'], manifests.replaceAll('${{ env.IMAGE }}', process.env.IMAGE ?? ''));
  const ready = () =>
    kubectl(['get', 'deployment/api', '--namespace=shop', '--output=jsonpath={.status.readyReplicas}']);
  for (let tries = 0; tries < 30 && ready() !== '1'; tries++) await setTimeout(1000);
  equal(ready(), '1', 'timed out waiting for the condition');
});
