import { expect, test } from '@jest/globals';
import { Discovery } from '../../../src/kube/discovery.ts';
import { useApiStandIns } from '../../support/api-stand-in.ts';

const serve = useApiStandIns();
const { signal } = new AbortController();
const json = (body: object) => [JSON.stringify(body)];
const group = (name: string, ...versions: string[]) => ({ name, versions: versions.map((version) => ({ version })) });
const kinds = (name: string, kind: string, more?: object) => ({
  resources: [`${name}/status`, name].map((name) => ({
    name,
    kind,
    singularName: '',
    namespaced: true,
    verbs: ['get'],
    ...more,
  })),
});

const before127 = {
  '/api': json({ kind: 'APIVersions', versions: ['v1'] }),
  '/api/v1': json(kinds('nodes', 'Node', { namespaced: false, shortNames: ['no'] })),
  '/apis': json({
    kind: 'APIGroupList',
    groups: [group('batch', 'v1', 'v1beta1'), group('metrics.k8s.io', 'v1beta1'), group('gone.test', 'v1')],
  }),
  '/apis/batch/v1': json(kinds('cronjobs', 'CronJob')),
  '/apis/batch/v1beta1': json(kinds('cronjobs', 'CronJob')),
  '/apis/metrics.k8s.io/v1beta1': [503],
};

test('a server without aggregated discovery is asked for each version, and one that does not answer is stale', async () => {
  const discovery = new Discovery((await serve(before127)).api);
  expect(await discovery.refresh(signal)).toMatchObject({
    resources: [
      { apiVersion: 'v1', plural: 'nodes', singular: 'node', shortNames: ['no'], namespaced: false, verbs: ['get'] },
      { apiVersion: 'batch/v1', kind: 'CronJob', namespaced: true },
      { apiVersion: 'batch/v1beta1' },
    ],
    stale: ['metrics.k8s.io/v1beta1'],
  });
  await expect(discovery.resolve('podmetrics', signal)).rejects.toThrow('These APIs do not answer: metrics.k8s.io');
});
