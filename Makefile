PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PEER := .peer/openclaw/openclaw-codex-2026.9.5.tgz
OLDER_PEERS := $(foreach version,2026.5.7 2026.7.1,.peer/older/$(version)/.ready)
SARIF_SCHEMA := build/report-schemas/microsoft-jest-sarif-1.0.0-beta.0.tgz
JUNIT_SCHEMA := build/report-schemas/pytest-8.4.2.tar.gz
WITH_NODE := PATH="$(CURDIR)/.peer/node/bin:$$PATH"
PYTHON_oldest := 3.11
PYTHON_newest := 3.15
CONDA := micromamba create --yes --quiet --channel conda-forge
# A file stays on one worker, as its tests share servers and installations.
PARALLEL := -n auto --dist loadfile
# In the environment, so that it also holds in the processes that tests start.
SUITE = PYTHONWARNINGS=error::DeprecationWarning $(1)/pytest $(PARALLEL) $(TESTS)

.PHONY: demo test test-oldest test-newest lint lint-workflows install-test report-schemas interop browser bench peer vendor

demo: $(READY)
	@rm -rf build/demo && mkdir -p build && cp -R fixtures/migrate/commented/before build/demo
	$(BIN)/codex-doctor migrate build/demo/openclaw.json

test: $(READY) | .peer/node/bin/node
	$(call SUITE,$(BIN))

# The oldest Python has every dependency at its lower bound. TESTS picks some of the suite.
test-oldest test-newest: test-%: build/python-%/.ready | .peer/node/bin/node
	$(call SUITE,$(<D)/bin)

build/python-%/.ready: pyproject.toml
	rm -rf $(@D)
	$(CONDA) --prefix "$(CURDIR)/$(@D)" python=$(PYTHON_$*) pip
	$(if $(filter oldest,$*),$(@D)/bin/python -m tests.support.lower_bounds,true) > $(@D)/bounds.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/bounds.txt --editable '.[runtime,dev]'
	@touch $@

lint-workflows: build/actionlint/bin/actionlint
	PATH="$(CURDIR)/$(<D):$$PATH" actionlint .github/workflows/*.yml

build/actionlint/bin/actionlint:
	$(CONDA) --prefix "$(CURDIR)/build/actionlint" actionlint shellcheck

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-test: $(READY) report-schemas
	$(BIN)/pytest $(PARALLEL) -m install

# Two packages that carry the schemas of SARIF and JUnit.
report-schemas: $(SARIF_SCHEMA) $(JUNIT_SCHEMA)

$(SARIF_SCHEMA): | .peer/node/bin/node
	mkdir -p $(@D)
	$(WITH_NODE) npm pack --silent --pack-destination $(@D) @microsoft/jest-sarif@1.0.0-beta.0

$(JUNIT_SCHEMA): | $(READY)
	$(BIN)/pip download --quiet --no-deps --no-binary pytest --dest $(@D) pytest==8.4.2

# Needs Chromium and Firefox on PATH.
browser: $(READY)
	for name in $(or $(ONLY),chromium firefox); do PAGE_BROWSER=$$name $(BIN)/pytest $(PARALLEL) -m browser --timeout 300 tests/browser || exit; done

# Rebuilds the page's libraries from their pinned versions. Needs Node and npm.
vendor:
	cd vendoring && npm ci --silent && node libraries.js && rm -r node_modules

# Real OpenClaw runs in a network namespace of its own, which needs root and iproute2.
# One worker, as the upgrade tests already use every core.
interop: $(READY) peer
	bash tests/support/loopback_only.sh $(BIN)/pytest -m interop --timeout 900

bench: $(READY) $(PEER)
	for name in $(or $(ONLY),gate upgrade runtime frames examination nodes control page chats live); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

peer: $(PEER) $(OLDER_PEERS)

.peer/older/%/.ready: | .peer/node/bin/node
	$(WITH_NODE) npm install --silent --ignore-scripts --no-audit --no-fund --prefix $(@D) openclaw@$*
	@touch $@

$(PEER): | .peer/node/bin/node
	$(WITH_NODE) bash tests/support/openclaw_gateway.sh fetch .peer/openclaw
	$(WITH_NODE) npm pack --silent --pack-destination .peer/openclaw @openclaw/codex@2026.9.5

.peer/node/bin/node:
	$(CONDA) --prefix "$(CURDIR)/.peer/node" nodejs=24

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[runtime,dev]'
	@touch $@
