// A controller whose webhook labels each new pod with a tier.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { exitOnSigterm } from '../../lib/controller.mjs';
import { serveWebhook } from '../../lib/webhook.mjs';

const tier = process.env.TIER;
const admissions = { dryRun: 0, real: 0 };

exitOnSigterm();
createServer((request, response) => response.end(request.url === '/metrics' ? metrics() : 'ok\n')).listen(8080);

// Like many controllers, this one reports ready first and opens its webhook later.
// The pause stands for the time that theirs take to fill a cache.
await sleep(3000);
await serveWebhook({ type: 'mutating', name: 'labeller', review });

function review({ dryRun, object: pod }) {
  admissions[dryRun ? 'dryRun' : 'real'] += 1;
  const labels = { ...pod.metadata.labels, 'example.com/tier': tier };
  const patch = [{ op: 'add', path: '/metadata/labels', value: labels }];
  return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
}

function metrics() {
  return `# TYPE labeller_admissions_total counter
labeller_admissions_total{dry_run="true"} ${admissions.dryRun}
labeller_admissions_total{dry_run="false"} ${admissions.real}
`;
}
