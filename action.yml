name: tensorsift
description: Fuzz a deep-learning framework, and fail the job on findings that are not known.

inputs:
  target:
    description: A framework, framework:stage, or the path of an adapter.
    required: true
  backend:
    description: A backend of torch.compile to test, as MODULE:NAME, with the target torch.
    default: ""
  python:
    description: The interpreter that has the framework. By default, python3 on PATH.
    default: ""
  known:
    description: A file from `tensorsift accept`. Its findings do not fail the job.
    default: ""
  time:
    description: How long to search, such as 10m. By default 60s, or no limit with `runs`.
    default: ""
  runs:
    description: Stop after this many cases.
    default: ""
  seed:
    description: By default, a random one.
    default: ""
  device:
    description: cpu or cuda.
    default: ""
  shard:
    description: I/N, in a matrix of N jobs.
    default: ""
  baseline-python:
    description: Report only what is right under this interpreter's version of the framework.
    default: ""
  arguments:
    description: More flags of `tensorsift fuzz`, split at white space. Quotes have no meaning.
    default: ""
  out:
    description: The campaign folder. An existing one resumes.
    default: tensorsift-out
  resume:
    description: If true, the campaign folder is kept in the cache from one run to the next.
    default: "false"
  name:
    description: Of the artifact and of the cached campaign. By default, made of target and shard.
    default: ""
  program:
    description: An installed tensorsift. By default one is built, and kept in the cache.
    default: ""

outputs:
  status:
    description: 0 for nothing new, 1 for a new finding, 2 if the campaign could not run.
    value: ${{ steps.fuzz.outputs.status }}
  report:
    description: The path of the HTML report.
    value: ${{ inputs.out }}/report.html
  junit:
    description: The path of the JUnit file.
    value: ${{ inputs.out }}/junit.xml

# Inputs reach the shell only through the environment, so none can become a command.
runs:
  using: composite
  steps:
    - id: names
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_SHARD: ${{ inputs.shard }}
      run: '"$GITHUB_ACTION_PATH/.ci/action.sh" names'

    - if: inputs.program == ''
      id: wheel
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/tensorsift-wheel
        key: ${{ steps.names.outputs.wheel }}

    # On any system but Debian 12, the compilers and Python come from conda-forge.
    - if: inputs.program == ''
      uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
        generate-run-shell: false

    - if: inputs.program == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.ci/action.sh" install'

    # Saved at once, as a finding fails the job before the cache would save it.
    - if: inputs.program == '' && steps.wheel.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/tensorsift-wheel
        key: ${{ steps.names.outputs.wheel }}

    - if: inputs.resume == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ steps.names.outputs.campaign }}@${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.names.outputs.campaign }}@

    - id: fuzz
      shell: bash
      env:
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_DEVICE: ${{ inputs.device }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_BASELINE_PYTHON: ${{ inputs.baseline-python }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/.ci/action.sh" fuzz'

    - if: inputs.resume == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ steps.names.outputs.campaign }}@${{ github.run_id }}-${{ github.run_attempt }}

    - uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.names.outputs.campaign }}
        path: ${{ inputs.out }}
        overwrite: true

    - shell: bash
      env:
        STATUS: ${{ steps.fuzz.outputs.status }}
      run: exit "$STATUS"
