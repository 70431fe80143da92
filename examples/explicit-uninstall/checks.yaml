namespace: packages
timeout: 15m

setup:
  - apply: deploy
  - webhook: { name: nodesetups.example.com, probe: setup.yaml }

tests:
  - name: deletion waits for every node, and leaves only what was never uninstalled
    steps:
      - baseline: clean
      # Every test starts with these two steps, which put the setup back as setup.yaml has it.
      - &apply
        apply: setup.yaml
      - &installed
        name: both packages are installed on every node
        object:
          kind: node
          selector: status.example.com/base=Complete
          count: 2
          expr: >-
            ['driver@2.0.0', 'tuning@2.0.0'].all(key,
              fromJson(object.metadata.annotations['state.example.com/base'])[key].state == 'complete')
      - &hold
        name: keep the driver in use on the worker
        run: { node: worker, command: touch /var/lib/packages/in-use }

      - delete: { of: nodesetup/base, wait: false }
      - name: the control plane has finished
        object:
          kind: node
          selector: node-role.kubernetes.io/control-plane
          expr: fromJson(object.metadata.annotations['state.example.com/base']).all(key, key == 'tuning@2.0.0')
      - name: the setup waits for the worker
        object: { of: nodesetup/base, match: { metadata: { finalizers: [example.com/uninstall] } } }
        holds: 1s
      - &release
        name: stop using the driver
        run: { node: worker, command: rm -f /var/lib/packages/in-use }
      - object: { of: nodesetup/base, absent: true }

      - name: only the state of the tuning is left
        leftovers: { since: clean, keep: [annotation/state.example.com/base] }
      - object:
          kind: node
          expr: >-
            fromJson(object.metadata.annotations['state.example.com/base'])
              == {'tuning@2.0.0': {'stage': 'install', 'state': 'complete'}}
    finally:
      - *release

  - name: the webhook denies what would skip an uninstall
    steps:
      - *apply
      - *installed
      - name: an uninstall that is not enabled is denied
        denied:
          patch: { of: nodesetup/base, merge: { spec: { packages: { tuning: { uninstall: { apply: true } } } } } }
          by: nodesetups.example.com
          message: 'tuning: uninstall.apply needs uninstall.enabled'
      - name: removing an installed package is denied
        denied:
          patch: { of: nodesetup/base, merge: { spec: { packages: { driver: null } } } }
          by: nodesetups.example.com
          message: 'driver: uninstall it before removing it'
      - name: a downgrade before the uninstall is denied
        denied:
          patch: { of: nodesetup/base, merge: { spec: { packages: { driver: { version: 1.0.0 } } } } }
          by: nodesetups.example.com
          message: 'driver: uninstall it before downgrading it'

  - name: a downgrade with uninstall off keeps the old version's state
    steps:
      - *apply
      - *installed
      - patch: { of: nodesetup/base, merge: { spec: { packages: { tuning: { version: 1.0.0 } } } } }
      - object:
          kind: node
          expr: >-
            ['tuning@1.0.0', 'tuning@2.0.0'].all(key,
              fromJson(object.metadata.annotations['state.example.com/base'])[key].state == 'complete')

  - name: an uninstall can be cancelled
    steps:
      - *apply
      - *installed
      - *hold
      - patch: { of: nodesetup/base, merge: { spec: { packages: { driver: { uninstall: { apply: true } } } } } }
      - object:
          kind: pod
          selector: stage=uninstall,node=${{ nodes.worker }}
          match: { status: { phase: Running } }
      - patch: { of: nodesetup/base, merge: { spec: { packages: { driver: { uninstall: { apply: false } } } } } }
      - *installed
      - file: { node: worker, path: /var/lib/packages/driver.ko }
    finally:
      - *release

  - name: a failed uninstall recovers once its config is corrected
    steps:
      - *apply
      - *installed
      - patch:
          of: nodesetup/base
          merge: { spec: { packages: { driver: { uninstall: { apply: true }, config: { MODULE: misspelt.ko } } } } }
      - object: { of: nodesetup/base, conditions: { Ready: { status: 'False', reason: Failed } } }
      - object:
          kind: node
          expr: >-
            fromJson(object.metadata.annotations['state.example.com/base'])['driver@2.0.0']
              == {'stage': 'uninstall', 'state': 'failed'}
      - patch: { of: nodesetup/base, merge: { spec: { packages: { driver: { config: { MODULE: driver.ko } } } } } }
      - &uninstalled
        name: the driver is on no node
        object: { of: nodesetup/base, conditions: { Ready: 'True' }, expr: "object.status.installed == ['tuning']" }

  - name: an uninstall runs a pod on each node, then the interrupt
    steps:
      - *apply
      - *installed
      - patch: { of: nodesetup/base, merge: { spec: { packages: { driver: { uninstall: { apply: true } } } } } }
      - object:
          kind: pod
          selector: package=driver,stage=uninstall
          count: 2
          match: { spec: { containers: [{ envFrom: [{ configMapRef: { name: base-driver } }] }] } }
      - object: { kind: pod, selector: 'package=driver,stage=interrupt,node=${{ nodes.worker }}' }
      - *uninstalled
      - file:
          node: worker
          path: /var/lib/packages/journal
          content: &journal "installed\nremoved driver.ko\nrestarted\n"
      - file: { node: control-plane, path: /var/lib/packages/journal, content: *journal }
      - name: the package may now be removed
        patch: { of: nodesetup/base, merge: { spec: { packages: { driver: null } } } }
      - object: { of: configmap/base-driver, absent: true }
    finally:
      - delete: setup.yaml
