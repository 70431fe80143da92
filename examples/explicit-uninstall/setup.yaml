# The scripts run in /var/lib/packages on the node, with the package's config as their environment.
apiVersion: example.com/v1
kind: NodeSetup
metadata: { name: base }
spec:
  packages:
    driver:
      version: 2.0.0
      uninstall: { enabled: true, apply: false }
      config: { MODULE: driver.ko }
      scripts:
        install: |
          touch "$MODULE"
          echo installed >journal
        uninstall: |
          while [ -e in-use ]; do sleep 0.2; done
          rm "$MODULE"
          echo "removed $MODULE" >>journal
        interrupt: echo restarted >>journal
    tuning:
      version: 2.0.0
      uninstall: { enabled: false, apply: false }
      config: { SWAPPINESS: '10' }
      scripts:
        install: echo "vm.swappiness=$SWAPPINESS" >tuning.conf
