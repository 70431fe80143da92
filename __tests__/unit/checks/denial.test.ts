import { expect, test } from '@jest/globals';
import { denialOf } from '../../../src/checks/denial.ts';
import { ApiError } from '../../../src/kube/api.ts';

test.each([
  [500, 'admission webhook "a.io" denied the request: no', undefined, ['a.io']],
  [422, 'Cache.a.io "a" is invalid: spec.size: Invalid value: "integer": must not shrink', 'spec.size', []],
  [403, 'pods "a" is forbidden: violates PodSecurity "restricted:latest": privileged', undefined, ['PodSecurity']],
  [403, 'pods "a" is forbidden: exceeded quota: small', undefined, []],
  [
    500,
    'Internal error occurred: failed calling webhook "a.io": admission webhook "a.io" denied the request',
    undefined,
    undefined,
  ],
  [403, 'pods is forbidden: User "ci" cannot create resource "pods" in API group ""', undefined, undefined],
  [403, 'pods "a" is forbidden: error looking up service account app/default', undefined, undefined],
  [
    403,
    'pods "a" is forbidden: unable to create new content in namespace app because it is being terminated',
    undefined,
    undefined,
  ],
  [422, 'the server rejected our request due to an error in our request', undefined, undefined],
  [400, 'strict decoding error: unknown field "dta"', undefined, undefined],
  [404, 'namespaces "app" not found', undefined, undefined],
])('%d %s', (code, message, field, by) => {
  expect(denialOf(new ApiError(code, { message, details: { causes: field ? [{ field }] : [] } }))?.by).toEqual(by);
});
