apiVersion: apps/v1
kind: Deployment
metadata: { name: labeller, namespace: labeller }
spec:
  selector: { matchLabels: { app: labeller } }
  template:
    metadata: { labels: { app: labeller } }
    spec:
      serviceAccountName: labeller
      containers:
        - name: labeller
          image: ${{ env.IMAGE }}
          command: [node, webhook-restart/src/main.mjs]
          env: [{ name: TIER, value: silver }]
          readinessProbe: { httpGet: { path: /readyz, port: 8080 }, periodSeconds: 1 }
