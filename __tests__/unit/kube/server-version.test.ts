import { expect, test } from '@jest/globals';
import { serverWarnings } from '../../../src/kube/server-version.ts';

test.each<[server: string | undefined, kubectl: string | undefined, messages: string[]]>([
  ['v1.24.0', 'v1.25.3', []],
  [undefined, 'v1.37.1', []],
  ['v1.27.3', undefined, []],
  ['v1.27.3', 'v1.37.1', ['Set "kubectl_version: v1.27.3"']],
  ['v1.23.17', undefined, ['Left out: the webhooks guard and waiting for a webhook.']],
])('Kubernetes %s with a chosen kubectl %s warns of %j', (server, kubectl, messages) => {
  expect(serverWarnings(server, kubectl)).toMatchObject(
    messages.map((message) => ({ outcome: 'warn', message: expect.stringContaining(message) })),
  );
});
