apiVersion: v1
kind: Namespace
metadata:
  name: node-agent
  labels: { pod-security.kubernetes.io/enforce: privileged } # for the host path
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: agent, namespace: node-agent }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: node-agent }
rules:
  - { apiGroups: [example.com], resources: [bundles], verbs: [list, watch] }
  - { apiGroups: [''], resources: [nodes], verbs: [get, patch] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: node-agent }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-agent }
subjects: [{ kind: ServiceAccount, name: agent, namespace: node-agent }]
