# The parent
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cluster-${{ env.CLUSTER }}
spec:
  interval: 1m
  chartRef: { kind: OCIRepository, name: component }
  values: { role: control-plane }
  install: { strategy: { name: RetryOnFailure } }
  upgrade: { strategy: { name: RetryOnFailure } }
---
# An add-on
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cluster-${{ env.CLUSTER }}-dns
spec:
  interval: 1m
  chartRef: { kind: OCIRepository, name: component }
  values: { role: dns }
  install: { strategy: { name: RetryOnFailure } }
  upgrade: { strategy: { name: RetryOnFailure } }
---
# Another add-on
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cluster-${{ env.CLUSTER }}-storage
spec:
  interval: 1m
  chartRef: { kind: OCIRepository, name: component }
  values: { role: storage }
  install: { strategy: { name: RetryOnFailure } }
  upgrade: { strategy: { name: RetryOnFailure } }
---
# The worker pool
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: nodes-${{ env.CLUSTER }}-md0
spec:
  interval: 1m
  chartRef: { kind: OCIRepository, name: component }
  values: { role: workers }
  install: { strategy: { name: RetryOnFailure } }
  upgrade: { strategy: { name: RetryOnFailure } }
