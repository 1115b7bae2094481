# Needs only Python and make: uv is installed under .tools if it is not on the PATH.
PYTHON ?= python3
LOCAL_UV := .tools/bin/uv
UV := $(shell command -v uv 2>/dev/null || echo $(LOCAL_UV))
NEEDS_UV := $(filter $(LOCAL_UV),$(UV))

.PHONY: up test lint wheel-check

up: $(NEEDS_UV)
	$(UV) run --no-dev akb up $(TRACES)

test: $(NEEDS_UV)
	$(UV) run pytest -n auto --dist worksteal

lint: $(NEEDS_UV)
	$(UV) run ruff check
	$(UV) run ruff format --check
	$(UV) run mypy
	$(UV) run lint-imports

# Installs the wheel with only its own dependencies, away from the checkout, and smoke-tests it.
wheel-check: $(NEEDS_UV)
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(UV) build --quiet --wheel --out-dir "$$folder" && \
	$(UV) venv --quiet --python $(PYTHON) "$$folder/venv" && \
	$(UV) pip install --quiet --no-config --python "$$folder/venv" "$$folder"/*.whl && \
	cd "$$folder" && venv/bin/akb smoke

$(LOCAL_UV):
	$(PYTHON) -m pip install --quiet --target .tools uv || \
		{ $(PYTHON) -m venv --clear .tools && .tools/bin/pip install --quiet uv; }
