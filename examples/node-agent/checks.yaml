namespace: node-agent
timeout: 10m

setup:
  - apply: deploy
  - rollout: daemonset/agent
  - object: { of: daemonset/agent, match: { status: { numberReady: 2 } } }

tests:
  - name: over HTTP, a bundle lands on the worker only
    steps:
      - push: { image: 'e2e/motd:1', files: { motd.txt: hello } }
        save: motd
      - apply: bundles/http.yaml
      - name: the worker has synced over HTTP
        object:
          of: node/${{ nodes.worker }}
          match: { metadata: { labels: { bundles.example.com/motd: synced } } }
      - file: { node: worker, path: /var/lib/bundles/motd/motd.txt, content: hello }
      - file:
          node: worker
          path: /var/lib/bundles/motd/.bundle.json
          json: { owner: node-agent, digest: '${{ motd.digest }}' }
      - name: the control plane gets no files
        file: { node: control-plane, path: /var/lib/bundles/motd, absent: true }
        holds: 1s
      - name: the control plane gets no label
        object:
          kind: node
          selector: node-role.kubernetes.io/control-plane
          match: { metadata: { labels: { bundles.example.com/motd: null } } }

      - delete: bundle/motd
      - file: { node: worker, path: /var/lib/bundles/motd, absent: true }
      - object:
          of: node/${{ nodes.worker }}
          match: { metadata: { labels: { bundles.example.com/motd: null } } }
    finally:
      - delete: bundle/motd

  - name: over TLS, a bundle stays pending until the agent trusts the CA
    steps:
      - push: { image: 'e2e/licence:1', files: { licence.txt: granted }, tls: true }
        save: licence
      - apply: bundles/tls.yaml
      - log: { selector: app=agent, node: worker, contains: certificate signed by an unknown authority }
      - object:
          of: node/${{ nodes.worker }}
          match: { metadata: { labels: { bundles.example.com/licence: pending } } }
        holds: 1s

      - registryCa: { configMap: registry-ca }
      - patch: { of: daemonset/agent, file: trust-ca.yaml, revert: true }
      - object:
          of: node/${{ nodes.worker }}
          match: { metadata: { labels: { bundles.example.com/licence: synced } } }
      - file: { node: worker, path: /var/lib/bundles/licence/licence.txt, content: granted }
    finally:
      - delete: bundle/licence

  - name: a seeded folder is adopted if it holds the right image, and replaced if not
    steps:
      - push: { image: 'e2e/maps:1', files: { maps.txt: old }, saveArchive: maps-1.tar }
      - push: { image: 'e2e/maps:2', files: { maps.txt: new }, saveArchive: maps-2.tar }
        save: maps
      - run:
          node: worker
          copy: { seed.sh: /opt/seed.sh, maps-1.tar: /opt/maps-1.tar, maps-2.tar: /opt/maps-2.tar }
          command: |
            bash /opt/seed.sh /opt/maps-2.tar current
            bash /opt/seed.sh /opt/maps-1.tar outdated
      - file: { node: worker, path: /var/lib/bundles/current }
        save: current
      - file: { node: worker, path: /var/lib/bundles/outdated }
        save: outdated

      - apply: bundles/seeded.yaml
      - name: the matching folder is adopted
        event: { for: bundle/current, reason: Adopted }
      - file: { node: worker, path: /var/lib/bundles/current, inode: '${{ current.inode }}' }
      - file: { node: worker, path: /var/lib/bundles/current/.bundle.json, json: { owner: node-agent } }

      - event: { for: bundle/outdated, reason: Replaced }
      - file: { node: worker, path: /var/lib/bundles/outdated, expr: file.inode != outdated.inode }
      - file: { node: worker, path: /var/lib/bundles/outdated/maps.txt, content: new }
    finally:
      - delete: bundle/current
      - delete: bundle/outdated
