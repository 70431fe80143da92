# Stands in for kind's local-path-provisioner, with its names, its Events, its helper pods and its pauses:
# https://github.com/rancher/local-path-provisioner/blob/9fa2a62e/provisioner.go
# It deletes no volume, and reads helperPod.yaml only as JSON.
apiVersion: v1
kind: Namespace
metadata: { name: local-path-storage }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: { storageclass.kubernetes.io/is-default-class: 'true' }
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: local-path-provisioner }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ kind: ServiceAccount, name: local-path-provisioner-service-account, namespace: local-path-storage }]
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: local-path-provisioner-service-account, namespace: local-path-storage }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: local-path-config, namespace: local-path-storage }
data:
  helperPod.yaml: '{"spec": {"containers": [{"name": "helper-pod", "image": "lab/busybox:1"}]}}'
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: local-path-provisioner, namespace: local-path-storage }
spec:
  selector: { matchLabels: { app: local-path-provisioner } }
  template:
    metadata: { labels: { app: local-path-provisioner } }
    spec:
      serviceAccountName: local-path-provisioner-service-account
      terminationGracePeriodSeconds: 1
      containers:
        - name: local-path-provisioner
          image: lab/nodejs:24
          env: [{ name: NODE_EXTRA_CA_CERTS, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }]
          args:
            - --input-type=module
            - --eval
            - |
              import { readFileSync } from 'node:fs';
              import { setTimeout as sleep } from 'node:timers/promises';
              const token = readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/token', 'utf8');
              const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
              const api = async (path, body, method = body ? 'POST' : 'GET') =>
                (await fetch(`https://${process.env.KUBERNETES_SERVICE_HOST}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) })).json();
              const [home, root] = ['namespaces/local-path-storage', '/var/local-path-provisioner'];
              const helper = JSON.parse((await api(`${home}/configmaps/local-path-config`)).data['helperPod.yaml']);
              const selectedNode = ({ metadata }) => metadata.annotations?.['volume.kubernetes.io/selected-node'];

              async function provision(claim, claimRef) {
                const { accessModes, resources, storageClassName } = claim.spec;
                if (accessModes.some((mode) => !mode.startsWith('ReadWriteOnce')))
                  throw new Error('NodePath only supports ReadWriteOnce and ReadWriteOncePod (1.22+) access modes');
                const [name, nodeName] = [`pvc-${claimRef.uid}`, selectedNode(claim)];
                const [pod, path] = [`helper-pod-create-${name}`, `${root}/${name}`];
                const containers = [{ ...helper.spec.containers[0], command: ['mkdir', '-p', path], volumeMounts: [{ name: 'data', mountPath: root }] }];
                const volumes = [{ name: 'data', hostPath: { path: root, type: 'DirectoryOrCreate' } }];
                await api(`${home}/pods`, { metadata: { name: pod }, spec: { nodeName, restartPolicy: 'Never', containers, volumes } });
                let seconds = 0;
                while ((await api(`${home}/pods/${pod}`)).status.phase !== 'Succeeded' && ++seconds < 120) await sleep(1000);
                await api(`${home}/pods/${pod}`, undefined, 'DELETE');
                if (seconds === 120) throw new Error(`failed to create volume ${name}: create process timeout after 120 seconds`);
                const nodeSelectorTerms = [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [nodeName] }] }];
                const spec = { accessModes, storageClassName, claimRef, capacity: resources.requests, hostPath: { path }, nodeAffinity: { required: { nodeSelectorTerms } } };
                await api('persistentvolumes', { metadata: { name }, spec });
                return name;
              }

              async function serve(claim) {
                const { namespace, name, uid } = claim.metadata;
                const ref = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid };
                const event = (type, reason, message) =>
                  api(`namespaces/${namespace}/events`, { metadata: { generateName: `${name}.` }, involvedObject: ref, type, reason, message, count: 1, lastTimestamp: new Date() });
                for (let pause = 15; ; pause *= 2) {
                  await event('Normal', 'Provisioning', `External provisioner is provisioning volume for claim "${namespace}/${name}"`);
                  try {
                    return await event('Normal', 'ProvisioningSucceeded', `Successfully provisioned volume ${await provision(claim, ref)}`);
                  } catch ({ message }) {
                    await event('Warning', 'ProvisioningFailed', `failed to provision volume with StorageClass "standard": ${message}`);
                  }
                  await sleep(1000 * pause);
                }
              }

              for (const served = new Set(); ; await sleep(1000))
                for (const claim of (await api('persistentvolumeclaims')).items)
                  if (selectedNode(claim) && !claim.spec.volumeName && !served.has(claim.metadata.uid)) {
                    served.add(claim.metadata.uid);
                    void serve(claim);
                  }
