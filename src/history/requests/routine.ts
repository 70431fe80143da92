import type { Request } from '../../recording/sources/audit-event.ts';

/** The server knows the kind, and has no such object. */
export const isAbsence = ({ code, failure }: Request): boolean => code === 404 && Boolean(failure?.details?.name);

/** A server-side apply has met a field that another manager owns. No retry cures that. */
export const isFieldConflict = ({ failure }: Request): boolean =>
  failure?.message?.startsWith('Apply failed with') ?? false;

// Clients go on by themselves after these.
const passing = new RegExp(
  [
    'because it is being terminated',
    'too large resource version',
    'sendInitialEvents is forbidden',
    'a watch stream was requested by the client but the required storage feature|storage is \\(re\\)initializing',
    // The client went away. A webhook that takes too long gives "context deadline exceeded".
    'context canceled$|client disconnected',
  ].join('|'),
  'i',
);

export const isRefusal = (request: Request): boolean => request.code >= 400 && !isRoutine(request);

/** Whether a failure is one that healthy clients meet all the time. */
function isRoutine(request: Request): boolean {
  const { code, verb, subresource, namespace, failure, decision, timedOutAfter = 0 } = request;
  const { message = '', reason, details } = failure ?? {};
  // The answer is that of the pod behind it.
  if (subresource === 'proxy' && decision === 'allow') return true;
  // A webhook may choose any code for its denial.
  if (/^admission webhook ".*" denied the request/.test(message)) return false;
  // The server's words are the same for a client that left at once, and for one that waited in vain.
  if (timedOutAfter >= 5000) return false;
  switch (code) {
    case 404:
      return isAbsence(request) && !(verb !== 'get' && namespace && details?.kind === 'namespaces');
    case 409:
      return !(verb === 'create' && reason === 'AlreadyExists') && !isFieldConflict(request);
    case 410:
      return true;
    case 429:
      // A disruption budget refuses with this code.
      return subresource !== 'eviction';
    default:
      return passing.test(message);
  }
}
