# Every target sets up what it needs, given Python 3.11 or later and a C++20 compiler.

PYTHON ?= python3
TARGET ?= _core
DEVICE ?= cpu
JOBS ?= $(shell nproc)

export PATH := $(PATH):$(CURDIR)/.venv/bin

CXX_FILES = $(shell find src python/bindings tests include examples benchmarks -name '*.h' -o -name '*.cpp')
# The others are projects of their own, whose commands the build does not know.
BUILT_FILES = $(filter-out examples/% benchmarks/%,$(filter %.cpp,$(CXX_FILES)))
ENGINES_cpu = numpy torch torch.compile jax.jit numfuse numfuse.fuse
ENGINES_cuda = cupy torch torch.compile jax.jit numfuse numfuse.fuse
WORKLOADS ?=
SOAK ?= programs
CTEST = .venv/bin/ctest --parallel $(JOBS) --output-on-failure --no-tests=error
SANITIZER_address = address,undefined
SANITIZER_thread = thread

.PHONY: build test test-address test-thread test-install soak wheel lint format demo bench bench-models bench-training clean configure-tests
.PRECIOUS: .venv/installed-% .venv-bench/installed-%

build: build/build.ninja
	@.venv/bin/cmake --build build --parallel $(JOBS) --target $(TARGET)

test: .venv/installed-test configure-tests
	.venv/bin/cmake --build build --parallel $(JOBS)
	$(CTEST) --test-dir build
	.venv/bin/python -m pytest -q --numprocesses $(JOBS) --dist worksteal
	$(MAKE) test-address

# The C++ tests under sanitizers, and the example project, which gets this build through FetchContent. Optimised, the
# vector loops would take longer to instrument than all the rest.
test-address test-thread: test-%: configure-tests
	.venv/bin/cmake -S examples/cpp -B build-$* -G Ninja -DNUMFUSE_SOURCE=$(CURDIR) -DNUMFUSE_TESTS=ON \
		-DNUMFUSE_BASELINE_ONLY=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python \
		-DCMAKE_CXX_FLAGS='-g1 -fsanitize=$(SANITIZER_$*) -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'
	.venv/bin/cmake --build build-$* --parallel $(JOBS)
	$(CTEST) --test-dir build-$*/_deps/numfuse-build --label-exclude package
	LD_LIBRARY_PATH=$$(echo .venv/lib/*/site-packages/scipy_openblas32/lib) build-$*/stripes | grep '256 of 256'

soak: .venv/installed-test build
	PYTHONPATH=tests .venv/bin/python -m soak $(SOAK)

wheel: .venv/installed-release
	.venv/bin/python release/build_wheel.py

test-install: wheel
	.venv/bin/python -m pytest -q release

# clang-tidy reads the headers that the build generates.
lint: .venv/installed-lint configure-tests build
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	@.venv/bin/clang-format --dry-run --Werror $(CXX_FILES)
	@printf '%s\n' $(BUILT_FILES) | xargs -P $(JOBS) -n 1 .venv/bin/clang-tidy -p build --quiet --extra-arg=-I$(CURDIR)/src

format: .venv/installed-lint
	.venv/bin/ruff check --fix-only --quiet
	.venv/bin/ruff format
	@.venv/bin/clang-format -i $(CXX_FILES)

demo: .venv/installed-demo $(if $(shell command -v nvidia-smi),.venv/installed-cuda) build
	@.venv/bin/python examples/denoise.py $(if $(IMAGE),"$(IMAGE)") --output build/denoised.png

bench: .venv-bench/installed-bench-$(DEVICE) build
	.venv-bench/bin/python benchmarks/race.py --device $(DEVICE) $(if $(WORKLOADS),--only $(WORKLOADS)) $(ENGINES_$(DEVICE))

bench-models: .venv-bench/installed-bench-$(DEVICE) .venv-bench/installed-bench-models build
	.venv-bench/bin/python benchmarks/models.py --device $(DEVICE) $(if $(WORKLOADS),--only $(WORKLOADS))

bench-training: .venv-bench/installed-bench-$(DEVICE) build
	.venv-bench/bin/python benchmarks/training.py --device $(DEVICE) $(if $(WORKLOADS),--only $(WORKLOADS))

clean:
	rm -rf build build-address build-thread python/numfuse/_core*.so

build/build.ninja: | .venv/installed-build
	.venv/bin/cmake -S . -B build -G Ninja -DNUMFUSE_INPLACE=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python \
		$(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)

configure-tests: build/build.ninja
	@echo '#include <gtest/gtest.h>' | $(CXX) -std=c++20 -E -x c++ - >/dev/null 2>&1 || { \
		echo "The C++ tests need GoogleTest. On Debian or Ubuntu: sudo apt-get install libgtest-dev" >&2; \
		[ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y libgtest-dev; }
	@grep -q 'NUMFUSE_TESTS:BOOL=ON' build/CMakeCache.txt || .venv/bin/cmake -B build -DNUMFUSE_TESTS=ON

# The peers' environment must have the Python that the module was built for.
.venv-bench/created: private override PYTHON = .venv/bin/python
.venv-bench/created: | .venv/created

# An environment that imports numfuse from the source tree. Dependency groups need pip 25.1.
.venv/created .venv-bench/created:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet 'pip>=25.1'
	echo "$(CURDIR)/python" > "$$($(@D)/bin/python -c 'import site; print(site.getsitepackages()[0])')/numfuse.pth"
	@touch $@

.venv/installed-%: pyproject.toml | .venv/created
	.venv/bin/python -m pip install --quiet --group $*
	@touch $@

.venv-bench/installed-%: pyproject.toml | .venv-bench/created
	.venv-bench/bin/python -m pip install --quiet --group $*
	@touch $@
