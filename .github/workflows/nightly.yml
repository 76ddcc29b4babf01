name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each shard searches
        default: 2h

permissions:
  contents: read

concurrency: nightly

env:
  TENSORSIFT: ${{ github.workspace }}/.venv/bin/tensorsift

jobs:
  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ./dev wheel
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: dist

  verify:
    needs: wheel
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - run: python3 -m venv .venv && .venv/bin/pip install dist/*.whl
      - run: '"$TENSORSIFT" verify --out verify --summary "$GITHUB_STEP_SUMMARY"'
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: verify
          path: verify

  shard:
    needs: wheel
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - run: python3 -m venv .venv && .venv/bin/pip install dist/*.whl
      # Each shard goes on from what all of them had reached the night before.
      - uses: actions/cache/restore@v5
        with:
          path: campaign
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: campaign-
      - uses: ./
        with:
          program: ${{ env.TENSORSIFT }}
          target: engine
          time: ${{ inputs.time || '2h' }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          name: shard-${{ matrix.shard }}
          out: campaign

  merge:
    needs: [wheel, shard]
    if: ${{ !cancelled() && needs.wheel.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - run: python3 -m venv .venv && .venv/bin/pip install dist/*.whl
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      # A finding or a failed shard fails the job only in the last step, once the campaign is saved.
      - id: merge
        run: |
          mapfile -t folders < <(find shards -name campaign.sqlite -printf '%h\n')
          status=0
          "$TENSORSIFT" merge "${folders[@]}" --out campaign \
            --junit junit.xml --summary "$GITHUB_STEP_SUMMARY" || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          test -f campaign/report.html
      - run: '"$TENSORSIFT" prune campaign'
      - uses: actions/cache/save@v5
        with:
          path: campaign
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        with:
          name: campaign
          path: |
            junit.xml
            campaign/report.html
            campaign/findings
      - env:
          STATUS: ${{ steps.merge.outputs.status }}
        run: exit "$STATUS"
