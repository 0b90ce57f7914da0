channels: [conda-forge]
dependencies: [python=3.12, pocl>=7, intel-opencl-rt, pyopencl, pytorch-cpu, numpy, pyyaml]
