#!/usr/bin/env bash
# Packs what `./dev gpu-bundle` has built into one folder for a GPU host. See README.md beside it.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(realpath "$here/../..")
build=$root/build
bundle=${1:-$build/gpu-bundle}
most_mebibytes=60

fail() {
  echo "gpu-bundle: $*" >&2
  exit 2
}

shopt -s nullglob
modules=("$build"/python{,3.12}/tensorsift/engine.cpython-312-*.so)
((${#modules[@]})) || fail "the engine's module is not built for Python 3.12"
grep -q -a nv_fatbin "$build/cli/tensorsift" ||
  fail "this build has no kernels for a GPU: put nvcc on PATH, and configure it afresh"
if [[ -e $bundle && ! -f $bundle/check_gpu.py && -n $(ls -A "$bundle") ]]; then
  fail "$bundle is there already, and is no bundle"
fi

# Results that an earlier check left in the folder stay.
rm -rf "${bundle:?}"/{bin,lib,python,share,tests}
mkdir -p "$bundle"/{bin,lib,python/tensorsift,share,tests}
cp "$here"/{check_gpu.py,tensorsift} "$bundle/"
cp "$build/cli/tensorsift" "$build/cuda/cuda_test" "$bundle/bin/"
cp "${modules[0]}" "$root/cli/python/tensorsift/__init__.py" "$bundle/python/tensorsift/"
cp -r "$root/.venv/share/tensorsift" "$bundle/share/"
cp "$root"/cuda/*.py "$bundle/tests/"
find "$bundle" -name __pycache__ -prune -exec rm -r {} +

# The host's own C and C++ runtimes serve, and its driver and frameworks need them.
ldd "$bundle"/bin/* "$bundle"/python/tensorsift/*.so | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -Ev '/lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' | xargs cp -L -t "$bundle/lib"

size=$(du -s -c --apparent-size -m "$bundle"/{bin,lib,python,share,tests} | tail -n 1 | cut -f 1)
((size < most_mebibytes)) || fail "$bundle takes $size MiB, and must stay under $most_mebibytes"
echo "$bundle: $size MiB. Copy it to the GPU host, and run ./check_gpu.py in it."
