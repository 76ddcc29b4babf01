#!/usr/bin/env bash
# The shell steps of action.yml. Its inputs arrive as INPUT_* variables.
set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
wheels=$RUNNER_TEMP/tensorsift-wheel
venv=$RUNNER_TEMP/tensorsift-venv
# The one on PATH is the framework's, and may be of any version.
own_path=/usr/bin:$PATH

# An action is fetched without its history, and its ref may move, so the files name the wheel.
fingerprint() {
  cd "$root"
  find CMakeLists.txt pyproject.toml requirements-*.txt base catalogue cli cmake cuda engine fuzz grammar \
    properties reference targets triage -name __pycache__ -prune -o -type f -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum
  cat /etc/os-release
  uname -m
  PATH=$own_path python3 -V || true
  command -v nvcc || true
}

names() {
  local name=${INPUT_NAME:-tensorsift-$INPUT_TARGET${INPUT_SHARD:+-$INPUT_SHARD}} sum
  sum=$(fingerprint | sha256sum)
  {
    echo "campaign=${name//[^A-Za-z0-9._-]/-}"
    echo "wheel=tensorsift-wheel-${sum:0:20}"
  } >>"$GITHUB_OUTPUT"
}

install() {
  PYTHON='' PATH=$own_path "$root/dev" venv "$venv"
  compgen -G "$wheels/*.whl" >/dev/null || PYTHON=$venv/bin/python "$root/dev" wheel "$wheels"
  "$venv/bin/pip" install -q "$wheels"/*.whl
}

fuzz() {
  local flag variable flags=() more=() status=0
  # The engine is in tensorsift's own environment.
  [[ ${INPUT_TARGET%%:*} == engine ]] || INPUT_PYTHON=${INPUT_PYTHON:-python3}
  if [[ -z $INPUT_TARGET ]]; then
    echo "::error::tensorsift needs the input 'target'"
    exit 2
  fi
  for flag in target backend python known time runs seed device shard baseline-python out; do
    variable=INPUT_${flag//-/_}
    variable=${variable^^}
    [[ -z ${!variable:-} ]] || flags+=("--$flag=${!variable}")
  done
  read -r -d '' -a more <<<"$INPUT_ARGUMENTS" || true
  mkdir -p -- "$INPUT_OUT"
  "${INPUT_PROGRAM:-$venv/bin/tensorsift}" fuzz "${flags[@]}" "${more[@]}" \
    "--junit=$INPUT_OUT/junit.xml" "--summary=$GITHUB_STEP_SUMMARY" || status=$?
  # The last step fails the job, once the campaign has been saved.
  echo "status=$((status < 2 ? status : 2))" >>"$GITHUB_OUTPUT"
}

case $1 in
  names) names ;;
  install) install ;;
  fuzz) fuzz ;;
  *) exit 2 ;;
esac
