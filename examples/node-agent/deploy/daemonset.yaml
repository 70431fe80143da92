apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent, namespace: node-agent }
spec:
  selector: { matchLabels: { app: agent } }
  updateStrategy: { rollingUpdate: { maxUnavailable: 100% } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      serviceAccountName: agent
      tolerations: [{ operator: Exists }] # the control plane runs an agent too
      containers:
        - name: agent
          image: ${{ env.IMAGE }}
          command: [node, node-agent/src/main.mjs]
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
          volumeMounts:
            - { name: bundles, mountPath: /var/lib/bundles }
      volumes:
        - { name: bundles, hostPath: { path: /var/lib/bundles, type: DirectoryOrCreate } }
