PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test
BIN := $(VENV)/bin
comma := ,
INSTALLED := $(VENV)/.installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: demo test lint pins install

demo: install
	$(BIN)/textspot demo $(if $(PHOTOS),"$$PHOTOS")

test: install
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(TESTS)

lint: install
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable ".[lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins:
	$(MAKE) install EXTRAS=test,train,video,ocrmypdf
	$(BIN)/python -m tests.pins

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable ".[$(EXTRAS)]"
	touch $@
