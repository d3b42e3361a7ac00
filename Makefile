PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt
# PyPI's torch is a CUDA build of several GB. TORCH_BACKEND=cpu takes PyTorch's own CPU build instead.
TORCH := $(if $(TORCH_BACKEND),--torch-backend $(TORCH_BACKEND))

.PHONY: install demo test lint protos pin

install: .venv/.all ## The three services, without torch

demo: .venv/.all
	$(BIN)/leadline demo

test: .venv/.test
	$(BIN)/pytest $(PYTEST_ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/generate_protos.py --check

protos: .venv/.test
	$(BIN)/python tools/generate_protos.py

pin: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/.all: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[all]'
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) $(TORCH) --editable '.[all,train,test]'
	touch $@

.venv/.bench: .venv/.test
	$(INSTALL) $(TORCH) --editable '.[all,train,test,bench]'
	touch $@
