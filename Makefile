PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
XLA := .venv-xla/installed
S3 := .venv-s3/bin/weed
NODE := .venv-node/node_modules/.bin/tsc
PEERS := .venv-peers/installed

.PHONY: run install test test-xla test-faults test-pages test-cluster chaos lint generate images bench

run: $(INSTALLED)
	$(BIN)/lz run examples/9x9-cpu.yaml

install: $(INSTALLED)

test: $(INSTALLED)
	tools/install-engines
	$(BIN)/pytest --ignore tests/cluster --ignore tests/faults --ignore tests/pages

test-xla: $(XLA)
	LD_LIBRARY_PATH=$(CURDIR)/.venv-xla/lib .venv-xla/bin/pytest tests/xla

test-faults: $(INSTALLED) $(S3)
	$(BIN)/pytest tests/faults

test-pages: $(INSTALLED) $(NODE)
	tools/install-packages chromium:chromium
	$(BIN)/pytest tests/pages

test-cluster: $(INSTALLED) $(S3)
	$(BIN)/pytest tests/cluster

chaos: $(INSTALLED)
	GRPC_VERBOSITY=NONE $(BIN)/python -m tests.faults.chaos

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(INSTALLED)
	$(BIN)/python -m tools.generate

bench: $(INSTALLED) $(PEERS)
	tools/install-engines
	$(BIN)/python -m benchmarks.speed

images:
	images/deliver

# torch goes first, so that TORCH_INDEX can choose its build.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.16.0 $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX))
	$(BIN)/pip install --quiet --editable '.[operator,workloads,dev]'
	touch $@

# torch_xla needs this torch, which conda-forge has without CUDA, and no later Python.
$(XLA): pyproject.toml
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv-xla -c conda-forge \
		python=3.13 pip 'pytorch=2.9.1=cpu*'
	.venv-xla/bin/python images/requirements.py pyproject.toml workloads >.venv-xla/requirements.txt
	.venv-xla/bin/pip install --quiet torch_xla==2.9.0 pytest hypothesis -r .venv-xla/requirements.txt
	.venv-xla/bin/pip install --quiet --no-deps --ignore-requires-python --editable .
	touch $@

$(S3):
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv-s3 -c conda-forge seaweedfs

$(NODE):
	npm install --silent --ignore-scripts --no-audit --no-fund --prefix .venv-node \
		@grafana/schema@13 typescript@7 @sabaki/gtp@3

$(PEERS): benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@
