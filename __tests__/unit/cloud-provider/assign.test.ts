import { expect, test } from '@jest/globals';
import { assign, holderOf, type EndpointSlice, type Service } from '../../../src/cloud-provider/assign.ts';

const blocks = ['10.0.0.8/30', 'fc00::80/121'];

const service = (
  name: string,
  spec: Service['spec'] = {},
  ...ingress: { ip?: string; hostname?: string }[]
): Service => ({
  metadata: { name, namespace: 'shop' },
  spec: { type: 'LoadBalancer', ipFamilies: ['IPv4'], ...spec },
  status: { loadBalancer: { ingress } },
});

const addressesFor = (...services: Service[]) =>
  Object.fromEntries(assign(services, blocks).map(({ service, addresses }) => [service.metadata.name, addresses]));

test('a Service keeps its address, a new one gets a free one, and one too many gets none', () => {
  expect(addressesFor(service('a'), service('b', {}, { ip: '10.0.0.9' }), service('c'))).toEqual({
    a: ['10.0.0.10'],
    b: ['10.0.0.9'],
    c: [],
  });
});

test('of two that claim one address, one gets another', () => {
  const claims = ['a', 'b'].map((name) => service(name, {}, { ip: '10.0.0.9' }));
  expect(addressesFor(...claims)).toEqual({ a: ['10.0.0.10'], b: ['10.0.0.9'] });
});

test('addresses follow the IP families, in their order', () => {
  expect(
    addressesFor(
      service('grown', { ipFamilies: ['IPv6', 'IPv4'] }, { ip: 'fc00::85' }),
      service('shrunk', {}, { ip: '10.0.0.10' }, { ip: 'fc00::81' }),
    ),
  ).toEqual({ grown: ['fc00::85', '10.0.0.9'], shrunk: ['10.0.0.10'] });
});

test("another type, a class, and another controller's address or name are left alone", () => {
  expect(
    addressesFor(
      service('type', { type: 'NodePort' }),
      service('class', { loadBalancerClass: 'example.com/other' }),
      service('address', {}, { ip: '10.0.0.200' }),
      service('name', {}, { hostname: 'localhost' }),
    ),
  ).toEqual({});
});

const slice = (namespace: string, name: string, ready: Record<string, boolean>): EndpointSlice => ({
  metadata: { name: `${name}-x`, namespace, labels: { 'kubernetes.io/service-name': name } },
  addressType: 'IPv4',
  endpoints: Object.entries(ready).map(([nodeName, ready]) => ({ addresses: [], nodeName, conditions: { ready } })),
});

test.each([
  ['Cluster', { two: true }, undefined, 'one'],
  ['Local', {}, undefined, 'one'],
  ['Local', { two: false, three: true }, 'one', 'three'],
  ['Local', { two: true, three: true }, 'three', 'three'],
  ['Local', { two: true, three: false }, 'three', 'two'],
  ['Local', { three: false }, 'three', 'three'],
])('with the policy %s and the pods %j, an address on %s goes to %s', (policy, ready, current, expected) => {
  const others = [slice('shop', 'api', { one: true }), slice('other', 'web', { one: true })];
  const web = service('web', { externalTrafficPolicy: policy });
  expect(holderOf(web, [...others, slice('shop', 'web', ready)], ['one', 'two', 'three'], current)).toBe(expected);
});
