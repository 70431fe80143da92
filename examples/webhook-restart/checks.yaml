namespace: labeller
timeout: 10m

tests:
  - name: the first pod after a restart is mutated
    steps:
      - apply: deploy
      - webhook: tier.example.com

      - name: restart the controller with another tier
        patch:
          of: deployment/labeller
          json: [{ op: replace, path: /spec/template/spec/containers/0/env/0/value, value: gold }]
      - name: the new webhook answers
        webhook:
          name: tier.example.com
          probe: pod.yaml
          mutated: object.metadata.labels['example.com/tier'] == 'gold'

      - apply: pod.yaml
      - object: { of: pod/shop, match: { metadata: { labels: { example.com/tier: gold } } } }
      - name: the metrics page counts that one call
        http:
          service: labeller
          port: 8080
          path: /metrics
          contains: "labeller_admissions_total{dry_run=\"false\"} 1\n"
    finally:
      - delete: pod/shop
