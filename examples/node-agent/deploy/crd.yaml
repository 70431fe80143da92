apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: bundles.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Bundle, plural: bundles }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image: { type: string, pattern: '^[^/]+/.+:.+$' }
                plainHttp: { type: boolean, default: false }
                nodeSelector: { type: object, additionalProperties: { type: string }, default: {} }
