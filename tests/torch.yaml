# The environment in which the tests run `rewarp patch`.
channels: [conda-forge]
dependencies: [python=3.11, pytorch-cpu=2.13, ninja, numpy, pip, pytest, setuptools]
