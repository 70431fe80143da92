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

test.each([
  "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: expression 'object.a ==\n1' resulted in error: no such key: a",
  "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: compilation error: compilation failed: ERROR",
  "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: failed to configure binding: no params found",
  "ValidatingAdmissionPolicy 'p' denied request: failed to configure policy: failed to find resource",
  "expression 'object.data.a == 1' resulted in error: no such key: data",
])('%j is no denial', (said) => {
  expect(denialOf(new ApiError(403, { message: `pods "a" is forbidden: ${said}` }))).toBeUndefined();
});

test("beside a CRD's rule that has an error, another denies, and only in its own words", () => {
  const messages = [
    'Invalid value: "object": no such key: size evaluating rule: too large',
    'Invalid value: 0: too few',
  ];
  const causes = messages.map((message) => ({ field: 'spec', message }));
  const message = `Box "a" is invalid: [${messages.map((each) => `spec: ${each}`).join(', ')}]`;
  expect(denialOf(new ApiError(422, { message, details: { causes } }))?.message).toBe(
    'Box "a" is invalid: [spec: (an error), spec: Invalid value: 0: too few]',
  );
});
