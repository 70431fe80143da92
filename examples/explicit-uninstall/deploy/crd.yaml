apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: nodesetups.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: NodeSetup, plural: nodesetups }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
            spec:
              type: object
              required: [packages]
              properties:
                packages:
                  type: object
                  additionalProperties:
                    type: object
                    required: [version]
                    properties:
                      version: { type: string }
                      config: { type: object, additionalProperties: { type: string }, default: {} }
                      scripts:
                        type: object
                        default: {}
                        properties:
                          install: { type: string }
                          uninstall: { type: string }
                          interrupt: { type: string }
                      uninstall:
                        type: object
                        default: {}
                        properties:
                          enabled: { type: boolean, default: false }
                          apply: { type: boolean, default: false }
