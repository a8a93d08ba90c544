PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# After a failed installation, venv would keep the links to the Python that was tried then.
NEW_VENV := rm -f $(BIN)/python $(BIN)/python3* && $(PYTHON) -m venv $(VENV)

# On Linux, torch's usual build brings gigabytes of CUDA. Without an NVIDIA card, take PyTorch's CPU build.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
TORCH_SOURCE ?= --extra-index-url https://download.pytorch.org/whl/cpu --retries 1 --no-deps
endif

.PHONY: chat up doctor seq2seq test quick lint bench

chat up doctor: $(VENV)/installed
	@$(BIN)/tutee $@

seq2seq: SEQ2SEQ ?= $(shell $(BIN)/python -c "from core.settings import load_settings as s; print(s().data_dir / 'seq2seq')")
seq2seq: $(VENV)/installed
	@test -f "$(SEQ2SEQ)/config.json" || $(BIN)/tutee train --out "$(SEQ2SEQ)"
	@TUTEE_MODEL="$(SEQ2SEQ)" TUTEE_LEARNING=paper $(BIN)/tutee chat

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

quick: $(VENV)/installed-dev
	$(BIN)/pytest tests/core/chat tests/core/domain tests/core/messages tests/core/formats tests/core/store tests/fakes

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.interfaces

$(VENV)/installed: pyproject.toml constraints.txt
	@test -f $@ -a -x $(BIN)/python || { $(PYTHON) -I tutee/platform_check.py && $(NEW_VENV); }
	@echo "Installing tutee into $(VENV). The first time takes a minute or two."
	@$(PIP) $(TORCH_SOURCE) torch
	@$(PIP) --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	@$(PIP) --editable '.[dev]'
	@touch $@
