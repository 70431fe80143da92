import { expect, test } from '@jest/globals';
import { hostsOf } from '../../../../src/analysers/workloads/spec-hosts.ts';
import { CredentialFilter } from '../../../../src/credentials/filter.ts';

test.each([
  ['nc -z db 5432', ['db:5432']],
  ['--url=postgres://app:P@ssw0rdlong@db:5432/shop', ['db:5432']],
  ['app:hunter2@tcp(db:3306)/shop', ['db:3306']],
  ['--password=Q@correcthorse:1234', []],
  ['--mail=someone@battery', []],
])('as it is recorded, the hosts of %s hold no part of a login', (argument, hosts) => {
  const pod = {
    metadata: { name: 'api' },
    spec: { containers: [{ name: 'api', args: [new CredentialFilter().apply(argument)] }] },
  };
  expect(hostsOf(pod)).toEqual(hosts);
});
