apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: packages }
webhooks:
  - name: nodesetups.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    clientConfig: { service: { name: packages, namespace: packages } } # the operator adds the caBundle
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], resources: [nodesetups], operations: [CREATE, UPDATE] }
---
apiVersion: v1
kind: Service
metadata: { name: packages, namespace: packages }
spec:
  selector: { app: operator }
  ports: [{ port: 443, targetPort: 8443 }]
