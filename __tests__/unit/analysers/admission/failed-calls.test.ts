import { expect, test } from '@jest/globals';
import {
  blamedIn,
  changed,
  object,
  pod,
  recordingOf,
  requested,
  running,
  seen,
} from '../../../support/cause-recordings.ts';

const serverAt = (isReady: boolean) =>
  changed(pod('shop/hook', running(1, isReady), { labels: { app: 'hook' } }), {
    spec: { nodeName: 'worker', containers: [{ name: 'main', ports: [{ name: 'https', containerPort: 9443 }] }] },
  });
const service = object('Service', 'shop/hook', {
  spec: { selector: { app: 'hook' }, ports: [{ port: 443, targetPort: 'https' }] },
});
const slice = object('EndpointSlice.discovery.k8s.io', 'shop/hook-1', {
  metadata: { labels: { 'kubernetes.io/service-name': 'hook' } },
  endpoints: [{ conditions: { ready: true } }],
});
const configuration = object('ValidatingWebhookConfiguration.admissionregistration.k8s.io', 'hook', {
  webhooks: [{ name: 'check.example.com', clientConfig: { service: { namespace: 'shop', name: 'hook' } } }],
});
const message =
  'Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://hook.shop.svc:443/?timeout=10s": dial tcp 10.96.0.9:443: connect: connection refused';

test.each([
  ['while its pod starts', 3, /^shop\/pod\/hook: it is not ready/],
  ['seconds after its pod is ready', 8, /^shop\/pod\/hook: it was ready, but refused connections on port 9443/],
])('a webhook refuses a connection %s', (_, at, cause) => {
  const recording = recordingOf(
    at < 5 ? 4 : 15,
    ...[configuration, service, serverAt(false)].map((each) => seen(1, each)),
    at < 5 ? [] : [seen(5, serverAt(true)), seen(5, slice)],
    requested({ at, user: 'kubernetes-admin', pod: '', agent: 'kubectl/v1.34', name: 'a', code: 500, message }),
  );
  expect(blamedIn(recording)).toEqual([expect.stringMatching(cause)]);
});
