# Each goal installs what it needs on Debian 12. On another system, install the packages' counterparts first.

PACKAGES := ccache clang-22 cmake g++ libboost-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libgmock-dev \
	libgtest-dev libopenblas-pthread-dev libsleef-dev libvulkan-dev libxxhash-dev libyaml-cpp-dev lld-22 llvm-22-dev \
	git nettle-dev ninja-build nlohmann-json3-dev opencl-c-headers pkgconf python3-dev python3-venv spirv-headers
# Drivers that need no GPU, and the checkers of what is given to them.
DRIVER_PACKAGES := mesa-vulkan-drivers ocl-icd-libopencl1 pocl-opencl-icd spirv-tools vulkan-validationlayers
SANITIZER_PACKAGES := libclang-rt-22-dev
LINT_PACKAGES := clang-format-22 clang-tidy-22

BIN := .venv/bin
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 30
FUZZ_TARGETS ?= $$(build-address/tests/fuzzer)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
CXX_FILES = git ls-files -z --cached --others --exclude-standard '*.h' '*.hpp' '*.cuh' '*.cpp' ':!tests/corpus'

# $(call install,packages...)
missing = $(if $(shell command -v dpkg-query),$(filter-out $(shell \
	dpkg-query -W -f '$${Package}:$${db:Status-Status}\n' $(1) 2>/dev/null | sed -n 's/:installed$$//p'),$(1)))
install = $(if $(missing),$(SUDO) apt-get update && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(missing))

# $(call environment,name,what is lost without it) makes .venv/name, where there is micromamba.
environment = $(if $(shell command -v micromamba),$(MAKE) .venv/$(1)/.installed,@echo "micromamba is not on the PATH, so $(2)")

.PHONY: build demo test test-all setup bench report lint format clean packages drivers lint-packages configure torch real-packages \
	tilelang test-gpu soak fuzz sanitize
.NOTPARALLEL:

# The command and the Python package. The environment points into the build tree, so it never goes stale.
build: configure
	cmake --build build -j $(JOBS) --target product

demo: build
	$(BIN)/rewarp run examples/softmax/softmax.cu --spec examples/softmax/spec.yaml

test: configure drivers torch
	cmake --build build -j $(JOBS)
	ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error --timeout 900
	@sed -n '/: Skipped$$/,/^\[  SKIPPED \]/p' build/Testing/Temporary/LastTest.log
	$(BIN)/pytest -n $(JOBS) $(PYTEST_FLAGS)

# Also the tests that are marked slow, such as that of `pip install`, and many more random kernels and mutants.
test-all: PYTEST_FLAGS += -m '' --dist loadgroup
test-all: real-packages tilelang test fuzz sanitize
	REWARP_RANDOM_SEED=1000 REWARP_RANDOM_COUNT=300 build/tests/random_test
	REWARP_RANDOM_SEED=13 REWARP_RANDOM_COUNT=100 build/tests/gpu_test --gtest_filter='*Random*'
	REWARP_MUTATION_SEED=1000 REWARP_MUTATION_COUNT=10000 build/tests/mutation_test

# For a machine with nvcc and an NVIDIA GPU of sm_90 or later.
test-gpu: export REWARP_TEST_GPU := 1
test-gpu: configure
	cmake --build build -j $(JOBS)
	build/tests/gpu_test --gtest_filter='*/ptx*'
	$(BIN)/pytest -n $(JOBS) -m '' -k 'corner_cases or intrinsics or float8 or ptx_instructions' $(PYTEST_FLAGS)

soak: configure drivers tilelang
	cmake --build build -j $(JOBS)
	$(BIN)/python tests/random/soak.py $(SOAK_FLAGS)

# The corpus of each parser stays in build-address, so a later run goes on from it.
fuzz: configure-address
	cmake --build build-address -j $(JOBS) --target fuzzer
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -n 1 tests/fuzz/run.sh build-address $(FUZZ_SECONDS)

# An empty cache makes each first launch compile, and the pool has workers on any machine.
# Some tests start threads after a fork. The sanitizer holds a signal back from a kernel, so no timeout can stop one.
sanitize: configure-thread
	cmake --build build-thread -j $(JOBS) --target threaded_tests
	rm -rf build-thread/cache build-thread/tests/cache
	REWARP_CACHE_DIR="$(CURDIR)/build-thread/cache" REWARP_THREADS=4 TSAN_OPTIONS=die_after_fork=0 \
		GTEST_FILTER='-*ATimeoutStops*' ctest --test-dir build-thread -j $(JOBS) --output-on-failure --no-tests=error \
		--timeout 900 -R '^(api|backend_cpu|program_.*)$$'

# Everything optional: the linters, the environments of released packages and of TileLang, and the benchmark's peers.
setup: build drivers lint-packages torch real-packages tilelang
	$(call environment,peers,the peers that 'make bench' needs are not installed)

bench: build
	$(BIN)/python -m bench.race $(BENCH_FLAGS)

# Every figure of docs/performance.md, and its chart.
report: build
	$(BIN)/python -m bench.report $(BENCH_FLAGS)

# clang-tidy learns from the build which headers each source includes.
lint: configure lint-packages
	$(CXX_FILES) | xargs -0 clang-format-22 --dry-run --Werror
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	cmake --build build -j $(JOBS)
	$(BIN)/python .ci/tidy.py build --jobs $(JOBS)

format: lint-packages .venv/.installed
	$(CXX_FILES) | xargs -0 clang-format-22 -i
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

clean:
	rm -rf build build-address build-thread build-cpython-* .venv

packages:
	$(call install,$(PACKAGES))

drivers:
	$(call install,$(DRIVER_PACKAGES))

lint-packages:
	$(call install,$(LINT_PACKAGES))

configure: packages .venv/.installed
	cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
		-DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" $(CMAKE_FLAGS)

configure-%: packages
	$(call install,$(SANITIZER_PACKAGES))
	cmake -S . -B build-$* -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
		-DREWARP_SANITIZER=$* $(CMAKE_FLAGS)

.venv/.installed: requirements-dev.txt | packages
	python3 -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	ln -sf ../../build/bin/rewarp $(BIN)/rewarp
	printf '../../../../%s\n' python build/lib > \
		"$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/rewarp.pth"
	touch $@

# The tests of `rewarp patch` are skipped without it.
torch:
	$(call environment,torch,PyTorch is not installed; REWARP_TORCH_PYTHON can name a Python that has it)

# The tests of released packages, and the benchmark's part `torch`, need it.
real-packages:
	$(call environment,packages,the environment for released packages is not made)

# `--backend tilelang` and its slow tests need it.
tilelang:
	$(call environment,tilelang,TileLang is not installed; REWARP_TILELANG_PYTHON can name a Python that has it)

# Only conda-forge's package of mmcv has its tests. It is downloaded for those, and not installed.
.venv/packages/.installed: DOWNLOAD := mmcv=2.2.0=cpu_py311hc323eb6_10

vpath %.yaml tests bench
.venv/%/.installed: %.yaml | .venv/.installed
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --file $<
	$(if $(DOWNLOAD),CONDA_PKGS_DIRS="$(CURDIR)/$(@D)/downloads" micromamba install --yes --quiet \
		--prefix "$(CURDIR)/$(@D)" --channel conda-forge --download-only --no-deps '$(DOWNLOAD)')
	touch $@
