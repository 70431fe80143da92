export const start = Date.UTC(2026, 0, 5);

export interface Sent {
  /** Seconds after `start`. */
  at?: number;
  /** When a watch began. */
  receivedAt?: number;
  user?: string;
  pod?: string;
  agent?: string;
  verb?: string;
  group?: string;
  resource?: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  query?: string;
  stage?: string;
  decision?: 'allow' | 'forbid';
  code?: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string };
  as?: string;
  annotations?: Record<string, string>;
}

/** A line in the form that Kubernetes 1.34 writes. By default, an operator's pod creates a ConfigMap. */
export function auditLine(sent: Sent): string {
  const { at = 0, user = 'system:serviceaccount:shop:manager', pod = 'pod-1', agent = 'manager/v0.0.0' } = sent;
  const { verb = 'create', group, resource = 'configmaps', subresource, namespace = 'shop', name } = sent;
  const { code = 200, reason, message, details, decision = 'allow' } = sent;
  const isKnown = code !== 401;
  return JSON.stringify(
    {
      kind: 'Event',
      stage: sent.stage ?? (verb === 'watch' || !isKnown ? 'ResponseStarted' : 'ResponseComplete'),
      requestURI: `/${resource}${sent.query ?? ''}`,
      verb,
      user: isKnown
        ? { username: user, extra: pod ? { 'authentication.kubernetes.io/pod-uid': [pod] } : undefined }
        : {},
      impersonatedUser: sent.as && { username: sent.as },
      sourceIPs: ['10.244.1.2'],
      userAgent: agent,
      objectRef: { apiGroup: group, apiVersion: 'v1', resource, subresource, namespace, name },
      responseStatus: { metadata: {}, code, reason, message, details },
      requestReceivedTimestamp: new Date(start + (sent.receivedAt ?? at) * 1000).toISOString(),
      stageTimestamp: new Date(start + at * 1000).toISOString().replace('Z', '000Z'),
      annotations: isKnown ? { 'authorization.k8s.io/decision': decision, ...sent.annotations } : undefined,
    },
    (_, value: unknown) => (value === '' ? undefined : value),
  );
}

export const byControlPlane = (account: string): Sent => ({
  user: `system:serviceaccount:kube-system:${account}`,
  pod: '',
  agent: `kube-controller-manager/v1.34.3 (linux/amd64) kubernetes/df11db1/system:serviceaccount:kube-system:${account}`,
});
