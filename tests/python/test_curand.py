"""cuRAND's host interface, called through ctypes, against numbers recorded from NVIDIA's library.

`python test_curand.py LIBCURAND` records them again. Its host generators need no GPU.
"""

import ctypes
import json
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND

LIBRARY = COMMAND.resolve().parents[1] / "lib/librewarp_curand.so"
RECORD = Path(__file__).with_name("sources") / "curand.json"
TYPE_ERROR, OUT_OF_RANGE, LENGTH_NOT_MULTIPLE = 103, 104, 105
XORWOW, MRG32K3A, PHILOX, SOBOL32, SOBOL64 = 101, 121, 161, 201, 203
LEGACY = 103

SEED = {"PseudoRandomGeneratorSeed": 0xFEDCBA9876543210}
CASES = {
    "xorwow": (XORWOW, {}),
    "xorwow_offset": (XORWOW, SEED | {"GeneratorOffset": 2**40 + 5}),
    "mrg32k3a": (MRG32K3A, SEED | {"GeneratorOffset": 2**40 + 5}),
    "mrg32k3a_legacy": (MRG32K3A, {"GeneratorOrdering": LEGACY}),
    "philox": (PHILOX, {}),
    "philox_offset": (PHILOX, SEED | {"GeneratorOffset": 2**40 + 5}),
    "sobol32": (SOBOL32, {"QuasiRandomGeneratorDimensions": 3000, "GeneratorOffset": 0x7FFFFF00}),
    "sobol64": (SOBOL64, {"QuasiRandomGeneratorDimensions": 30, "GeneratorOffset": 2**62 - 500}),
}


class Generator:
    def __init__(self, kind, settings=None, library=LIBRARY, create="curandCreateGeneratorHost"):
        self.library, self.handle = ctypes.CDLL(library), ctypes.c_void_p()
        assert getattr(self.library, create)(ctypes.byref(self.handle), kind) == 0
        for name, value in (settings or {}).items():
            assert self.set(name, value) == 0

    def set(self, name, value):
        return getattr(self.library, "curandSet" + name)(self.handle, ctypes.c_uint64(value))

    def generate(self, name, count, *parameters):
        """The numbers, or else the status."""
        dtype = {"": "u4", "Poisson": "u4", "LongLong": "u8"}.get(name, "f8" if "Double" in name else "f4")
        out, real = np.zeros(count, dtype), ctypes.c_float if dtype == "f4" else ctypes.c_double
        arguments = self.handle, ctypes.c_void_p(out.ctypes.data), ctypes.c_size_t(count), *map(real, parameters)
        return getattr(self.library, "curandGenerate" + name)(*arguments) or out


def samples(case, library=LIBRARY):
    """A few numbers from each of a series of calls, which use every subsequence more than once."""
    kind, settings = CASES[case]
    generator, count = Generator(kind, settings, library), 90000
    calls = [("LongLong" if kind == SOBOL64 else "", count + (kind < SOBOL32)), ("Uniform", count)]
    calls += [("UniformDouble", count)]
    calls += [(name, count, 1, 0.5) for name in ("Normal", "NormalDouble", "LogNormal", "LogNormalDouble")]
    return [generator.generate(*call)[[0, 1, 54321, -1]] for call in calls]


@pytest.mark.parametrize("case", CASES)
def test_numbers_are_nvidias(case):
    for got, want in zip(samples(case), json.loads(RECORD.read_text())[case], strict=True):
        tolerance = {"float32": 1e-5, "float64": 1e-12}.get(got.dtype.name)
        assert got.tolist() == (pytest.approx(want, rel=tolerance, abs=tolerance) if tolerance else want)


@pytest.mark.parametrize("kind", [XORWOW, MRG32K3A, PHILOX])
def test_a_device_generator_gives_the_same_in_pieces(kind):
    generator = Generator(kind, create="curandCreateGenerator")
    pieces = [generator.generate("", count) for count in (1, 2, 0, 4099, 300001)]
    assert generator.library.cudaDeviceSynchronize() == 0
    np.testing.assert_array_equal(np.concatenate(pieces), Generator(kind).generate("", 304103))


@pytest.mark.parametrize("mean", [0.5, 30, 64, 1000, 20000])
def test_poisson_distribution(mean):
    count = 100000
    observed = np.bincount(Generator(XORWOW).generate("Poisson", count, mean)).cumsum() / count
    expected = np.cumsum([math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(len(observed))])
    assert abs(observed - expected).max() < 2 / math.sqrt(count)


def test_statuses():
    pseudo, quasi = Generator(XORWOW), Generator(SOBOL32, {"QuasiRandomGeneratorDimensions": 3})
    assert pseudo.generate("Normal", 3, 0, 1) == quasi.generate("Uniform", 4) == LENGTH_NOT_MULTIPLE
    assert pseudo.generate("LongLong", 2) == pseudo.set("QuasiRandomGeneratorDimensions", 2) == TYPE_ERROR
    assert quasi.generate("Poisson", 3, 1) == quasi.set("PseudoRandomGeneratorSeed", 1) == TYPE_ERROR
    assert pseudo.generate("Poisson", 2, 0) == quasi.set("GeneratorOrdering", LEGACY) == OUT_OF_RANGE
    assert quasi.set("QuasiRandomGeneratorDimensions", 3668) == OUT_OF_RANGE


if __name__ == "__main__":
    rows = [f' "{case}": {json.dumps([row.tolist() for row in samples(case, sys.argv[1])])}' for case in CASES]
    RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
