#!/bin/bash
# Builds the libFuzzer binaries into $OUT. ClusterFuzzLite runs it in the root of the checkout.
set -euo pipefail

flags=()
for flag in $CXXFLAGS; do
  case $flag in
    # The distribution's C++ libraries are built for libstdc++.
    -stdlib=libc++) ;;
    # The build adds edge counters itself. Traced comparisons are of no use to a tree mutator.
    -fsanitize=fuzzer-no-link) ;;
    *) flags+=("$flag") ;;
  esac
done

# Only the code under test gets the flags. The binaries run in an image that lacks their libraries,
# so those go beside them; unlike a RUNPATH, an RPATH also serves what the libraries load.
CXXFLAGS='' cmake -S . -B "$WORK/build" -G Ninja --log-level=WARNING \
  -DBUILD_TESTING=OFF -DTENSORSIFT_CUDA=OFF -DPython_EXECUTABLE="$(command -v python3)" \
  -DTENSORSIFT_INSTRUMENTATION="${flags[*]}" -DTENSORSIFT_FUZZING_ENGINE="$LIB_FUZZING_ENGINE" \
  -DCMAKE_EXE_LINKER_FLAGS='-fuse-ld=lld -Wl,--disable-new-dtags' \
  -DCMAKE_BUILD_RPATH="\$ORIGIN/lib"
cmake --build "$WORK/build" -j "$(nproc)" --target fuzzers

mkdir -p "$OUT/lib"
cp "$WORK"/build/fuzzers/* "$OUT/"
ldd "$WORK"/build/fuzzers/* |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|resolv|gcc_s)\.so/ { print $3 }' |
  sort -u | xargs cp -t "$OUT/lib"
