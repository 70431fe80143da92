import { shortened } from '../../base/text.ts';
import type { Requester, RequestTarget } from './request-digest.ts';

/** A request and its answer, from one line of the audit log. */
export interface Request {
  at: number;
  by: Requester;
  verb: string;
  target: RequestTarget;
  query: string;
  code: number;
  /** The authoriser's. Absent if the request was not authenticated. */
  decision?: string;
  status: Status;
}

interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string };
}

// https://kubernetes.io/docs/reference/config-api/apiserver-audit.v1/#audit-k8s-io-v1-Event
interface AuditEvent {
  stage: string;
  stageTimestamp: string;
  requestURI: string;
  verb: string;
  user: { username?: string; extra?: Record<string, string[] | undefined> };
  impersonatedUser?: { username?: string };
  sourceIPs?: string[];
  userAgent?: string;
  objectRef: Partial<Record<'apiGroup' | 'apiVersion' | 'resource' | 'subresource' | 'namespace' | 'name', string>>;
  responseStatus: Status;
  annotations?: Record<string, string | undefined>;
}

/** Undefined for a damaged line, for what is not about a resource, and for the second line of one request. */
export function parseRequest(line: string): Request | undefined {
  try {
    return requestOf(JSON.parse(line) as AuditEvent);
  } catch {
    return undefined;
  }
}

// Parts of a URL, which can be of any length.
const clipped = (text: string | undefined) => (text ? shortened(text, 253) : undefined);

function requestOf(event: AuditEvent): Request | undefined {
  const { stage, verb, objectRef, responseStatus: status } = event;
  const { code } = status;
  const at = Date.parse(event.stageTimestamp);
  const resource = clipped(objectRef.resource);
  // A watch may never complete, and a request that is not authenticated is logged only as started.
  const countsAtStart = verb === 'watch' || code === 401;
  if (!code || !at || !resource || countsAtStart !== (stage === 'ResponseStarted')) return undefined;
  const name = clipped(objectRef.name);
  // The path of a namespace makes it its own namespace.
  const namespace = resource === 'namespaces' && !objectRef.apiGroup ? undefined : clipped(objectRef.namespace);
  const [version, subresource] = [objectRef.apiVersion, objectRef.subresource].map(clipped);
  return {
    at,
    by: requesterOf(event),
    verb,
    target: { group: clipped(objectRef.apiGroup) ?? '', version, resource, subresource, namespace, name },
    query: /\?.*/.exec(event.requestURI)?.[0] ?? '',
    code,
    decision: event.annotations?.['authorization.k8s.io/decision'],
    status,
  };
}

function requesterOf({ user, impersonatedUser, userAgent = '', sourceIPs }: AuditEvent): Requester {
  const [podUid, podName] = ['uid', 'name'].map((key) => user.extra?.[`authentication.kubernetes.io/pod-${key}`]?.[0]);
  return {
    user: clipped((impersonatedUser ?? user).username) ?? '',
    program: /^[\w.-]{0,60}/.exec(userAgent)?.[0].toLowerCase() ?? '',
    podUid,
    podName,
    address: sourceIPs?.at(-1),
  };
}

export const isWrite = ({ verb }: Request): boolean => !['get', 'list', 'watch'].includes(verb);

export const isByControlPlane = ({ by }: Request): boolean =>
  by.program === 'kube-controller-manager' || by.program === 'kube-scheduler';
