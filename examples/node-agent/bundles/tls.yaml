apiVersion: example.com/v1
kind: Bundle
metadata: { name: licence }
spec:
  image: ${{ licence.service }}
  plainHttp: false
  nodeSelector:
    kubernetes.io/hostname: ${{ nodes.worker }}
