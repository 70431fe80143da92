# A JSON patch that makes the agent trust the CA in the ConfigMap `registry-ca`.
- op: add
  path: /spec/template/spec/volumes/-
  value: { name: registry-ca, configMap: { name: registry-ca } }
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: { name: registry-ca, mountPath: /etc/registry-ca }
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: { name: NODE_EXTRA_CA_CERTS, value: /etc/registry-ca/ca.crt }
