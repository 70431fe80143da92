name: node
on: pull_request
permissions: { contents: read }

jobs:
  e2e:
    runs-on: ubuntu-latest
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/kindguard@v1
        id: cluster
      - name: Build and test
        env:
          IMAGE: ${{ steps.cluster.outputs.registry }}/examples:dev
        run: |
          docker build --tag "$IMAGE" examples
          docker push "$IMAGE"
          kindguard check examples/node-agent/checks.yaml
