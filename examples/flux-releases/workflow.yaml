name: flux releases
on: pull_request
permissions: { contents: read }

jobs:
  e2e:
    runs-on: ubuntu-latest
    timeout-minutes: 25
    env:
      CLUSTER: demo
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/kindguard@v1
        id: cluster
      - uses: fluxcd/flux2/action@v2.7.0
      - name: Install Flux and publish the chart
        working-directory: examples/flux-releases
        env:
          REGISTRY_SERVICE: ${{ steps.cluster.outputs.registry_service }}
        run: |
          flux install --components source-controller,helm-controller
          helm package chart --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/component-1.0.0.tgz" "oci://$KINDGUARD_REGISTRY/charts" --plain-http
          envsubst <source.yaml | kubectl apply --filename -
      - run: kindguard check examples/flux-releases/checks.yaml
