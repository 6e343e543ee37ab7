PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
# Container images often set this. Each new process would then compile torch's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo table test quick test-versions test-lowest test-newest lint docs bench

demo: .venv/.train
	$(BIN)/paynme train --out $(DEMO) --opponent greedy --minutes 1
	@$(BIN)/paynme arena $(DEMO) greedy --deals 2000 --no-luck
	@echo
	@$(BIN)/paynme arena $(DEMO) random --deals 2000 --no-luck

table: .venv/.web
	$(BIN)/paynme table

test: .venv/.train,web,cluster,llm,notebooks,bench,dev
	$(BIN)/pytest -n 2 -q

quick: .venv/.train,web,cluster,llm,notebooks,bench,dev
	$(BIN)/pytest -n 2 -q -m "not slow"

test-versions: test-lowest test-newest

test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/pytest -q -rs @tests/quick/core.txt @tests/quick/extras.txt

test-newest: .venv-newest/.installed
	.venv-newest/bin/pytest -q -rs @tests/quick/core.txt

lint: .venv/.train,web,cluster,llm,notebooks,bench,dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# A broken link or anchor is a warning, and any warning fails the build.
docs: .venv/.docs,web
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs docs/_build
	@echo "The manual is at docs/_build/index.html"

bench: .venv/.bench
	$(BIN)/paynme bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Node only checks the page's code. package.json pins both tools, so there is no lock file.
node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

# .venv/.EXTRAS records that those extras are installed. Most of torch's and SciPy's modules are
# never imported, so Python compiles the others as it meets them.
.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable ".[$*]"
	touch $@

# Every lower bound of pyproject.toml, except torch's: another torch is a download of gigabytes.
.venv-lowest/.installed: pyproject.toml constraints.txt tools/lowest_versions.py
	$(OLDEST_PYTHON) -m venv $(@D)
	$(@D)/bin/python tools/lowest_versions.py torch > $(@D)/lowest.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/lowest.txt \
		--editable ".[train,cluster]" pandas pytest hypothesis
	touch $@

# The newest version of everything, without torch and Ray.
.venv-newest/.installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --upgrade --upgrade-strategy eager \
		--editable . matplotlib pandas pytest hypothesis
	touch $@
