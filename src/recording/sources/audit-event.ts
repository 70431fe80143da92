import { shortened } from '../../base/text.ts';

export interface Requester {
  /** Such as `system:serviceaccount:shop:api` or `kubernetes-admin`. Empty with the code 401. */
  user: string;
  /** The program's name from its user agent, such as `kubectl` or `helm`. */
  program: string;
  agent?: string;
  /** The uid of the pod that the token was issued to. */
  podUid?: string;
  podName?: string;
  /** Where the request came from: with the code 401, the only sign of its pod. Some networks give the node's. */
  address?: string;
}

export interface RequestTarget {
  /** Empty for the core group. */
  group: string;
  version?: string;
  /** The plural. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

/** A request and its answer. Times are milliseconds since the epoch. */
export interface Request extends RequestTarget {
  at: number;
  /** It stands for so many that were alike, of which the last was at `lastAt`. */
  count?: number;
  lastAt?: number;
  verb: string;
  /** A watch is noted when it starts, and with this when it ends. */
  startedAt?: number;
  /** Without what only pages or resumes. */
  query?: string;
  code: number;
  /** The authoriser's. Absent if the request was not authenticated. */
  decision?: string;
  /** The server's words, if it failed. `details` names what is absent or in the way. */
  failure?: { reason?: string; message?: string; details?: { name?: string; kind?: string } };
  /** The names of the webhooks that changed the object. */
  mutatedBy?: string[];
  /** How long it waited for etcd, if that was a second or more. */
  inEtcd?: number;
  /** How long it had waited when it timed out. */
  timedOutAfter?: number;
}

export type Sent = Request & { by: Requester };

/** One entry of the journal. */
export interface RequestsOfOne {
  by: Requester;
  requests: Request[];
}

// https://kubernetes.io/docs/reference/config-api/apiserver-audit.v1/#audit-k8s-io-v1-Event
interface AuditEvent {
  stage: string;
  stageTimestamp: string;
  requestReceivedTimestamp: string;
  requestURI: string;
  verb: string;
  user: { username?: string; extra?: Record<string, string[] | undefined> };
  impersonatedUser?: { username?: string };
  sourceIPs?: string[];
  userAgent?: string;
  objectRef: Partial<Record<'apiGroup' | 'apiVersion' | 'resource' | 'subresource' | 'namespace' | 'name', string>>;
  responseStatus: { code?: number } & Request['failure'];
  annotations?: Record<string, string | undefined>;
}

/** Undefined for a damaged line, for what is not about a resource, and for the second line of one request. */
export function parseRequest(line: string): Sent | undefined {
  try {
    const event = JSON.parse(line) as AuditEvent;
    const request = requestOf(event);
    return request && { ...request, by: requesterOf(event) };
  } catch {
    return undefined;
  }
}

// Parts of a URL, which can be of any length.
const clipped = (text: string | undefined, limit = 253) => (text ? shortened(text, limit) : undefined);

const paging =
  /(?<=^|&)(?:resourceVersion(?:Match)?|timeout(?:Seconds)?|limit|continue|allowWatchBookmarks|watch)=[^&]*&?/g;

function requestOf(event: AuditEvent): Request | undefined {
  const { stage, verb, objectRef, responseStatus, annotations = {} } = event;
  const { code, reason, message, details } = responseStatus;
  const at = Date.parse(event.stageTimestamp);
  const resource = clipped(objectRef.resource);
  const isEndOfWatch = verb === 'watch' && stage === 'ResponseComplete' && code === 200;
  // A request that is not authenticated is logged only as started.
  const countsAtStart = (verb === 'watch' && !isEndOfWatch) || code === 401;
  if (!code || !at || !resource || countsAtStart !== (stage === 'ResponseStarted')) return undefined;
  const mutatedBy = Object.entries(annotations).flatMap(([key, value = '']) =>
    key.startsWith('mutation.webhook.') && value.includes('"mutated":true')
      ? (/"webhook":"([^"]+)"/.exec(value)?.[1] ?? [])
      : [],
  );
  const [, minutes = 0, seconds = 0] =
    /^(?:(\d+)m)?([\d.]+)s$/.exec(annotations['apiserver.latency.k8s.io/etcd'] ?? '') ?? [];
  const about = details && { name: clipped(details.name), kind: details.kind };
  return {
    at,
    verb,
    startedAt: isEndOfWatch ? Date.parse(event.requestReceivedTimestamp) : undefined,
    group: clipped(objectRef.apiGroup) ?? '',
    version: clipped(objectRef.apiVersion),
    resource,
    subresource: clipped(objectRef.subresource),
    // The path of a namespace makes it its own namespace.
    namespace: resource === 'namespaces' && !objectRef.apiGroup ? undefined : clipped(objectRef.namespace),
    name: clipped(objectRef.name),
    query: clipped(/\?(.*)/.exec(event.requestURI)?.[1]?.replaceAll(paging, '').replace(/&$/, ''), 4096),
    code,
    decision: annotations['authorization.k8s.io/decision'],
    failure: code >= 400 ? { reason, message: clipped(message, 8192), details: about } : undefined,
    mutatedBy: mutatedBy.length > 0 ? mutatedBy : undefined,
    inEtcd: Math.round(60_000 * Number(minutes) + 1000 * Number(seconds)) || undefined,
    timedOutAfter: code === 504 ? at - Date.parse(event.requestReceivedTimestamp) : undefined,
  };
}

function requesterOf({ user, impersonatedUser, userAgent = '', sourceIPs }: AuditEvent): Requester {
  const [podUid, podName] = ['uid', 'name'].map((key) => user.extra?.[`authentication.kubernetes.io/pod-${key}`]?.[0]);
  return {
    user: clipped((impersonatedUser ?? user).username) ?? '',
    program: /^[\w.-]{0,60}/.exec(userAgent)?.[0].toLowerCase() ?? '',
    // What follows is the platform and a commit.
    agent: clipped(userAgent.split(' ', 1)[0], 100),
    podUid,
    podName,
    address: sourceIPs?.at(-1),
  };
}

export const isWrite = ({ verb }: Pick<Request, 'verb'>): boolean => !['get', 'list', 'watch'].includes(verb);

export const isDryRun = ({ query = '' }: Request): boolean => /(?:^|&)dryRun=[^&]/.test(query);

export const isControlPlane = ({ program }: Requester): boolean =>
  program === 'kube-controller-manager' || program === 'kube-scheduler';
