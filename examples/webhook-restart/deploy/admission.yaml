apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: labeller }
webhooks:
  - name: tier.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore # a pod that comes too early is admitted without its label, and nothing says so
    timeoutSeconds: 2
    clientConfig: { service: { name: labeller, namespace: labeller } } # the controller adds the caBundle
    objectSelector: { matchLabels: { example.com/managed: 'true' } }
    rules:
      - { apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE] }
---
apiVersion: v1
kind: Service
metadata: { name: labeller, namespace: labeller }
spec:
  selector: { app: labeller }
  ports:
    - { name: webhook, port: 443, targetPort: 8443 }
    - { name: metrics, port: 8080 }
