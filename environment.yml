# What rewarp needs to be built and run, for a Linux that is not Debian. docs/install.md has the commands.
name: rewarp
channels: [conda-forge]
dependencies:
  - python=3.13
  - pip
  - cmake>=3.25
  - ninja
  - pkg-config
  # The first is the command g++. The second points builds at this environment, whenever it is active.
  - gxx=12
  - gxx_linux-64=12
  - clangxx=22
  - lld=22
  - llvmdev=22
  - cli11
  - fmt=9
  - libboost-headers
  - libcurl
  - libvulkan-headers
  - nettle
  - nlohmann_json
  - openblas
  - opencl-headers
  - sleef
  - spirv-headers
  - xxhash
  - yaml-cpp
