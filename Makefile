PYTHON ?= python3
BIN := .venv/bin

TRANSLATIONS := app/blindcal/translations
COMPILED := $(patsubst %.po,%.mo,$(wildcard $(TRANSLATIONS)/*/LC_MESSAGES/messages.po))
TEMPLATE := .venv/messages.pot
FROM_TEMPLATE := --input-file $(TEMPLATE) --output-dir $(TRANSLATIONS) --no-wrap

.PHONY: run test test-fast test-oldest lint catalogues

run: .venv/.installed $(COMPILED)
	$(BIN)/blindcal serve config.yaml $(ARGS)

# Four workers even on two cores, as many tests wait on a server or a browser.
# NumPy's own threads would only spin while they wait for a core.
test: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

# For use while working: no web app, browser, worker or other process.
test-fast: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --fast --numprocesses logical --dist worksteal $(ARGS)

# The same tests on the lower bounds that pyproject.toml declares.
test-oldest: .venv/.installed-dev
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --clear --seed --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --extra parquet pyproject.toml -o .venv/oldest/pins.txt
	$(BIN)/uv pip install --python .venv/oldest --constraints .venv/oldest/pins.txt --editable '.[dev]'
	$(MAKE) test BIN=.venv/oldest/bin

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Brings each catalogue up to the source. `make catalogues NEW=fr` also begins one.
catalogues: .venv/.installed
	$(BIN)/pybabel --quiet extract --no-location --project Blindcal --output-file $(TEMPLATE)
	$(if $(NEW),test ! -e $(TRANSLATIONS)/$(NEW) && $(BIN)/pybabel init $(FROM_TEMPLATE) --locale $(NEW))
	$(BIN)/pybabel update $(FROM_TEMPLATE) --ignore-obsolete --no-fuzzy-matching --ignore-pot-creation-date
	$(BIN)/python app/hatch_build.py

%.mo: %.po | .venv/.installed
	$(BIN)/python app/hatch_build.py
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Blindcal needs Python 3.11 or newer. Name one: make PYTHON=python3.12'; exit 1; }
	$(PYTHON) -m venv .venv

# Compiling every dependency up front would make the first start slower, not faster.
.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	@touch .venv/.installed $@
