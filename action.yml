name: beamcheck
description: Installs beamcheck, runs a game's tests and proofs, and uploads the report

inputs:
  working-directory:
    description: The directory in which to look for scenarios
    default: .
  arguments:
    description: More arguments for `beamcheck test`, one to a line
    default: ""
  artifact-name:
    description: The name of the uploaded report, which must differ between the jobs of a matrix
    default: beamcheck-report

runs:
  using: composite
  steps:
    # A branch can move, so the cache is keyed on the action's own files.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './.git/*' -not -path './target/*' | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/beamcheck
        key: beamcheck-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/install" "$GITHUB_ACTION_PATH" "$RUNNER_TEMP/beamcheck" "$GITHUB_SERVER_URL/$REPOSITORY" "$REF"
    # Saved before the tests, so that a failing run does not have to install again.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/beamcheck
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: echo "$RUNNER_TEMP/beamcheck/bin" >> "$GITHUB_PATH"
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        command=(beamcheck test --report "$RUNNER_TEMP/beamcheck-report" --junit "$RUNNER_TEMP/beamcheck-report/junit.xml")
        while IFS= read -r argument; do
          if [ -n "$argument" ]; then command+=("$argument"); fi
        done <<< "$ARGUMENTS"
        "${command[@]}"
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/beamcheck-report
