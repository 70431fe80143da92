import { expect, test } from '@jest/globals';
import { CredentialFilter } from '../../../../src/credentials/filter.ts';
import { podSpec } from '../../../../src/subjects/workloads/pod-spec-source.ts';

test.each([
  ['nc -z db 5432', ['db:5432']],
  ['--url=postgres://app:P@ssw0rdlong@db:5432/shop', ['db:5432']],
  ['app:hunter2@tcp(db:3306)/shop', ['db:3306']],
  ['--password=Q@correcthorse:1234', []],
  ['--mail=someone@battery', []],
])('the hosts of %s hold no part of a login', (argument, hosts) => {
  const pod = { metadata: { name: 'api' }, spec: { containers: [{ name: 'api', args: [argument] }] } };
  expect(podSpec(pod, { filter: (text) => new CredentialFilter().apply(text) }).hosts).toEqual(hosts);
});
