PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: race demo test lint reports

demo: $(VENV)/.has-package
	$(BIN)/fastsom report data/seeds.csv --label variety --out out/seeds

test: $(VENV)/.has-test
	$(BIN)/python -m pytest

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reports: $(VENV)/.has-package
	set -e; for study in $(patsubst reports/%/study.py,%,$(wildcard reports/*/study.py)); do \
		$(BIN)/python -m reports.$$study.study; \
	done

# A rival that does not build is listed as missing. CUDAHOME keeps Somoclu to its CPU core.
race: $(VENV)/.has-rivals
	-CUDAHOME=none $(BIN)/python -m pip install --quiet --no-build-isolation somoclu
	$(BIN)/python -m benchmarks.race --publish

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp for each extra in pyproject.toml.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
