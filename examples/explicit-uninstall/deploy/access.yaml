apiVersion: v1
kind: Namespace
metadata:
  name: packages
  labels: { pod-security.kubernetes.io/enforce: privileged } # for the host path
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: operator, namespace: packages }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: packages }
rules:
  - { apiGroups: [example.com], resources: [nodesetups, nodesetups/status], verbs: [list, watch, patch] }
  - { apiGroups: [''], resources: [nodes], verbs: [list, patch] }
  - { apiGroups: [''], resources: [pods, configmaps], verbs: [list, watch, create, patch, delete] }
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [packages]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: packages }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: packages }
subjects: [{ kind: ServiceAccount, name: operator, namespace: packages }]
