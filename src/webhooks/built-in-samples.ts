import type { Resource } from '../kube/discovery.ts';

const labels = { 'app.kubernetes.io/name': 'kindguard-probe' };

// It meets the "restricted" Pod Security Standard and a quota's demand for limits. The image is never pulled.
const podSpec = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  containers: [
    {
      name: 'probe',
      image: 'registry.k8s.io/pause:3.10',
      resources: { limits: { cpu: '100m', memory: '64Mi' } },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    },
  ],
};
const template = { metadata: { labels }, spec: podSpec };
const workload = { spec: { selector: { matchLabels: labels }, template } };
const job = { spec: { template: { spec: { ...podSpec, restartPolicy: 'Never' } } } };
const volume = { accessModes: ['ReadWriteOnce'] };
const binding = { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' } };

/** What each kind needs beside its metadata to be valid, and so to get as far as a validating webhook. */
const samples = new Map<string, object>(
  Object.entries({
    Pod: { spec: podSpec },
    Service: { spec: { ports: [{ port: 80 }] } },
    PersistentVolumeClaim: { spec: { ...volume, resources: { requests: { storage: '1Mi' } } } },
    PersistentVolume: { spec: { ...volume, capacity: { storage: '1Mi' }, hostPath: { path: '/kindguard-probe' } } },
    ReplicationController: { spec: { selector: labels, template } },
    Deployment: workload,
    ReplicaSet: workload,
    DaemonSet: workload,
    StatefulSet: workload,
    Job: job,
    CronJob: { spec: { schedule: '0 0 1 1 *', jobTemplate: job } },
    Ingress: { spec: { defaultBackend: { service: { name: 'kindguard-probe', port: { number: 80 } } } } },
    IngressClass: { spec: { controller: 'example.com/kindguard-probe' } },
    HorizontalPodAutoscaler: {
      spec: { maxReplicas: 1, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'kindguard-probe' } },
    },
    RoleBinding: binding,
    ClusterRoleBinding: binding,
    StorageClass: { provisioner: 'example.com/kindguard-probe' },
  }),
);

/** Most other kinds, such as ConfigMap and Namespace, need nothing. */
export const builtInSample = ({ kind }: Resource): object => samples.get(kind) ?? {};
