# Each target sets up what it needs in .venv. `make demo` and `make test` need only Python 3.11 or
# later, a C compiler and make.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CORE = $(wildcard src_c/*.c)
NATIVE = setup.py pyproject.toml $(wildcard src_c/* medlvq/_native/*.px? medlvq/_native/*.pyx)
STRICT = -std=c11 -O2 -ffp-contract=fast -Wall -Wextra -Wpedantic -Werror -Isrc_c
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

# Test processes share the cores, so their idle threads must sleep and not spin.
test sanitize: export OMP_WAIT_POLICY = passive

.PHONY: demo test lint wheel sanitize core core-aarch64 bench clean

demo: $(VENV)/with-cli
	$(BIN)/python examples/demo.py

test: $(VENV)/with-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `build` makes the sdist and then the wheel from it, so a file that the sdist lacks shows here.
wheel: $(BIN)/pip
	$(BIN)/pip install -q abi3audit auditwheel build patchelf twine
	rm -rf dist wheelhouse
	$(BIN)/python -m build
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --wheel-dir wheelhouse dist/*.whl
	$(BIN)/abi3audit --strict wheelhouse/*.whl
	$(BIN)/twine check --strict dist/*.tar.gz wheelhouse/*.whl

# The interpreter is not instrumented, so the runtime is preloaded and its own leaks are ignored.
sanitize: $(VENV)/with-dev
	rm -rf build/sanitize
	CC=gcc CFLAGS="$(SANITIZERS) -g1" LDFLAGS="$(SANITIZERS)" MEDLVQ_OPTIMISE=-O1 \
		$(BIN)/python setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH=build/sanitize/lib \
		$(BIN)/pytest -q --capture=sys -n 2 tests/kernels tests/test_model_file.py -k "kernels or damage"

# The C core without Python. `make core CC=clang` takes another compiler.
core:
	mkdir -p build
	$(CC) $(STRICT) $(CORE) tests/core/test_core.c -lm -o build/test_core
	build/test_core

core-aarch64:
	mkdir -p build
	aarch64-linux-gnu-gcc $(STRICT) -O3 -static $(CORE) tests/core/test_core.c -lm -o build/test_core_aarch64
	qemu-aarch64 build/test_core_aarch64

bench: $(VENV)/with-bench
	for name in quality trust paper speed objects scale reading; do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf $(VENV) build dist wheelhouse *.egg-info medlvq/_native/*.so

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# Installs the package in place with one extra, and compiles it again when the C or Cython changes.
$(VENV)/with-%: $(NATIVE) | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
