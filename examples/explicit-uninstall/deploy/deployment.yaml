apiVersion: apps/v1
kind: Deployment
metadata: { name: operator, namespace: packages }
spec:
  selector: { matchLabels: { app: operator } }
  strategy: { type: Recreate } # it has no leader election
  template:
    metadata: { labels: { app: operator } }
    spec:
      serviceAccountName: operator
      containers:
        - name: operator
          image: ${{ env.IMAGE }}
          command: [node, explicit-uninstall/src/main.mjs]
          env:
            - name: STAGE_IMAGE
              value: ${{ env.IMAGE }}
