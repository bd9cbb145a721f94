name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: [oldest, newest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that Codex's sandbox needs
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes tmux
      - if: runner.os == 'macOS'
        run: brew install tmux
      - run: make test-${{ matrix.python }}

  # Only the commands that read run on Windows, so only their tests do.
  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --editable ".[runtime,dev]"
      - run: >-
          python -X utf8 -m pytest
          tests/test_windows.py
          tests/checks/test_recorded_verdicts.py
          tests/config/test_as_openclaw_reads.py
          tests/documents/test_json5.py

  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: make lint lint-workflows

  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - name: A migrated config is ready
        uses: ./
        with:
          paths: fixtures/migrate/commented/after
      - name: A legacy config is not
        id: legacy
        continue-on-error: true
        uses: ./
        with:
          paths: fixtures/migrate/commented/before
      - shell: bash
        env:
          EXIT_CODE: ${{ steps.legacy.outputs.exit-code }}
        run: test "$EXIT_CODE" = 3
