# `make train` and `make test` need only Python 3.11-3.13: they set up .venv on first use.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
LINKS := $(addprefix zerodojo/,actors conf games learner)

.PHONY: train test test-slow test-gpu test-cluster test-package lint install

train: $(READY)
	$(BIN)/zerodojo train game=sudoku stop.minutes=2 $(ARGS)

# A third worker fills the time that the others wait for a server or for each other's kernels.
test: $(READY)
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -m slow $(ARGS)

test-gpu: $(READY)
	$(BIN)/pytest -m cuda tests/actors tests/learner tests/zerodojo/run/config/test_gpu_presets.py $(ARGS)

test-cluster: $(READY)
	$(BIN)/pytest -m docker $(ARGS)

test-package: $(READY)
	$(BIN)/pytest -m package tests/test_package.py $(ARGS)

lint: $(READY) $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

# mypy and import-linter do not follow `package-dir`, but they do follow links.
$(LINKS):
	ln -s ../$(@F) $@

# uv installs torch several times faster than pip. An environment that uv made has no pip.
$(READY): pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "zerodojo needs Python 3.11, 3.12 or 3.13" >&2; exit 1; }
	$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet $(UV_FLAGS) --python $(BIN)/python -c constraints.txt -e ".[dev]"
	touch $@
