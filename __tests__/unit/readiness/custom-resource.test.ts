import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { expectationOf, type Expectation } from '../../../src/readiness/expectation.ts';
import { readinessOf } from '../../../src/readiness/readiness.ts';
import { definitionOf } from '../../support/gated-objects.ts';

const createdAt = '2026-01-01T00:00:00Z';

/** A status in YAML's flow style, in which `<Ready=True Synced=False/Reason@1>` is a list of conditions. */
function gadget(status: string, more: object = {}): KubeObject {
  const text = status.replaceAll(/<(.*?)>/g, (_, list: string) => {
    const conditions = list.split(' ').map((each) => {
      const [, type, status, reason, generation] = /^(.+)=(\w+)(?:\/(\w+))?(?:@(\d))?$/.exec(each)!;
      return { type, status, reason, observedGeneration: generation && Number(generation) };
    });
    return `conditions: ${JSON.stringify(conditions)}`;
  });
  const metadata = { name: 'demo', generation: 2, creationTimestamp: createdAt };
  return {
    apiVersion: 'example.com/v1',
    kind: 'Gadget',
    metadata,
    ...{ status: parse(`{${text}}`) as unknown },
    ...more,
  };
}

const verdicts = {
  ready: [
    '<Ready=True>',
    '<Ready=True@2>, observedGeneration: "2"',
    '<Ready=True>, observedGeneration: 7bcdbf7bd9',
    '<Ready=False Ready=True>',
    '<error=True ready=True initializing=True ready=True>',
    '<Available=True Progressing=True>',
    '<Available=True Progressing=True/NewReplicaSetAvailable>',
    '<Accepted=True Conflicted=False/NoConflicts>',
    '<Healthy=True UpdateAvailable=False/UpToDate>',
    '<Ready=True Active=False/ScalerNotActive Fallback=False Paused=Unknown>',
    '<Ready=True BackupReady=False/Disabled>',
    '<Ready=True Warning=True/Deprecated NoWarnings=False>',
    '<Ready=True>, phase: FailoverCompleted',
    '<example.com/app-ready=True>',
    '<Paused=False/Unknown>, phase: Running',
    'conditions: [{type: Ready, status: true}]',
    'conditions: {Ready: {status: "True"}}',
    'conditions: [{type: Ready, status: "True"}, {type: RoutesReady, status: "False", severity: Info}]',
    'phase: Installed',
    'phase: Cluster in healthy state',
    'state: NoError',
    'state: InstallSucceeded',
    'state: ProvisioningSucceeded',
    'phase: Ready, history: [{phase: Failed}]',
    'phase: Succeeded, finishedAt: now, nodes: {first: {phase: Failed}}',
    'health: {status: Healthy}',
    'ready: true',
    'replicas: 3, readyReplicas: 3',
    'parents: [{<Accepted=True@2>}]',
    'parents: [{parentRef: {name: a}, <Accepted=False@1>}, {parentRef: {name: b}, <Accepted=True@2>}]',
    'phase: Running, unavailableReplicas: 0, failedPods: 2',
    '<Ready=True>, currentVersion: "1.2", targetVersion: "1.2"',
    '<Ready=True>, currentVersion: "1.2", targetVersion: ""',
    '<Ready=True>, currentPage: a, targetPage: b',
  ],
  'not-yet': [
    '<Ready=Unknown>',
    '<Ready=True Degraded=True>',
    '<Ready=True Synced=False>',
    '<Ready=True Available=False>',
    '<Ready=True Reconciling=True>',
    '<Ready=True@1>',
    '<Ready=True@1>, observedGeneration: 2',
    '<Ready=True>, observedGeneration: 1',
    '<Ready=True>, observedGeneration: "1"',
    '<Ready=True>, phase: Upgrading',
    '<Complete=True/JobFailed>',
    '<Available=True Progressing=True/ReplicaSetUpdated>',
    '<Available=True Progressing=False/ProgressDeadlineExceeded>',
    '<Accepted=True Configured=False/InvalidPort>',
    '<NodeDegraded=True>',
    '<NotReady=True>',
    '<Denied=True>',
    '<Promoted=False>',
    '<Stalled=True@1>',
    '<DatabaseReady=False>, phase: Created',
    ...['CrashLoopBackOff', 'Failed', 'Aborted', 'TimedOut', 'Unknown', 'NotReady', 'Unhealthy', 'Finalising'].map(
      (phase) => `phase: ${phase}`,
    ),
    'status: Failed',
    'phase: Ready, health: red',
    'phase: Running, replicas: 3, readyReplicas: 0',
    'phase: Running, tasksReady: 1/3',
    'phase: Running, failureMessage: no capacity',
    'racks: {a: {members: 3, readyMembers: 1}}',
    'desiredNumberScheduled: 2, numberReady: 1',
    'ready: false',
    'readyToUse: false',
    'phase: Running, hasErrors: true',
    'health: {status: Degraded}',
    'parents: [{<Accepted=True>}, {<Accepted=False>}]',
    'parents: [{<Accepted=True@1>}]',
    'ancestors: [{ancestorRef: {}, controllerName: a, <Accepted=True@1>}, {ancestorRef: {}, controllerName: b, <Accepted=True@2>}]',
    'phase: Running, unavailableReplicas: 1',
  ],
  failed: ['<Ready=False Stalled=True@2>', 'phase: Failed, finishedAt: now', '<Succeeded=False>, completionTime: now'],
  unknown: [
    '',
    '<Flavoured=True>',
    '<Degraded=False>',
    '<Ready=True Paused=True>',
    'phase: Purple',
    'phase: Created',
    'phase: Accepted',
    '<Valid=True>, phase: Purple',
    '<Valid=True Running=False>',
    '<Ready=True>, currentVersion: "1.2", targetVersion: "1.3"',
    '<Ready=True>, current: {}, desired: {image: app}',
    'replicas: 0, readyReplicas: 0',
    'phase: Running, startedAt: now',
    'phase: Ready, health: yellow',
    'lastOperation: {state: Succeeded}',
    'conditions: [null, 3, {type: 4}], phase: [Ready], constructor: null',
  ],
};

describe.each(Object.entries(verdicts))('is %s', (verdict, statuses) => {
  test.each(statuses)('{%s}', (status) => {
    expect(readinessOf(gadget(status)).is).toBe(verdict);
  });
});

test.each([
  ['<Ready=False Synced=False/ReconcileError>', 'is not ready: Synced=False (ReconcileError)'],
  ['<Ready=True@1>', 'has a status from before its last change'],
  ['phase: Ready, health: red', 'has status.health: red'],
  ['phase: Running, replicas: 3, readyReplicas: 0', 'has status.readyReplicas: 0 of 3'],
])('the reason of {%s} names what says so', (status, why) => {
  expect(readinessOf(gadget(status)).why).toBe(why);
});

test.each<[object, string, string]>([
  [{ replicas: 3 }, 'replicas: 1, readyReplicas: 1', 'not-yet'],
  [{ replicas: 3, updateStrategy: { partition: 2 } }, 'readyReplicas: 3, updatedReplicas: 1', 'ready'],
  [{ parentRefs: [{ name: 'a' }] }, 'parents: [{parentRef: {name: a}, <Accepted=True>}]', 'ready'],
  [{ parentRefs: [{ name: 'a' }, { name: 'b' }] }, 'parents: [{parentRef: {name: a}, <Accepted=True>}]', 'not-yet'],
  [
    { parentRefs: [{ name: 'b' }] },
    'parents: [{parentRef: {name: a}, controllerName: a, <Accepted=True@1>}, {parentRef: {name: b}, <Accepted=True@2>}]',
    'ready',
  ],
  [{ replicas: 0 }, '<Available=False>', 'unknown'],
])('with the spec %j, {%s} is %s', (spec, status, verdict) => {
  expect(readinessOf(gadget(status, { spec })).is).toBe(verdict);
});

describe('what a kind is expected to have', () => {
  const declaring = expectationOf(definitionOf('Gadget', 'example.com', true) as never, []);
  const beside = (status: string) => expectationOf(undefined, [gadget(status)]);

  test.each<[string, Expectation, number, string]>([
    ['', declaring, 600, 'not-yet'],
    ['', expectationOf(definitionOf('Gadget', 'example.com', false) as never, []), 0, 'unknown'],
    ['', beside('phase: Running'), 0, 'not-yet'],
    ['', beside('lastRun: now'), 0, 'unknown'],
    ['', beside('<SpecError=True>'), 0, 'unknown'],
    ['', beside('<Synced=False>'), 0, 'not-yet'],
    ['', beside('parents: []'), 0, 'not-yet'],
    ['phase: Running', beside('phase: Pending'), 0, 'ready'],
    ['phase: Running', beside('phase: Succeeded'), 0, 'unknown'],
    ['colour: blue', declaring, 10, 'not-yet'],
    ['colour: blue', declaring, 70, 'unknown'],
    ['<Synced=True>', beside('<Ready=True>'), 0, 'not-yet'],
    ['phase: Running, replicas: 3', beside('readyReplicas: 1'), 0, 'not-yet'],
  ])('{%s} where %j is expected, after %d s, is %s', (status, expected, age, verdict) => {
    expect(readinessOf(gadget(status), { expected, now: Date.parse(createdAt) + age * 1000 }).is).toBe(verdict);
  });

  test.each([
    ['networking.istio.io/v1', 'VirtualService', undefined, 'unknown'],
    ['caching.internal.knative.dev/v1alpha1', 'Image', undefined, 'unknown'],
    ['kubernetes.crossplane.io/v1alpha1', 'ProviderConfig', undefined, 'unknown'],
    ['source.toolkit.fluxcd.io/v1', 'HelmRepository', 'oci', 'unknown'],
    ['source.toolkit.fluxcd.io/v1', 'HelmRepository', undefined, 'not-yet'],
    ['example.com/v1', 'ProviderConfig', undefined, 'not-yet'],
  ])('%s %s of the type %s, with no status, is %s', (apiVersion, kind, type, verdict) => {
    expect(readinessOf(gadget('', { apiVersion, kind, spec: { type } }), { expected: declaring }).is).toBe(verdict);
  });
});

test('a custom resource is not judged as the built-in kind of the same name', () => {
  expect(readinessOf(gadget('<Ready=False>', { apiVersion: 'serving.knative.dev/v1', kind: 'Service' })).is).toBe(
    'not-yet',
  );
});
