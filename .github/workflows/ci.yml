name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Keep the tools, servers and models of earlier runs
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/lode-ci
            ~/.cache/lode/models
          key: ci-${{ runner.os }}-${{ hashFiles('.ci/**') }}
      # Ubuntu keeps user namespaces from bubblewrap, podman and the browser's sandbox.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Ubuntu's chromium package only installs a snap, which cannot see the tests' temporary folders.
      - name: Use the runner's Chrome as chromium
        run: chromium --version || sudo ln -sf "$(command -v google-chrome)" /usr/local/bin/chromium
      # It installs the other system packages itself, through sudo.
      - run: .ci/run
