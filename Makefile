# Each target sets up .venv when it is missing or out of date.
PYTHON ?= python3
PROFILE ?= quick
BIN := .venv/bin
INSTALLED := .venv/installed
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: reproduce book slides course test lint lab kernels published constraints

# Every table and figure, and then `afa verify` of them. Further options of `afa reproduce` go in ARGS.
# One baseline of the published results needs the extra `streed`, which is empty where it has no wheels.
reproduce: $(INSTALLED)$(if $(filter paper,$(PROFILE)),-streed)
	$(BIN)/afa reproduce --verify --profile $(PROFILE) $(ARGS)

# The site, and then the slides and the PDF, in runs/book/.
book: $(INSTALLED)-book
	$(BIN)/python -m docs.book $(ARGS)

# The slides alone, in runs/book/slides/.
slides: $(INSTALLED)-book
	$(BIN)/python -m docs.book --only-slides $(ARGS)

# A folder from which to release and mark the homeworks.
COURSE ?= my-course
course: $(INSTALLED)-course
	test -e "$(COURSE)" || cp -R docs/course "$(COURSE)"
	. $(BIN)/activate && cd "$(COURSE)" && nbgrader generate_assignment melville && nbgrader generate_assignment kapoor

test: $(INSTALLED)-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(ARGS)

lint: $(INSTALLED)-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Open a working copy of the notebooks, in my-notebooks/.
lab: $(INSTALLED)
	$(BIN)/afa lab $(ARGS)

# Compile now what would otherwise be compiled when it is first needed.
kernels: $(INSTALLED)
	$(BIN)/python -m afa_lib.runner.kernels

# Adopt the notebooks' parameters cells as the published parameters.
published: $(INSTALLED)
	$(BIN)/python -m afa_lib.runner.catalogue

# Pin what .venv holds now.
constraints:
	$(BIN)/python .ci/pin.py

$(INSTALLED): pyproject.toml constraints.txt
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or newer is needed. Name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

# An extra of pyproject.toml, which a reader need not wait for.
$(INSTALLED)-%: $(INSTALLED)
	$(INSTALL) -e ".[$*]"
	touch $@
