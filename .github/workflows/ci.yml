name: CI

on:
  pull_request:
  push: { branches: [main] }
  schedule: [{ cron: '17 4 * * 1' }]
  workflow_dispatch:

permissions: { contents: read }

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  defaults:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./
      - name: Run a pushed image on both nodes
        env: { IMAGE: 'busybox:1.37' }
        run: |
          docker pull "$IMAGE"
          kindguard check scripts/demo-cluster/checks.yaml

  pins:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci
      - name: Compare every pin with upstream
        run: npm run pins -- --check
      - name: See that Renovate finds every pin
        run: node scripts/check-renovate.ts npx --yes renovate@44.121.2

  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - name: Install micromamba, through which the tests get act, actionlint and Helm
        uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: scripts/test
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: scripts/test long
