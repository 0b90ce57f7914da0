# The environment in which the tests run `rewarp patch`, and call an exported library with PyTorch's tensors.
channels: [conda-forge]
dependencies: [python=3.11, pytorch-cpu=2.13, ninja, numpy, pip, pytest, setuptools, {pip: [apache-tvm-ffi==0.1.16]}]
