apiVersion: v1
kind: Pod
metadata:
  name: shop
  labels: { example.com/managed: 'true' }
spec:
  restartPolicy: Never
  containers:
    - name: shop
      image: ${{ env.IMAGE }}
      command: [node, --version]
