name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    defaults:
      run:
        shell: bash
    steps:
      - name: Check out as most Windows users do, without symlinks
        if: runner.os == 'Windows'
        run: git config --global core.symlinks false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip

      - name: Install the servers that tests start
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq postgresql pgbouncer redis-server

      - name: Install into a virtual environment
        run: |
          python -m venv .venv
          bin=$(python -c "import os; print(os.path.abspath(os.path.join('.venv', 'Scripts' if os.name == 'nt' else 'bin')))")
          "$bin/python" -m pip install --editable ".[dev]"
          echo "$bin" >>"$GITHUB_PATH"

      - name: Lint, types and layers
        if: runner.os == 'Linux'
        run: ruff check && ruff format --check && mypy && lint-imports --no-logo

      - name: Test
        # CI=true turns a test whose service is missing from a skip into a failure. Only Linux has them all.
        env:
          PYTHONUTF8: "1" # the tests write their own files without naming an encoding
        run: |
          [ "$RUNNER_OS" = Linux ] || unset CI
          python -m compileall -q functionz dashboard packs storage
          python -m pytest -q -rs -n auto --dist worksteal
