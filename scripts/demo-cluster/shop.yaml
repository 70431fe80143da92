# The claim names a storage class of a cloud, which a kind cluster does not have. The api is only its victim.
apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data, namespace: shop }
spec:
  storageClassName: gp3
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db, namespace: shop }
spec:
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
      containers:
        - name: db
          image: ${{ env.IMAGE }}
          command: [httpd, -f, -p, '5432']
---
apiVersion: v1
kind: Service
metadata: { name: db, namespace: shop }
spec: { selector: { app: db }, ports: [{ port: 5432 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: shop }
spec:
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      containers:
        - name: api
          image: ${{ env.IMAGE }}
          command:
            - sh
            - -c
            - nc -w 2 db 5432 2>/dev/null || { echo 'cannot connect to db:5432'; exit 1; }; httpd -f -p 8080
          readinessProbe: { tcpSocket: { port: 8080 } }
