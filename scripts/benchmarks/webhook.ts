// How late wait-webhook returns after a restart of a webhook that listens 10 s after its pod is Ready.
// 20 restarts, half under each failurePolicy. A webhook of each policy takes its turns, side by side.
import { describeCluster, succeeded } from '../../__tests__/support/cluster-handle.ts';
import { testImages } from '../../__tests__/support/environment.ts';
import {
  asList,
  configuration,
  issueCredentials,
  latenessAfterRestart,
  serverObjects,
  sharedObjects,
} from '../../__tests__/support/webhook-server.ts';

const allowedLateness = 3000;
const rounds = 10;
const webhooks = ['Fail', 'Ignore'].map((policy, index) => ({ policy, name: `slow-${index}` }));

const cluster = describeCluster('webhook-benchmark');
try {
  succeeded(await cluster.up());
  const image = await cluster.publish(testImages.nodejs);
  const credentials = issueCredentials();
  const objects = webhooks.flatMap(({ name, policy }) => [
    ...serverObjects(name, image, 10_000),
    configuration(name, credentials.caBundle, { service: name, failurePolicy: policy }),
  ]);
  await cluster.kubectl(['apply', '--filename=-'], asList(...sharedObjects(credentials), ...objects));
  succeeded(await cluster.kindguard(['wait-webhook']));

  const restarts = (await Promise.all(webhooks.map(restartRepeatedly))).flat();
  for (const [policy, own] of Map.groupBy(restarts, (restart) => restart.policy)) {
    const times = own.map(({ late }) => late).sort((a, b) => a - b);
    const early = times.filter((late) => late < 0).length;
    console.log(`${policy}: ${times.length} restarts, ${early} early; late by ${times.join(', ')} ms`);
  }
  if (restarts.some(({ late }) => late < 0 || late > allowedLateness)) process.exitCode = 1;
} finally {
  await cluster.kindguard(['down']);
  cluster.sandbox.remove();
}

async function restartRepeatedly({ name, policy }: { name: string; policy: string }) {
  const restarts = [];
  for (let round = 0; round < rounds; round++)
    restarts.push({ policy, late: await latenessAfterRestart(cluster, name) });
  return restarts;
}
