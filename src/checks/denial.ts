import type { ApiError } from '../kube/api.ts';
import { isUnauthorised } from '../kube/object-ref.ts';

export interface Denial {
  /** The webhook, or the policy and its binding. Empty for the server's own validation. */
  by: string[];
  message: string;
}

// A policy, a matchCondition or a CRD's rule that cannot be evaluated refuses every request, good or bad.
const brokenExpression = new RegExp(
  [
    String.raw`[eE]xpression '[^]*' resulted in (?:error|unsupported return type)`,
    'denied request: (?:failed to configure (?:policy|binding)|failed messageExpression): ',
    'compilation (?:error|failed): |rule compile error: |internal error compiling expression',
    ' evaluating rule: |call arguments did not match a supported operator|call cost exceeds limit for rule',
    'running out of cost budget|runtime cost could not be calculated',
  ].join('|'),
);

/**
 * The denial that an error is, if it is one: a judgement of the request itself. A webhook that did not answer, an
 * expression with an error, a lack of permission, a patch that does not apply and a namespace that is not ready are
 * refusals too, but prove nothing.
 */
export function denialOf({ code, status }: ApiError): Denial | undefined {
  const causes = status.details?.causes ?? [];
  const broken = causes.flatMap(({ message = '' }) => (brokenExpression.test(message) ? [message] : []));
  if (broken.length > 0 && broken.length === causes.length) return undefined;
  // Beside a rule that is broken, another may deny. The broken one's error quotes the message of a denial.
  const message = broken.reduce((text, each) => text.replace(each, '(an error)'), status.message ?? '');
  if (brokenExpression.test(message)) return undefined;
  const webhook = /^admission webhook "([^"]+)" denied the request/.exec(message);
  const policy = /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)' denied request/.exec(message);
  const podSecurity = /is forbidden: violates (PodSecurity)/.exec(message);
  const named = webhook ?? policy ?? podSecurity;
  if (named) return { by: named.slice(1), message };
  const isInvalid = code === 422 && causes.length > 0 && causes.every(({ field }) => field !== 'patch');
  const isUnready =
    /error looking up service account|is being terminated|is terminating|status unknown for quota|not yet ready to handle request/;
  const isForbidden = code === 403 && !isUnauthorised(message) && !isUnready.test(message);
  return isInvalid || isForbidden ? { by: [], message } : undefined;
}

export function denialProblem(denial: Denial, { by, message = '' }: { by?: string; message?: string }) {
  if (by !== undefined && !denial.by.includes(by)) {
    return `it was denied by ${denial.by[0] ?? 'the API server itself'}, not by ${by}\n+ ${denial.message}`;
  }
  return denial.message.includes(message)
    ? undefined
    : `it was denied with another message\n- ${message}\n+ ${denial.message}`;
}
