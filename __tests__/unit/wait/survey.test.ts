import { expect, test } from '@jest/globals';
import type { KubeObject, Metadata } from '../../../src/kube/objects.ts';
import { surveyOf, type Selection } from '../../../src/wait/survey.ts';

function make(type: string, name: string, fields: object = {}, metadata: Partial<Metadata> = {}): KubeObject {
  const [kind, apiVersion = 'v1'] = type.split(' ');
  return { apiVersion, kind, metadata: { name, namespace: 'shop', uid: `${kind}/${name}`, ...metadata }, ...fields };
}

const under = ({ apiVersion = '', kind = '', metadata: { name, uid = '' } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
const having = (type: string, status: string, more?: object) => ({
  status: { conditions: [{ type, status, ...more }] },
});

const survey = (
  objects: KubeObject[],
  more: Partial<Selection> & { warnings?: KubeObject[]; mayQuote?: boolean } = {},
) =>
  surveyOf(
    { objects, warnings: more.warnings ?? [] },
    { namespaces: ['shop'], ...more },
    { now: 0, mayQuote: more.mayQuote ?? true },
  );

const deployment = make('Deployment apps/v1', 'web');
const replicaSet = make('ReplicaSet apps/v1', 'web-1', {}, under(deployment));
const pod = make('Pod', 'web-1-a', {}, under(replicaSet));
const operated = make('Cache example.com/v1', 'demo', having('Ready', 'True'));
const failedJob = (metadata?: Partial<Metadata>) => make('Job batch/v1', 'migrate', having('Failed', 'True'), metadata);

test("a pod's reason and its last warning are told with its Deployment", () => {
  const warning = { involvedObject: { uid: pod.metadata.uid }, reason: 'Unhealthy', message: 'it printed this' };
  const why = (mayQuote: boolean) =>
    survey([pod, replicaSet, deployment], { warnings: [make('Event', 'e', warning)], mayQuote }).waiting;
  const start = 'has 0 of 1 pods available; pod web-1-a is not ready (last warning: Unhealthy';
  expect(why(true)).toMatchObject([{ subject: 'shop/deployment/web', why: `${start}: it printed this)` }]);
  expect(why(false)).toMatchObject([{ why: `${start})` }]);
});

test('the message of a HelmRelease, which may quote its values, is not shown', () => {
  const failure = having('Ready', 'False', { reason: 'InstallFailed', message: 'template: hunter2 is too short' });
  expect(survey([make('HelmRelease helm.toolkit.fluxcd.io/v2', 'db', failure)]).waiting).toMatchObject([
    { why: 'is not ready: Ready=False (InstallFailed): a template did not render' },
  ]);
});

test('a failed Job is final, unless an owner may replace it', () => {
  expect(survey([failedJob()]).waiting).toMatchObject([{ isFinal: true }]);
  expect(survey([operated, failedJob(under(operated))]).waiting).toMatchObject([{ isFinal: false }]);
});

test('a failed Job that is being removed is forgiven once its owner has made another', () => {
  const expired = failedJob({ ...under(operated), deletionTimestamp: '2', creationTimestamp: '1' });
  const retry = make('Job batch/v1', 'again', having('Complete', 'True'), {
    ...under(operated),
    creationTimestamp: '3',
  });
  expect(survey([operated, expired]).waiting).toHaveLength(1);
  expect(survey([operated, expired, retry]).waiting).toEqual([]);
});

test('a scheduled run of a CronJob is skipped, and one that was started by hand is not', () => {
  const cronJob = make('CronJob batch/v1', 'tick');
  const annotations = { 'cronjob.kubernetes.io/instantiate': 'manual' };
  expect(survey([cronJob, failedJob(under(cronJob))])).toMatchObject({ waiting: [], skipped: [{}] });
  expect(survey([cronJob, failedJob({ ...under(cronJob), annotations })]).waiting).toMatchObject([{ isFinal: true }]);
});

test('what is labelled as expected is skipped, with all that it owns', () => {
  const labelled = make('Deployment apps/v1', 'web', {}, { labels: { 'kindguard/expected': 'true' } });
  expect(survey([labelled, replicaSet, pod])).toMatchObject({
    waiting: [],
    skipped: [{ subject: 'shop/deployment/web' }],
  });
});

test('a claim that is bound for its first pod is waited for only once there is one', () => {
  const objects = [
    make('StorageClass storage.k8s.io/v1', 'local', { volumeBindingMode: 'WaitForFirstConsumer' }),
    make('PersistentVolumeClaim', 'data', { spec: { storageClassName: 'local' } }),
  ];
  const user = make('Pod', 'db', { spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] } });
  expect(survey(objects)).toMatchObject({ waiting: [], skipped: [{}] });
  expect(survey([...objects, user]).waiting).toHaveLength(2);
});

test('of a release, only its own objects count, and what they own or have installed', () => {
  const annotations = { 'meta.helm.sh/release-name': 'app', 'meta.helm.sh/release-namespace': 'shop' };
  const installer = make('HelmRelease helm.toolkit.fluxcd.io/v2', 'db', having('Ready', 'True'), { annotations });
  const labels = { 'helm.toolkit.fluxcd.io/name': 'db', 'helm.toolkit.fluxcd.io/namespace': 'shop' };
  const objects = [installer, make('Pod', 'db', {}, { labels }), deployment];
  expect(survey(objects, { namespaces: [], release: 'shop/release/app' }).waiting).toMatchObject([
    { subject: 'shop/pod/db' },
  ]);
});

test("without a namespace, the cluster's own pods do not excuse a DaemonSet on no node", () => {
  const beside = (namespace: string) =>
    survey([make('DaemonSet apps/v1', 'agent'), make('Pod', 'other', having('Ready', 'True'), { namespace })], {
      namespaces: [],
    });
  expect(beside('kube-system')).toMatchObject({ waiting: [{ subject: 'shop/daemonset/agent' }], idle: [] });
  expect(beside('web')).toMatchObject({ waiting: [], idle: [{ subject: 'shop/daemonset/agent' }] });
});

test('the Service of a workload that is scaled to zero only warns', () => {
  const labels = { app: 'web' };
  const scaled = make('Deployment apps/v1', 'web', { spec: { replicas: 0, template: { metadata: { labels } } } });
  const service = make('Service', 'web', { spec: { selector: labels } });
  expect(survey([scaled, service])).toMatchObject({ waiting: [], idle: [{ subject: 'shop/service/web' }] });
});
