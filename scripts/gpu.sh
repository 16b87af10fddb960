# ./run gpu [cuda|opencl] [CASE...]: the GPU tests, then the cases beside the device's own copy, and
# the suite in PyTorch. It installs and downloads nothing, and needs only a C compiler, CMake and the
# driver.
# ./run gpu instructions [CASE...]: counts the cases' instructions, with NVRTC and no GPU.
# ./run gpu build: only builds what a GPU would run.
. scripts/common.sh

target=${1:-cuda}
folder=build/gpu
limit=470 # seconds; with 5 more for a step to end, that is under 8 minutes
case $target in
cuda) others='opencl|mock|instructions' ;;
opencl) others='cuda|mock|nvrtc|instructions' ;;
instructions | build) ;;
*)
    echo "usage: ./run gpu [cuda|opencl|instructions|build] [CASE...]" >&2
    exit 2
    ;;
esac

# step COMMAND...: runs it in the time that is left. timeout takes it out of Ctrl-C's reach.
step() {
    local status=0
    timeout --kill-after 5 $((SECONDS < limit ? limit - SECONDS : 1)) "$@" &
    trap 'kill $!; exit 130' INT TERM
    wait $! || status=$?
    if [ $status != 0 ] && [ $SECONDS -ge $limit ]; then
        echo "Stopped after $limit seconds, in: $*" >&2
    fi
    return $status
}

# build_with PYTHON TARGET...: the CPU engine only checks results here, so it is built in haste.
build_with() {
    step cmake -S tests/gpu -B $folder --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_FLAGS_DEBUG="-O1 -DRSD_ROLLED" -DRESTRIDE_PYTHON="$1" \
        ${python:+-DPython_EXECUTABLE="$python"} >/dev/null
    step cmake --build $folder --parallel "$jobs" --target "${@:2}" >/dev/null
}

echo "Building in $folder"
if [ "$target" = instructions ]; then
    build_with OFF restride-bench-instructions
    exec $folder/restride-bench-instructions ${2:+"$(IFS=,; echo "${*:2}")"}
fi
build_with OFF gpu_tests restride-bench-gpu restride-bench
[ "$target" != build ] || exit 0

# Without a device the tests would only skip; this says why there is none, and stops.
step $folder/restride-bench-gpu "$target" 0 >/dev/null
step cmake -E chdir $folder ctest --output-on-failure --parallel "$jobs" --exclude-regex "$others"
step $folder/restride-bench-gpu "$target" "${@:2}"

[ "$target" = cuda ] || exit 0
if ! step python3 -c 'import ml_dtypes, torch; assert torch.cuda.is_available()' 2>/dev/null; then
    [ $SECONDS -lt $limit ] || exit 124
    echo "Not run: PyTorch. That needs torch with CUDA, and ml_dtypes, in python3."
    exit 0
fi
PYTHONPATH=bench step python3 -m peers.on_device $folder cuda ${2:+"$(IFS=,; echo "${*:2}")"}

if have Python.h && python3 -c 'import numpy, sys
sys.exit(sys.version_info < (3, 11) or numpy.__version__ < "2")'; then
    python=$(command -v python3) build_with ON restride_python
    export PYTHONPATH=$folder/restride/python:bench
    step python3 tests/gpu/torch_tensors.py
    if have cupy.py; then step python3 tests/gpu/cupy_arrays.py; else echo "Not run: CuPy."; fi
    [ $# -gt 1 ] || step python3 -m peers.device_calls
else
    echo "Not run: the Python package. That needs Python 3.11 with its headers, and NumPy 2."
fi
