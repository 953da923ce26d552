name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: brew install tmux
      - run: npm ci --no-audit --no-fund
      - run: npm test

  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      # Fixtures are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm config set script-shell "$(cygpath -w "$(command -v bash)")"
      - run: npm ci --no-audit --no-fund
      - run: npm test -- test/windows.test.ts test/letter-case.test.ts src/lib/paths.test.ts
      # Many of the other tests set themselves up with POSIX programs, links and file modes.
      - name: The whole suite, for information
        run: npm test
        continue-on-error: true
