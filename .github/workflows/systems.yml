# Runs on real Windows and macOS the tests that .ci/run can only run in Wine. See docs/systems.md.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        node: [22, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # As a new user starts, in the system's own shell, which on Windows is PowerShell.
      - run: npm start "--" --version
      - run: npm ci
      - run: npm run build
      - run: npx vitest run --project system test/system/systems.test.ts
