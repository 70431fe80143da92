namespace: tenant
timeout: 15m

guards:
  helmreleases:
    namespace: tenant
    select:
      - cluster-${{ env.CLUSTER }} # the parent
      - cluster-${{ env.CLUSTER }}-* # its add-ons
      - nodes-${{ env.CLUSTER }}-md0 # its worker pool
    requireStrategy:
      - cluster-${{ env.CLUSTER }}
      - nodes-${{ env.CLUSTER }}-md0

tests:
  - name: every release becomes ready
    steps:
      - apply: releases.yaml
      - object: { kind: helmrelease, conditions: { Ready: 'True' } }
        within: 10m
