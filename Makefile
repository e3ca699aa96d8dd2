PYTHON ?= python3
BIN := .venv/bin
# The newest Python that Numba supports.
NEWEST_PYTHON ?= 3.15

.PHONY: demo test pytest lint test-versions bench docs

DEMO := results/demo

demo: .venv/.base
	rm -rf $(DEMO)
	$(BIN)/combgym run PMC-LowerBound-v0 --agent cts-greedy --agent cts:oracle=local-search \
		--agent cucb --rounds 1e6 --seeds 8 --out $(DEMO)/regret
	$(BIN)/combgym identify BestArm-Grid-v0 --agent uniform --agent combgame \
		--agent soft-challenger --seeds 30 --out $(DEMO)/identification
	$(BIN)/combgym report $(DEMO)/regret $(DEMO)/identification --out $(DEMO) \
		--title "Earning while learning, and knowing when to stop"

test: .venv/.test
	$(BIN)/python -m compileall -q agents combgym
	$(MAKE) --jobs 2 lint pytest

pytest: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs micromamba, and installs two whole environments.
test-versions:
	rm -rf dist/versions
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist/versions .
	$(PYTHON) tests/versions/install.py dist/versions/*.whl lowest
	$(PYTHON) tests/versions/install.py dist/versions/*.whl $(NEWEST_PYTHON)

bench: .venv/.base
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/round_cost.py
	$(BIN)/python benchmarks/own_agent.py
	$(BIN)/python benchmarks/batched.py
	$(BIN)/python benchmarks/vector.py
	$(BIN)/python benchmarks/live.py
	$(BIN)/python benchmarks/compile_time.py

# The pictures need too few steps to repay compiling.
docs: .venv/.docs
	NUMBA_DISABLE_JIT=1 NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo "To read it with search: $(PYTHON) -m http.server --bind 127.0.0.1 --directory dist/site"

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.docs: .venv/.base
	$(BIN)/pip install --quiet --editable ".[docs]"
	touch $@

# PyTorch is pinned so that the tests' learning curves are repeatable.
.venv/.test: .venv/.base
	$(BIN)/pip install --quiet --editable ".[test,rl,cluster]" torch==2.13.0
	touch $@
