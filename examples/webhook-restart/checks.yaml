namespace: labeller
timeout: 10m

setup:
  - apply: deploy
  - webhook: tier.example.com

tests:
  - name: the first pod after a restart is mutated
    steps:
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
        metric:
          { service: labeller, port: 8080, name: labeller_admissions_total, labels: { dry_run: 'false' }, value: 1 }
    finally:
      - delete: pod/shop
