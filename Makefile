PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint examples

demo: .venv/product
	$(BIN)/reporter demo

# Without bytecode, each worker and each program that a test starts would compile the source again.
test: .venv/development
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Refreshes reports/examples. It needs a Chinese font, Chromium, and pdftoppm from poppler-utils.
# GIT_DIR keeps this repository's commit out of the simulated runs.
examples: .venv/product
	rm -rf build/examples
	GIT_DIR=none $(BIN)/reporter demo --dir build/examples
	rm -rf reports/examples && mkdir -p reports/examples
	cd build/examples && cp *-run.pdf wake-run-zh.pdf wake-comparison.pdf fraud-brief.pdf wake-history.pdf sweep-ranking.pdf digest.pdf \
		wake-comparison.md wake-run.html wake-comparison.html ../../reports/examples/
	for report in fraud-run wake-run-zh wake-comparison; do \
		pdftoppm -png -r 96 -singlefile reports/examples/$$report.pdf reports/examples/$$report; \
	done
	$(BIN)/reporter serve --archive build/examples/demo.db --port 0 >build/examples/address & server=$$!; \
	trap "kill $$server" EXIT; \
	until [ -s build/examples/address ]; do kill -0 $$server && sleep 1 || exit 1; done; \
	chromium --headless --no-sandbox --hide-scrollbars --host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" \
		--window-size=1000,680 --screenshot=reports/examples/served.png "$$(cat build/examples/address)"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/product
