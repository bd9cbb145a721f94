name: codex-doctor preflight
description: Check that OpenClaw configs will survive an upgrade, and annotate the lines that will not.

inputs:
  paths:
    description: Files, or folders to search, one on each line.
    default: .
  target:
    description: >-
      The release of OpenClaw to upgrade to, such as 2026.9.5 or openclaw@latest, or a recorded
      file. Without one, only the Codex settings are checked.
  at:
    description: Where in a YAML or TOML file the config is, as a dotted path.
  only:
    description: Report only these check ids or groups, separated by commas or on separate lines.
  skip:
    description: Leave out these check ids or groups, separated by commas or on separate lines.
  fail-on:
    description: The least severity that blocks, of info, warning and error.
    default: error
  sarif-file:
    description: Also write a SARIF log to this file.
  junit-file:
    description: Also write a JUnit report to this file.

outputs:
  exit-code:
    description: 0 ready, 3 ready once repaired, 1 blocked, 2 could not run.
    value: ${{ steps.preflight.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        # The job's later steps keep the Python that they had.
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/codex-doctor.XXXXXX")
        # -I keeps the checkout's own files from being imported.
        "$PYTHON" -I -m venv "$venv"
        if [ -d "$venv/Scripts" ]; then bin=$venv/Scripts; else bin=$venv/bin; fi
        "$bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$bin/codex-doctor" >> "$GITHUB_OUTPUT"

    # An expression inside a script would be run as code, so inputs arrive as variables.
    - id: release
      shell: bash
      env:
        CODEX_DOCTOR: ${{ steps.install.outputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
      run: |
        read -r target <<< "${INPUT_TARGET%$'\r'}"
        if [[ $target =~ ^openclaw@[a-z][a-z-]*$ ]]; then target=$(npm view "$target" version); fi
        if [[ $target =~ ^(openclaw@)?v?([0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?)$ ]]; then
          version=${BASH_REMATCH[2]}
          tool=$("$CODEX_DOCTOR" --version)
          {
            echo "version=$version"
            echo "record=$RUNNER_TEMP/codex-doctor-targets/openclaw-$version.json"
            echo "key=${tool// /-}-openclaw-$version"
            echo "path=$PATH"
          } >> "$GITHUB_OUTPUT"
        fi

    - id: restore
      if: steps.release.outputs.version != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.release.outputs.record }}
        key: ${{ steps.release.outputs.key }}

    - id: node
      if: steps.release.outputs.version != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/setup-node@v5
      with:
        node-version: "24"
        package-manager-cache: false

    - id: record
      if: steps.release.outputs.version != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        CODEX_DOCTOR: ${{ steps.install.outputs.command }}
        VERSION: ${{ steps.release.outputs.version }}
        RECORD: ${{ steps.release.outputs.record }}
        EARLIER_PATH: ${{ steps.release.outputs.path }}
      run: |
        # The job's later steps keep the Node that they had.
        echo "$EARLIER_PATH" >> "$GITHUB_PATH"
        "$CODEX_DOCTOR" target record "openclaw@$VERSION" --out "$RECORD"

    # Saved at once: a job that fails, as this one is meant to, saves no cache at its end.
    - id: save
      if: steps.release.outputs.version != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.release.outputs.record }}
        key: ${{ steps.release.outputs.key }}

    - id: preflight
      shell: bash
      env:
        CODEX_DOCTOR: ${{ steps.install.outputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_TARGET: ${{ inputs.target }}
        RECORD: ${{ steps.release.outputs.record }}
        INPUT_AT: ${{ inputs.at }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_JUNIT_FILE: ${{ inputs.junit-file }}
      run: |
        arguments=()
        add_lines() {
          while read -r line; do
            line=${line%$'\r'}
            if [ -n "$line" ]; then arguments+=("$1$line"); fi
          done <<< "$2"
        }
        add_lines --target= "${RECORD:-$INPUT_TARGET}"
        add_lines --at= "$INPUT_AT"
        add_lines --only= "$INPUT_ONLY"
        add_lines --skip= "$INPUT_SKIP"
        add_lines --fail-on= "$INPUT_FAIL_ON"
        arguments+=(--)
        add_lines "" "${INPUT_PATHS:-.}"

        # Reports are made outside the checkout, where a search cannot come upon them.
        reports=$(mktemp -d "$RUNNER_TEMP/codex-doctor.XXXXXX")
        preflight() { "$CODEX_DOCTOR" preflight --format "$1" "${arguments[@]}"; }
        code=0
        preflight github || code=$?
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        if [ -n "$INPUT_SARIF_FILE" ]; then preflight sarif > "$reports/sarif" || [ $? = $code ]; fi
        if [ -n "$INPUT_JUNIT_FILE" ]; then preflight junit > "$reports/junit" || [ $? = $code ]; fi

        deliver() {
          if [ -n "$2" ]; then mkdir -p -- "$(dirname -- "$2")" && cat "$reports/$1" > "$2"; fi
        }
        deliver sarif "$INPUT_SARIF_FILE"
        deliver junit "$INPUT_JUNIT_FILE"
        exit $code
