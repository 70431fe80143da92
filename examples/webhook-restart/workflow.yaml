name: webhook
on: pull_request
permissions: { contents: read }

jobs:
  e2e:
    runs-on: ubuntu-latest
    timeout-minutes: 25
    env:
      IMAGE: examples:dev
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag "$IMAGE" examples
      - uses: OWNER/kindguard@v1
        with:
          load_images: ${{ env.IMAGE }}
      - run: kindguard check examples/webhook-restart/checks.yaml
