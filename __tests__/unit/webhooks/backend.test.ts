import { describe, expect, test } from '@jest/globals';
import { judgeBackend, type Backend } from '../../../src/webhooks/backend.ts';

describe('a backend', () => {
  const ref = { namespace: 'apps', name: 'hook' };
  const spec = { clusterIP: '10.96.0.9', ports: [{ name: 'https', port: 443 }] };
  const pod = (host: string, conditions = {}) => ({ addresses: [host], conditions, targetRef: { name: host } });
  const judge = (endpoints: object[] | null, change: object = {}) => {
    const ports = [
      { name: 'metrics', port: 8080 },
      { name: 'https', port: 9443 },
    ];
    const slices = [{ addressType: 'IPv4', ports, endpoints }];
    const backend = { service: { spec: { ...spec, ...change } }, slices, rollouts: [] } as unknown as Backend;
    return judgeBackend(backend, ref).map(({ host, port }) => `${host}:${port}`);
  };

  test('is tried through its Service and, of several replicas, at each', () => {
    expect(judge([pod('a'), pod('b', { ready: false })])).toEqual(['10.96.0.9:443']);
    expect(judge([pod('a'), pod('b')])).toEqual(['10.96.0.9:443', 'a:9443', 'b:9443']);
    expect(judge([], { externalName: 'example.com' })).toEqual(['example.com:443']);
  });

  test.each<[object[] | null, object, RegExp]>([
    [[pod('a'), pod('b', { ready: true, terminating: true })], {}, /^rollout: the old pod b/],
    [null, {}, /^endpoint: .*no ready endpoint/],
    [[pod('a')], { ports: [{ port: 9443 }] }, /^endpoint: .*no port 443, only 9443/],
    [[pod('a')], { clusterIP: 'None' }, /^endpoint: .*headless/],
  ])('with %j and %j is not ready', (endpoints, change, problem) => {
    expect(() => judge(endpoints, change)).toThrow(problem);
  });
});
