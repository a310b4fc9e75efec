# Every target sets up what it needs: Python 3.11 to 3.13 and make are enough.
PYTHON ?= $(firstword $(foreach name,python3.11 python3.12 python3.13 python3,$(shell $(name) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) and print("$(name)")' 2>/dev/null)))
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready
DEMO ?= demo-lab

export AWS_EC2_METADATA_DISABLED := true
export NO_GCE_CHECK := true
export DO_NOT_TRACK := 1

.PHONY: demo test lint test-integration benchmark install lock

demo: $(READY)
	@$(BIN)/compute-ledger demo $(DEMO) --replace

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfluff lint --processes 0 dbt/models dbt/tests

# Installs Debian and npm packages, starts real servers and a browser on loopback, and plays long stories.
test-integration: $(READY)
	for script in .ci/install/*.sh; do bash $$script || exit; done
	PATH="$(BIN):$$PATH" $(BIN)/pytest -q -m integration -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

benchmark: $(READY)
	PATH="$(BIN):$$PATH" $(BIN)/python -m benchmarks

install: $(READY)

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "Python 3.11, 3.12 or 3.13 is needed; name one with PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --require-hashes --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/python -m compileall -q ledger_pipeline
	touch $@

# An exported lock has hashes but no registry addresses, so it works behind any mirror.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header \
		--no-annotate --all-extras --group dev pyproject.toml --output-file requirements.lock
