# The environment in which `--backend tilelang` runs. PyTorch comes from conda-forge, so that pip does not fetch CUDA's.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - numpy
  - pip
  - pip: [tilelang==0.1.16, apache-tvm-ffi==0.1.12, cloudpickle==3.1.3, ml-dtypes==0.7.0, psutil==7.2.2, tqdm==4.70.2, z3-solver==4.15.4.0]
