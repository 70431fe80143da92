apiVersion: v1
kind: Namespace
metadata: { name: tenant }
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: { name: component, namespace: tenant }
spec:
  interval: 1m
  url: oci://${REGISTRY_SERVICE}/charts/component
  ref: { tag: 1.0.0 }
  insecure: true
