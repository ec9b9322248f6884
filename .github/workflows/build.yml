name: Build, test and package

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      # The sources that go with the packages must be those of the installed C library.
      - run: apt-get update && apt-get install -y libc6-dev
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: .ci/run
      - run: make dist dist-sources
      - run: target/release/wavelit link target/bin && python3 target/bin/llvm-lit -q suites
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist

  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            binary: wavelit
          - os: windows-latest
            binary: wavelit.exe
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    env:
      WAVELIT_TEST_CORPUS: .corpus
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup default 1.95
      - run: python harness/tools/corpus.py .corpus llvm-22
      - run: cargo test --locked
      - run: cargo build --release --locked
      - run: python harness/tools/package.py --binary target/release/${{ matrix.binary }}
      - run: |
          pip install dist/*.whl
          wavelit run .corpus/upstream/llvm-22/llvm/test/Analysis/UniformityAnalysis
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist
