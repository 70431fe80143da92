apiVersion: v1
kind: Namespace
metadata: { name: labeller }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: labeller, namespace: labeller }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: labeller }
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [labeller]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: labeller }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: labeller }
subjects: [{ kind: ServiceAccount, name: labeller, namespace: labeller }]
