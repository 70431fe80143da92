timeout: 5m
tests:
  - name: a pushed image runs on both nodes
    steps:
      - push: { image: 'demo/hello:1', from: '${{ env.IMAGE }}' }
        save: image
      - apply:
          apiVersion: apps/v1
          kind: DaemonSet
          metadata: { name: hello }
          spec:
            selector: { matchLabels: { app: hello } }
            template:
              metadata: { labels: { app: hello } }
              spec:
                tolerations: [{ operator: Exists }]
                containers:
                  - name: hello
                    image: ${{ image.ref }}
                    command: [sh, -c, 'echo hello; sleep 600']
      - rollout: daemonset/hello
      - log: { of: daemonset/hello, node: control-plane, contains: hello }
      - log: { of: daemonset/hello, node: worker, contains: hello }
