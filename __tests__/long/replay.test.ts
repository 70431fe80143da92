import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { succeeded } from '../support/cluster-handle.ts';
import { projectRoot, testImages } from '../support/environment.ts';
import { comparable, whileReplayed } from '../support/replay.ts';
import { useSharedCluster } from '../support/shared-cluster.ts';

const cluster = useSharedCluster();
const fixture = (name: string) => join(projectRoot, '__tests__/fixtures/replay', `${name}.yaml`);
const inNamespace = (line: string) => ['--namespace=replay', ...line.split(' ')];
const kubectl = (line: string, input?: string) => cluster.kubectl(inNamespace(line), input);

const ofCluster = 'ns/replay pv/replay sc/replay csidriver/replay runtimeclass/replay ingressclass/replay';

const reads = [
  'get all -o wide',
  'get toys -o wide',
  'get cm,secret,pvc,ing,netpol,pdb,quota,limits,role,rolebinding,endpointslices,controllerrevisions -o wide',
  `get ${ofCluster} crd/gizmos.replay.example.com apiservice/v1.apps priorityclass/system-node-critical -o wide`,
  'get nodes -o wide',
  'get pods --selector=app,app!=once --show-labels',
  'get pods --field-selector=status.phase!=Running',
  'get gz --field-selector=spec.colour=red',
  'get events --field-selector=involvedObject.name=restarted -o wide',
  'get events.events.k8s.io --field-selector=regarding.name=restarted',
  'get pods,deploy,gz,cm,svc -o yaml',
  'describe pods,deploy,job,svc,gz,pvc',
  'events --for=pod/restarted',
  'logs deploy/web --container=main --tail=3 --since=1h',
  'logs restarted --timestamps',
  'logs restarted --previous',
  'logs job/done --follow',
  'logs starting --container=main',
  'logs gated',
  'get pod none',
  'get pods --field-selector=spec.none=1',
];

/** What kubectl prints for each, errors too. */
const answersTo = (lines: string[], env: object) =>
  pLimit(3).map(lines, async (line) => {
    const options = { env: { ...cluster.sandbox.env, ...env }, reject: false, timeout: 60_000 };
    const { stdout, stderr, exitCode } = await execa(cluster.target().kubectl, inNamespace(line), options);
    return `$ ${line}\n${stdout}\n${stderr}\nexit ${exitCode}`;
  });

beforeAll(async () => {
  const image = await cluster.publish(testImages.busybox);
  await kubectl('create namespace replay');
  await cluster.kubectl(['create', '-f', fixture('definition')]);
  await kubectl('wait crd/gizmos.replay.example.com --for=condition=Established');
  await kubectl('create -f -', readFileSync(fixture('objects'), 'utf8').replaceAll('IMAGE', image));
  for (const wanted of [
    'deploy/web --for=condition=Available',
    'job/done --for=condition=Complete',
    'pod/restarted --for=jsonpath={.status.containerStatuses[0].restartCount}=1',
    'pod/restarted --for=condition=Ready',
    'pod/starting --for=jsonpath={.status.initContainerStatuses[0].started}=true',
    'pvc/data --for=jsonpath={.status.phase}=Bound',
  ])
    await kubectl(`wait ${wanted} --timeout=90s`);
});
afterAll(() => kubectl(`delete ${ofCluster} crd/gizmos.replay.example.com --wait=false --ignore-not-found`));

test('kubectl gets the same answers from a replay as it got from the cluster at that moment', async () => {
  // Between two rounds with the same answers is a moment at which all of them were true.
  const askCluster = () => answersTo(reads, { KUBECONFIG: cluster.target().kubeconfig });
  const plain = (answers: string[]) => answers.map((answer) => comparable(answer)).join();
  let [live, earlier, moment] = [await askCluster(), [''], ''];
  while (plain(live) !== plain(earlier)) [earlier, moment, live] = [live, new Date().toISOString(), await askCluster()];

  await kubectl('delete pod/restarted gz/red');
  const folder = join(cluster.sandbox.folder, 'replayed');
  succeeded(await cluster.kindguard(['diagnose', `--out=${folder}`]));

  await whileReplayed(cluster.sandbox, [folder, `--at=${moment}`], async (env) => {
    for (const [index, answer] of (await answersTo(reads, env)).entries())
      expect(comparable(answer)).toEqual(comparable(live[index]!, answer));

    const refused = ['delete pod restarted', 'scale deploy/web --replicas=2', 'exec restarted -- true'];
    for (const answer of await answersTo([...refused, `apply -f ${fixture('definition')}`], env))
      expect(answer).toMatch(/this is a replay of the cluster at .*\nexit 1$/s);
    expect(await answersTo(['auth can-i list pods', 'auth can-i delete pods'], env)).toEqual([
      expect.stringContaining('\nyes\n'),
      expect.stringContaining('\nno - a replay is read-only\n'),
    ]);
  });
});
