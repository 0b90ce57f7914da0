# The environment in which tests/python/test_packages.py builds and runs real packages.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - ninja
  - numpy
  - pip
  - pytest
  # The last with pkg_resources, which mmcv's setup.py imports.
  - setuptools=81
  - pip:
      - mmengine-lite==0.10.7
      - opencv-python-headless==5.1.0.95
      - pillow==13.0.0
      - transformers==4.46.3
