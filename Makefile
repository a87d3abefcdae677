PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BUILT_FROM := pyproject.toml setup.py $(wildcard cython_ext/*/*.pyx cython_ext/*/*.pxd cython_ext/*/*.h)

.PHONY: demo test install

demo: $(VENV)/.package
	$(BIN)/python examples/demo.py demo-output

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

install: $(VENV)/.extras

# A plain `pip install torch` takes the newest build, which on Linux brings gigabytes of CUDA libraries.
# So take the newest CPU build first, if pip's sources offer one.
$(VENV)/.torch:
	$(PYTHON) -m venv $(VENV)
	cpu=$$($(BIN)/pip index versions torch 2>/dev/null | grep -o '[0-9][0-9.]*+cpu' | head -n 1); \
	if [ -n "$$cpu" ]; then $(BIN)/pip install --quiet "torch==$$cpu"; fi
	touch $@

$(VENV)/.package: $(VENV)/.torch $(BUILT_FROM)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.extras: $(VENV)/.torch $(BUILT_FROM)
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $(VENV)/.package $@
