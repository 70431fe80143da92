apiVersion: example.com/v1
kind: Bundle
metadata: { name: motd }
spec:
  image: ${{ motd.service }}
  plainHttp: true
  nodeSelector:
    kubernetes.io/hostname: ${{ nodes.worker }}
