# Each target sets up what it needs, in .venv and build.

PYTHON ?= python3
VENV := .venv
BUILD := build/cmake
SEAWEED := build/seaweedfs/bin/weed
export PATH := $(abspath $(VENV))/bin:$(PATH)

SOURCES := CMakeLists.txt pyproject.toml $(shell find cmake python spark/pom.xml spark/src/main src tools -type f -not -name '*.pyc')
WERROR ?= OFF
PYTEST := $(VENV)/bin/python -m pytest -q -rs
PYTEST_DUCKDB := $(PYTEST) -n auto --dist loadfile --ignore tests/python/spark
MAVEN := mvn --batch-mode --quiet
# Without Maven the Spark tests are skipped.
SPARK := $(if $(shell command -v mvn),$(VENV)/.spark build/spark-runtimes/4.1/.done)
OLDER_SPARK := $(if $(SPARK),build/pyspark-3.5/.done build/spark-runtimes/3.5/.done)

.PHONY: demo test test-duckdb test-duckdb-2 test-spark test-spark-4.1 test-spark-3.5 test-quick unit bench install lint format clean
.DEFAULT_GOAL := install

demo: install
	$(VENV)/bin/lakedex demo

test: test-duckdb test-duckdb-2 test-spark

test-duckdb: unit $(SEAWEED)
	$(PYTEST_DUCKDB)

# The same tests, but for those that need DuckDB's own extensions.
test-duckdb-2: install $(VENV)/.test build/duckdb-2/.done
	PYTHONPATH=$(abspath build/duckdb-2) $(PYTEST_DUCKDB) --ignore tests/python/s3 -m 'not official' -k 'not kill_at_a_random'

test-spark: install $(VENV)/.test $(SEAWEED) $(SPARK) $(OLDER_SPARK)
	$(MAKE) --jobs 2 --keep-going --output-sync --no-print-directory test-spark-4.1 test-spark-3.5

test-spark-4.1: install $(VENV)/.test $(SEAWEED) $(SPARK)
	$(PYTEST) tests/python/spark

# The same tests, but for the longest.
test-spark-3.5: install $(VENV)/.test $(SEAWEED) $(OLDER_SPARK)
	PYTHONPATH=$(abspath build/pyspark-3.5) $(PYTEST) tests/python/spark -k 'not (cluster or history and delta)'

test-quick: unit $(VENV)/.test
	$(PYTEST_DUCKDB) -m 'not slow'

unit: install $(VENV)/.test
	cmake --build $(BUILD) --target lakedex_tests
	PYTHONPATH=tests/python $(VENV)/bin/python tests/unit/make_table.py build/unit-table
	LAKEDEX_UNIT_TABLE=$(abspath build/unit-table) $(BUILD)/lakedex_tests

# For example: make bench BENCH='lookup --scale 0.1'
bench: install $(VENV)/.test $(SEAWEED) $(SPARK)
	$(VENV)/bin/python -m bench $(BENCH)

lint: install $(VENV)/.test $(VENV)/.spark $(VENV)/.lint
	tools/lint

format: $(VENV)/.lint
	clang-format -i $$(find src tests/unit -name '*.cc' -o -name '*.h')
	ruff format .
	$(if $(SPARK),$(MAVEN) --file spark/pom.xml spotless:apply)

clean:
	rm -rf build $(VENV)

install: $(VENV)/.installed

$(VENV)/.installed: $(VENV)/.build $(SOURCES)
	@echo "Building lakedex. The first time takes some minutes."
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps . \
	  -Cbuild-dir=$(BUILD) -Ccmake.define.LAKEDEX_TESTS=ON -Ccmake.define.LAKEDEX_WERROR=$(WERROR)
	touch $@

# Without micromamba the S3 tests are skipped, unless `weed` is on the PATH.
$(SEAWEED):
	if command -v micromamba > /dev/null; then \
	  micromamba create --quiet --yes --prefix $(abspath build/seaweedfs) --channel conda-forge seaweedfs=4.18; \
	fi

build/spark-runtimes/%/.done: testbed/spark-runtimes/pom.xml
	rm -rf $(@D)
	$(MAVEN) --file $< -Pspark-$* dependency:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	touch $@

build/pyspark-3.5/.done: requirements/spark-3.5.txt
build/duckdb-2/.done: requirements/duckdb-2.txt
build/pyspark-3.5/.done build/duckdb-2/.done: | $(VENV)/bin/python
	rm -rf $(@D)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --target $(@D) --requirement $^
	touch $@

$(VENV)/.%: requirements/%.txt | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)
	$@ -m pip install --quiet --disable-pip-version-check 'pip>=23.2'
