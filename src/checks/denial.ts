import type { ApiError } from '../kube/api.ts';
import { isUnauthorised } from '../kube/object-ref.ts';

export interface Denial {
  /** The webhook, or the policy and its binding. Empty for the server's own validation. */
  by: string[];
  message: string;
}

/**
 * The denial that an error is, if it is one: a judgement of the request itself. A webhook that did not answer, a
 * lack of permission, a patch that does not apply and a namespace that is not ready are refusals too, but prove nothing.
 */
export function denialOf({ code, status }: ApiError): Denial | undefined {
  const { message = '', details } = status;
  const webhook = /^admission webhook "([^"]+)" denied the request/.exec(message);
  const policy = /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)' denied request/.exec(message);
  const podSecurity = /is forbidden: violates (PodSecurity)/.exec(message);
  const named = webhook ?? policy ?? podSecurity;
  if (named) return { by: named.slice(1), message };
  const causes = details?.causes ?? [];
  const isInvalid = code === 422 && causes.length > 0 && causes.every(({ field }) => field !== 'patch');
  const isUnready = /error looking up service account|is being terminated|is terminating|status unknown for quota/;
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
