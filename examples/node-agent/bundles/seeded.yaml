apiVersion: example.com/v1
kind: Bundle
metadata: { name: current }
spec:
  image: ${{ maps.service }}
  plainHttp: true
  nodeSelector:
    kubernetes.io/hostname: ${{ nodes.worker }}
---
apiVersion: example.com/v1
kind: Bundle
metadata: { name: outdated }
spec:
  image: ${{ maps.service }}
  plainHttp: true
  nodeSelector:
    kubernetes.io/hostname: ${{ nodes.worker }}
