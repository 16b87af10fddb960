"""CuPy's arrays on a real device give the CPU's results. It is run by ./run gpu."""

import cupy
import numpy as np
import restride

X = np.random.default_rng(0).standard_normal((8, 35, 9, 11), np.float32)


def check(call):
    """The graph is captured on a stream of its own, and replayed with other values."""
    x, stream = cupy.asarray(X), cupy.cuda.Stream(non_blocking=True)
    assert np.array_equal(call(x).get(), call(X))
    with stream:
        call(x)
        stream.begin_capture()
        result = call(x)
        graph = stream.end_capture()
        x *= 2
        graph.launch()
        assert np.array_equal(result.get(), call(X * 2))


if __name__ == "__main__":
    check(lambda x: restride.convert(x, "NCHW", "NC1HWC0", dtype="f16"))
    check(lambda x: restride.quantize(x[:, ::-1], 0.05))
    check(lambda x: restride.quantize_dynamic(x, axis=1)[1])
    print("CuPy's arrays give the CPU's results")
