PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint bench

demo: .venv/.train
	$(BIN)/paynme train --out $(DEMO) --opponent greedy --minutes 2
	@$(BIN)/paynme arena $(DEMO) greedy --deals 2000 --no-luck
	@echo
	@$(BIN)/paynme arena $(DEMO) random --deals 2000 --no-luck

test: .venv/.train,cluster,notebooks,bench,dev
	$(BIN)/pytest -n 2 -q

lint: .venv/.train,cluster,notebooks,bench,dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/paynme bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# .venv/.EXTRAS records that those extras are installed.
.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
