PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# Values reach the command through the environment, so the shell never reads them as code.
ARGUMENTS := COMP DATA OUT BUDGET PRESET SET MODEL TRIALS
# Shells and job schedulers set these names too, so they count only when they follow `make`.
FLAGS := METRIC TARGET ID GROUP TIME CLUSTER PARTS SIZES THROUGH LIMIT
ARGUMENTS += $(foreach name,$(FLAGS),$(if $(filter command,$(origin $(name))),$(name)))
$(foreach name,$(ARGUMENTS),$(eval override $(name) := $$(value $(name))))
export $(ARGUMENTS)
option = $(if $(and $(filter $(1),$(ARGUMENTS)),$($(1))),--$(2) "$$$(1)")
COMMON = "$$COMP" $(call option,DATA,data) $(call option,OUT,out) $(call option,BUDGET,budget) \
	$(call option,PRESET,preset) $(call option,SET,set) $(call option,CLUSTER,cluster) $(call option,METRIC,metric) \
	$(call option,TARGET,target) $(call option,ID,id) $(call option,GROUP,group) $(call option,TIME,time)

.PHONY: pipeline tune bench test lint setup

pipeline: $(READY)
	@$(BIN)/compkit run $(COMMON)

tune: $(READY)
	@$(BIN)/compkit tune $(COMMON) $(call option,MODEL,model) $(call option,TRIALS,trials)

bench: $(READY)
	@$(BIN)/python -m benchmarks $(call option,PARTS,parts) $(call option,SIZES,sizes) $(call option,THROUGH,through) \
		$(call option,LIMIT,limit) $(call option,COMP,comp) $(call option,DATA,data) $(call option,PRESET,preset) \
		$(call option,SET,set)

test: $(READY)
	$(BIN)/pytest -q -rs -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "compkit needs Python 3.11 or later: pass PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	@touch $@
