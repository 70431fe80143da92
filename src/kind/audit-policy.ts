const reads = ['get', 'list', 'watch'];
const controlPlane = ['system:kube-controller-manager', 'system:kube-scheduler'];

// By name, since charts put their own accounts into kube-system too. These are the ones that read much.
const systemAccounts = [
  ...['namespace-controller', 'generic-garbage-collector', 'resourcequota-controller', 'horizontal-pod-autoscaler'],
  ...['node-controller', 'kube-proxy', 'coredns', 'kindnet'],
].map((name) => `system:serviceaccount:kube-system:${name}`);

/**
 * Level Metadata has no bodies, and has a refusal's text. A policy cannot tell success from failure, so all of a kind
 * of request is kept or none. The first rule that matches decides.
 * https://kubernetes.io/docs/tasks/debug/debug-cluster/audit/#audit-policy
 */
export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    // Health checks, discovery and metrics.
    { level: 'None', nonResourceURLs: ['*'] },
    { level: 'None', userGroups: ['system:nodes', 'system:bootstrappers', 'system:unauthenticated'] },
    { level: 'None', users: ['system:apiserver'] },
    { level: 'None', users: [...controlPlane, ...systemAccounts], verbs: reads },
    {
      level: 'None',
      users: controlPlane,
      resources: [
        { group: 'coordination.k8s.io', resources: ['leases'] },
        { group: 'events.k8s.io', resources: ['events'] },
        { group: '', resources: ['events', 'serviceaccounts/token'] },
      ],
    },
    { level: 'Metadata' },
  ],
};
