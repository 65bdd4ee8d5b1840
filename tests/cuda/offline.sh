#!/usr/bin/env bash
# Builds, checks and times dtypekit's GPU engine on a machine without a network.
# `./dev gpu-script` appends the sources and libraries to this file. docs/cuda.md has the details.
#
#   usage: bash dtypekit-gpu.sh [FOLDER for the logs]
#
# Exits with 0 if every step passed, 1 if one failed, and 2 if one could not run.
set -uo pipefail

limit=${DTYPEKIT_SECONDS:-570}
python=${PYTHON:-python3}
logs=$(realpath -m "${1:-dtypekit-gpu-logs}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$logs" && : >"$logs/summary.txt" && : >"$logs/speed.log" || exit 2
sed '1,/^exit # The archive follows/d' "${BASH_SOURCE[0]}" | tar -xz -C "$work" || exit 2
cd "$work/source" || exit 2

export DTYPEKIT_BUILD=$work/build PYTHONPATH=$work/python PYTHONUNBUFFERED=1
export PATH=/usr/local/cuda/bin:$PATH
bin=$DTYPEKIT_BUILD/bin

record() { printf '%-8s %4d s  %s\n' "$1" "$3" "$2" | tee -a "$logs/summary.txt"; }

# step NAME SECONDS COMMAND...: runs it for that long at most, and within the whole limit.
step() {
  local name=$1 start=$SECONDS seconds=$(($2 < limit - SECONDS ? $2 : limit - SECONDS))
  shift 2
  timeout --kill-after=5 $((seconds > 0 ? seconds : 1)) "$@" >"$logs/$name.log" 2>&1
  local status=$? verdict=FAILED
  case $status in 0) verdict=passed ;; 77 | 127) verdict=SKIPPED ;; 124) verdict=TIMEOUT ;; esac
  record $verdict "$name" $((SECONDS - start))
  ((status == 0)) || tail -n 20 "$logs/$name.log"
  return $status
}

finish() {
  wait
  cat "$logs/speed.log" "$logs/summary.txt" 2>/dev/null
  echo "$SECONDS s in all. The logs are in $logs."
  grep -qE '^(FAILED|TIMEOUT)' "$logs/summary.txt" && exit 1
  grep -q '^SKIPPED' "$logs/summary.txt" && exit 2
  exit 0
}

# Only this machine's GPU, and one SIMD target for the CPU's side of the comparisons.
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1)
[[ $capability =~ ^[0-9]+\.[0-9]$ ]] || capability=9.0
step configure 120 cmake -S . -B "$DTYPEKIT_BUILD" -DCMAKE_PREFIX_PATH="$work/libraries" \
  -DFETCHCONTENT_FULLY_DISCONNECTED=ON -DPython_EXECUTABLE="$(type -P "$python")" \
  -DDTYPEKIT_CUDA=ON -DDTYPEKIT_CUDA_ARCHITECTURES="${capability/./}-real" \
  -DDTYPEKIT_SIMD_TARGETS='HWY_AVX2|HWY_NEON' -DDTYPEKIT_REGENERATE=OFF \
  -DDTYPEKIT_BUILD_CLI=OFF -DDTYPEKIT_BUILD_JAVA=OFF -DDTYPEKIT_INSTALL=OFF -G Ninja || finish
grep 'package needs' "$logs/configure.log"
step build 400 cmake --build "$DTYPEKIT_BUILD" --target cuda_test dtypekit_python || finish

if ! step device 60 "$bin/cuda_test" --test-case='GPUs follow the CPU'; then
  step build-simulator 300 cmake --build "$DTYPEKIT_BUILD" --target cuda_simulated_test &&
    step simulator 200 "$bin/cuda_simulated_test" --test-suite-exclude=long
  finish
fi

step bits 200 "$bin/cuda_test" --test-suite-exclude=long &
step python 200 "$python" -m pytest -q -rs -p no:cacheprovider tests/cuda/test_arrays.py \
  tests/cuda/test_component.py -k 'test_arrays or on_a_gpu or gpu-c' &
wait

# The GPU does nothing else while it is timed.
step speed 240 "$python" bench/cuda/run.py --compile-for 120

step every-float32 600 "$bin/cuda_test" --test-case='every float32*,more than 2^32*' &
for tool in memcheck racecheck initcheck synccheck; do
  DTYPEKIT_TEST_QUICK=1 step $tool 600 compute-sanitizer --tool $tool --error-exitcode 1 \
    "$bin/cuda_test" --test-suite-exclude=long &
done
wait
grep -q '^SKIPPED' "$logs/python.log" && record SKIPPED 'some of python' 0
grep -q 'is skipped' "$logs/speed.log" && record SKIPPED 'all of speed' 0
grep -q 'MISSED\|no peer' "$logs/speed.log" && record FAILED 'speed targets' 0
finish
exit # The archive follows.
