name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  quick:
    if: github.event_name != 'schedule'
    uses: ./.github/workflows/scripts.yml
    with:
      scripts: '["test", "ci/lint", "ci/generated"]'

  rest:
    if: github.event_name == 'push'
    uses: ./.github/workflows/scripts.yml
    with:
      scripts: >-
        ["ci/misuse", "ci/conda-drivers", "ci/debian-13", "ci/intel-gpu", "ci/amd-gpu", "ci/mpi", "ci/sanitizer",
        "ci/targets", "ci/windows", "ci/linux-32", "ci/static-musl", "ci/package"]

  coverage:
    needs: [quick, rest]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: records
      - run: scripts/ci/coverage records/*/cases.tsv

  # These fail when a driver changes, and not when dyncl does.
  weekly:
    if: github.event_name == 'schedule'
    uses: ./.github/workflows/scripts.yml
    with:
      scripts: '["workarounds", "test-sid"]'

  # What needs no device.
  native:
    if: github.event_name == 'push'
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      # The front page of dyncl-compute is a symbolic link.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --package dyncl --all-features --lib --test core --test info --test image --test svm --test tensor
      - run: cargo test --package dyncl-compute --lib --test fake --test host
