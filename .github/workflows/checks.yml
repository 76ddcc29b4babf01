name: checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/ccache
    steps:
      # Without git, the checkout is a plain folder, and the lint would list no files.
      - run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: findings
          path: |
            build/ci
            build-sanitized/campaign
          if-no-files-found: ignore

  # The action, as a framework's repository would use it.
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          target: engine
          seed: 1
          runs: 30000
          arguments: --jobs 1

  # The container of `test` has no actionlint.
  workflows:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: docker://rhysd/actionlint:1.7.12
