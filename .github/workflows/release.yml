name: Release

on:
  release: { types: [released] }

permissions: { contents: read }

concurrency: release

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24, package-manager-cache: false }
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node --print "require('./package.json').version")"
      - name: The committed files are built from this source
        run: |
          npm ci
          npm run bundle -- --check
          npm run generate -- --check

  # A job of its own, so that no dependency's code runs beside a token that can write.
  move-major-tag:
    needs: verify
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: { contents: write }
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - name: Move the major tag, unless it has a later release
        run: |
          major=${GITHUB_REF_NAME%%.*}
          latest=$(git tag --list "$major.*" --sort=version:refname | grep -v -- - | tail -1)
          if [ "$latest" = "$GITHUB_REF_NAME" ]; then
            git push --force origin "HEAD:refs/tags/$major"
          fi
