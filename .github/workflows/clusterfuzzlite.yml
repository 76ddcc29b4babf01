name: clusterfuzzlite

on:
  pull_request:
  schedule:
    - cron: "47 2 * * *"

# The corpus of one run is an artifact, which the next one reads.
permissions:
  actions: read
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    steps:
      # The actions choose their image by .clusterfuzzlite/project.yaml, so it must be there first.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
          mode: ${{ github.event_name == 'schedule' && 'batch' || 'code-change' }}
          fuzz-seconds: ${{ github.event_name == 'schedule' && 3600 || 300 }}
      - if: github.event_name == 'schedule' && matrix.sanitizer == 'address'
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ github.token }}
          mode: prune
          fuzz-seconds: 600
