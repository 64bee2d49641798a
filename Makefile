# Needs only Python 3.11+ and make. ARGS passes options on: make run ARGS="--profile cpu"
PYTHON ?= python3
VENV ?= .venv
ARGS ?=
# Where torch comes from, if not from pip's usual index. See the README for the small CPU build.
TORCH_INDEX ?=

BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/.installed

.PHONY: run test test-quick speed lint install model

run: $(INSTALLED)
	$(BIN)/python -m benchmark run --all $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal -p no:benchmark $(ARGS)

test-quick:
	$(MAKE) test ARGS="-m 'not slow' $(ARGS)"

speed: $(INSTALLED)
	$(BIN)/python -m pytest tests/speed $(ARGS)

lint: $(INSTALLED)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache

install: $(INSTALLED)

model: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m parsers.threads.bundle benchmark/models/bundled

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(if $(TORCH_INDEX),$(BIN)/python -m pip install -c constraints.txt --index-url $(TORCH_INDEX) torch)
	$(BIN)/python -m pip install -c constraints.txt -e ".[test,lint]" -e models/stac -e models/molweni
	touch $@
