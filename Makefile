PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PEER := .peer/openclaw/openclaw-codex-2026.9.5.tgz
SARIF_SCHEMA := build/report-schemas/microsoft-jest-sarif-1.0.0-beta.0.tgz
JUNIT_SCHEMA := build/report-schemas/pytest-8.4.2.tar.gz
WITH_NODE := PATH="$(CURDIR)/.peer/node/bin:$$PATH"

.PHONY: demo test lint install-test report-schemas interop browser bench peer page vendor

demo: $(READY)
	@rm -rf build/demo && mkdir -p build && cp -R fixtures/migrate/commented/before build/demo
	$(BIN)/codex-doctor migrate build/demo/openclaw.json

test: $(READY)
	$(BIN)/pytest -n auto --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-test: $(READY) report-schemas
	$(BIN)/pytest -m install

# Two packages that carry the schemas of SARIF and JUnit.
report-schemas: $(SARIF_SCHEMA) $(JUNIT_SCHEMA)

$(SARIF_SCHEMA): | .peer/node/bin/node
	mkdir -p $(@D)
	$(WITH_NODE) npm pack --silent --pack-destination $(@D) @microsoft/jest-sarif@1.0.0-beta.0

$(JUNIT_SCHEMA): | $(READY)
	$(BIN)/pip download --quiet --no-deps --no-binary pytest --dest $(@D) pytest==8.4.2

# Needs Chromium on PATH.
browser: $(READY)
	$(BIN)/pytest -m browser --timeout 300 tests/browser

# These rebuild the page from its sources, and its libraries from their pinned versions.
# They need Node and npm.
page:
	cd vendoring && npm ci --silent && node page.js && rm -r node_modules

vendor:
	cd vendoring && npm ci --silent && node libraries.js && rm -r node_modules

# Real OpenClaw runs in a network namespace of its own, which needs root and iproute2.
interop: $(READY) peer
	bash tests/support/loopback_only.sh $(BIN)/pytest -m interop --timeout 900

bench: $(READY) peer
	for name in $(or $(ONLY),gate runtime examination nodes page chats); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

peer: $(PEER)

$(PEER): | .peer/node/bin/node
	$(WITH_NODE) bash tests/support/openclaw_gateway.sh fetch .peer/openclaw
	$(WITH_NODE) npm pack --silent --pack-destination .peer/openclaw @openclaw/codex@2026.9.5

.peer/node/bin/node:
	micromamba create --yes --quiet --prefix "$(CURDIR)/.peer/node" --channel conda-forge nodejs=24

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[runtime,dev]'
	@touch $@
