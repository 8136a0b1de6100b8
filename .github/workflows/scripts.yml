name: Scripts

on:
  workflow_call:
    inputs:
      scripts:
        description: Files in scripts/, as a JSON list. Each is one job.
        type: string
        required: true

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    # The scripts install Debian 12's drivers.
    container:
      image: rust:1.95-bookworm
      # scripts/in-debian mounts, in a namespace of its own, and scripts/ci/mpi brings up loopback in one.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        script: ${{ fromJSON(inputs.scripts) }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.script }}
          save-if: ${{ github.event_name == 'push' }}
      - name: Get the registry at the commit that gen/README.md names
        if: matrix.script == 'ci/generated'
        run: |
          commit=$(sed -n 's/^| Commit | .\([0-9a-f]*\). |$/\1/p' gen/README.md)
          curl -fsSL --create-dirs -o "$RUNNER_TEMP/registry/cl.xml" \
            "https://raw.githubusercontent.com/KhronosGroup/OpenCL-Docs/$commit/xml/cl.xml"
          echo "OPENCL_REGISTRY=$RUNNER_TEMP/registry" >> "$GITHUB_ENV"
      - run: DYNCL_TEST_RECORD=$PWD/cases.tsv scripts/${{ matrix.script }}
      - uses: actions/upload-artifact@v4
        with:
          name: cases-${{ strategy.job-total }}-${{ strategy.job-index }}
          path: cases.tsv
          if-no-files-found: ignore
