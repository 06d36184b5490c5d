# Each target sets up what it needs, in .venv and build.

PYTHON ?= python3
VENV := .venv
BUILD := build/cmake
SEAWEED := build/seaweedfs/bin/weed
AZURITE := build/azurite/node_modules/.bin/azurite-blob
GCS := build/gcs/fake-gcs-server
STORES := $(SEAWEED) $(AZURITE) $(GCS)
DOTNET := build/dotnet-sdk/lib/dotnet/dotnet
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
DUCKDB_VERSIONS := $(shell sed -n 's/.*"duckdb==\(.*\)".*/\1/p' pyproject.toml)
export DUCKDB_VERSION := $(firstword $(DUCKDB_VERSIONS))
export DUCKDB_2_VERSION := $(lastword $(DUCKDB_VERSIONS))
# Ninja cannot use the jobs of an older make, and says so as an error.
NO_JOBS := env -u MAKEFLAGS
export NINJA_STATUS := [%p, %es]$(empty) $(empty)
export PATH := $(abspath $(VENV))/bin:$(PATH)

SOURCES := CMakeLists.txt pyproject.toml $(shell find cmake python spark/pom.xml spark/src/main src tools -type f -not -name '*.pyc')
WERROR ?= OFF
# Only with --verbose does pip show the compiler's progress.
PIP_BUILD := --verbose --disable-pip-version-check --no-build-isolation --no-deps . -Cbuild-dir=$(BUILD) \
  -Ccmake.args=--log-level=WARNING -Ccmake.define.CMAKE_INSTALL_MESSAGE=NEVER \
  -Ccmake.define.LAKEDEX_TESTS=ON -Ccmake.define.LAKEDEX_WERROR=$(WERROR)
ALL_PARTS := -Ccmake.define.LAKEDEX_DUCKDB_2=ON '-Ccmake.define.LAKEDEX_SPARK=4.1;4.0;3.5'
DEMO_PARTS := -Ccmake.define.LAKEDEX_DUCKDB_2=OFF -Ccmake.define.LAKEDEX_SPARK=OFF
PYTEST := $(VENV)/bin/python -m pytest -q -rs
PYTEST_DUCKDB := $(PYTEST) -n auto --dist loadfile --ignore tests/python/spark --ignore tests/python/native
FIXTURES := build/.fixtures
SANITIZERS ?= address,undefined
CLANG ?= clang
FUZZ ?= 600
CONFIGURE_CORE := cmake --log-level WARNING -S . -DLAKEDEX_SOURCES_DIR=$(abspath $(BUILD)/sources)
run_core_tests = LAKEDEX_UNIT_TABLE=$(abspath build/unit-table) $(1)/lakedex_tests && \
  $(1)/lakedex_replay build/fuzz-seeds tests/fuzz/cases
# For steps that share a folder, when several makes or jobs run at once.
ALONE = mkdir -p build && flock build/.$(or $(1),cmake).lock
MAVEN := mvn --batch-mode --quiet
# Without Maven the Spark tests are skipped.
SPARK := $(if $(shell command -v mvn),$(VENV)/.spark build/spark-runtimes/4.1/.done)
OLDER_SPARK := $(if $(SPARK),$(foreach line,4.0 3.5,build/pyspark-$(line)/.done build/spark-runtimes/$(line)/.done))
# Without npm, which has DuckDB's library for x86-64, the C, C# and shell tests are skipped.
NATIVE := $(if $(and $(shell command -v npm),$(filter x86_64,$(shell uname -m))),native)
SHELLS := $(if $(NATIVE),$(DUCKDB_VERSIONS:%=build/duckdb-cli-%/.done))

.PHONY: demo test test-duckdb test-duckdb-2 test-spark test-spark-4.1 test-spark-4.0 test-spark-3.5 test-quick unit bench install lint format clean
.PHONY: test-setup lint-setup unit-programs native dist test-native sanitize fuzz histories
.DEFAULT_GOAL := install

# It needs neither the extension for DuckDB 2 nor the jars, so it builds them only where they were installed before.
demo: $(if $(wildcard $(VENV)/.installed),install,$(VENV)/.for-demo)
	$(VENV)/bin/lakedex demo

test: test-duckdb test-duckdb-2 test-native test-spark

# All that `test` and `lint` download and compile. These two may run with --jobs.
test-setup: unit-programs $(FIXTURES) $(STORES) build/duckdb-2/.done $(NATIVE) $(SHELLS) $(DOTNET) $(SPARK) $(OLDER_SPARK)
lint-setup: $(VENV)/.spark $(VENV)/.lint

test-duckdb: unit $(STORES)
	$(PYTEST_DUCKDB)

# The same tests, but for those that need DuckDB's own extensions.
test-duckdb-2: install $(VENV)/.test build/duckdb-2/.done
	PYTHONPATH=$(abspath build/duckdb-2) $(PYTEST_DUCKDB) --ignore tests/python/s3 --ignore tests/python/stores \
	  -m 'not official' -k 'not kill_at_a_random'

test-native: install $(VENV)/.test $(NATIVE) $(SHELLS) $(DOTNET)
	$(PYTEST) -n 2 --dist loadfile tests/python/native

test-spark: install $(VENV)/.test $(STORES) $(SPARK) $(OLDER_SPARK)
	$(MAKE) --jobs 2 --keep-going --output-sync --no-print-directory test-spark-4.1 test-spark-3.5 test-spark-4.0

test-spark-4.1: install $(VENV)/.test $(STORES) $(SPARK)
	$(PYTEST) tests/python/spark

# The same tests, but for the longest, those of VARIANT, which came with Spark 4, and those that need Hadoop 3.4.2.
test-spark-3.5: install $(VENV)/.test $(SEAWEED) $(OLDER_SPARK)
	PYTHONPATH=$(abspath build/pyspark-3.5) $(PYTEST) tests/python/spark -k 'not (cluster or history and delta or variants or clouds)'

# It lies between the other two, so a few tests do: those that reach furthest into Spark, Iceberg and Delta.
test-spark-4.0: install $(VENV)/.test $(OLDER_SPARK)
	PYTHONPATH=$(abspath build/pyspark-4.0) $(PYTEST) tests/python/spark \
	  -k 'docs or life_in_sql or random_writes and vectors or changed_schema'

test-quick: unit $(VENV)/.test
	$(PYTEST_DUCKDB) -m 'not slow'

unit: unit-programs $(FIXTURES)
	$(call run_core_tests,$(BUILD))

unit-programs: install
	$(ALONE) $(NO_JOBS) cmake --build $(BUILD) --target lakedex_tests lakedex_replay

# The same under sanitizers. For example: make sanitize SANITIZERS=thread
sanitize: $(FIXTURES)
	$(CONFIGURE_CORE) -B build/$(SANITIZERS) -DLAKEDEX_SANITIZE=$(SANITIZERS)
	cmake --build build/$(SANITIZERS) --parallel $(shell nproc)
	$(call run_core_tests,build/$(SANITIZERS))

# For example: make fuzz CLANG=clang-19 FUZZ='60 avro delta'
fuzz: $(FIXTURES)
	CC=$(CLANG) CXX=$(subst clang,clang++,$(CLANG)) $(CONFIGURE_CORE) -B build/fuzzer -DLAKEDEX_SANITIZE=fuzzer,address,undefined
	cmake --build build/fuzzer --parallel $(shell nproc) --target lakedex_fuzz
	tools/fuzz build/fuzzer/lakedex_fuzz build/fuzz-seeds build/fuzz $(FUZZ)

histories: install $(VENV)/.test
	LAKEDEX_MODEL_SEEDS=5000 LAKEDEX_MODEL_STEPS=6 $(PYTEST) -n auto tests/python/test_model.py

$(FIXTURES): $(VENV)/.installed $(VENV)/.test $(wildcard tests/*/make_*.py tests/python/support/*.py)
	PYTHONPATH=tests/python $(VENV)/bin/python tests/unit/make_table.py build/unit-table
	PYTHONPATH=tests/python $(VENV)/bin/python tests/fuzz/make_seeds.py build/fuzz-seeds
	touch $@

# For example: make bench BENCH='lookup --scale 0.1'
bench: install $(VENV)/.test $(VENV)/.peers $(SEAWEED) $(SPARK)
	$(VENV)/bin/python -m bench $(BENCH)

# The C package, installed in build/native. It is asked for only here, so that the Python package needs no npm.
native: build/native/.done

build/native/.done: $(VENV)/.installed include/lakedex.h
	$(ALONE) $(NO_JOBS) cmake --log-level WARNING -S . -B $(BUILD) -DLAKEDEX_NATIVE=ON || { cmake -S . -B $(BUILD) -DLAKEDEX_NATIVE=OFF; false; }
	$(ALONE) $(NO_JOBS) cmake --build $(BUILD) --target lakedex_native
	cmake --install $(BUILD) --prefix build/native > /dev/null
	touch $@

# It needs npm, micromamba, a JDK and Maven.
dist: native $(DOTNET)
	rm -rf dist
	$(VENV)/bin/python -m pip wheel --wheel-dir dist $(PIP_BUILD) $(ALL_PARTS)
	$(VENV)/bin/python -c 'from scikit_build_core.build import build_sdist; build_sdist("dist")'
	cp $(BUILD)/spark/lakedex-spark-*.jar dist
	tar --create --gzip --file dist/lakedex-$(VERSION)-linux-x86_64.tar.gz --owner 0 --group 0 \
	  --transform 's,^native,lakedex-$(VERSION),' --directory build native
	tools/dotnet pack dotnet/Lakedex --output dist

lint: install $(VENV)/.test $(VENV)/.spark $(VENV)/.lint $(NATIVE) $(DOTNET)
	tools/lint

format: $(VENV)/.lint $(DOTNET)
	clang-format -i $$(find src include examples tests -name '*.cc' -o -name '*.[ch]')
	ruff format .
	$(if $(SPARK),$(MAVEN) --file spark/pom.xml spotless:apply)
	if [ -e $(DOTNET) ]; then \
	  tools/dotnet format dotnet/Lakedex.slnx && tools/dotnet format whitespace examples/dotnet --folder; \
	fi

clean:
	rm -rf build dist $(VENV)

install: $(VENV)/.installed

$(VENV)/.installed: PARTS := $(ALL_PARTS)
$(VENV)/.for-demo: PARTS := $(DEMO_PARTS)
$(VENV)/.installed $(VENV)/.for-demo: $(VENV)/.build $(SOURCES)
	@echo "Building lakedex. The first time takes some minutes."
	$(NO_JOBS) $(VENV)/bin/python -m pip install $(PIP_BUILD) $(PARTS)
	touch $@

# Without micromamba the S3 tests are skipped, unless `weed` is on the PATH.
$(SEAWEED):
	if command -v micromamba > /dev/null; then \
	  $(call ALONE,conda) micromamba create --quiet --yes --prefix $(abspath build/seaweedfs) --channel conda-forge seaweedfs=4.18; \
	fi

# Without npm the Azure tests are skipped.
$(AZURITE):
	if command -v npm > /dev/null; then \
	  npm install --silent --no-audit --no-fund --ignore-scripts --prefix build/azurite azurite@3.37.0; \
	fi

# Without Go the GCS tests are skipped. It compiles much faster without optimization.
$(GCS):
	if command -v go > /dev/null; then \
	  GOBIN=$(abspath $(@D)) CGO_ENABLED=0 go install -gcflags 'all=-N -l -dwarf=false' -ldflags '-s -w' \
	    github.com/fsouza/fake-gcs-server@v1.50.2; \
	fi

# Without micromamba the C# tests are skipped.
$(DOTNET):
	if command -v micromamba > /dev/null; then \
	  $(call ALONE,conda) micromamba create --quiet --yes --prefix $(abspath build/dotnet-sdk) --channel conda-forge dotnet-sdk=10.0.401; \
	fi

build/duckdb-cli-%/.done: | $(VENV)/bin/python
	rm -rf $(@D)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --target $(@D) duckdb-cli==$*
	touch $@

# After the jars, since one Maven at a time uses the local repository.
build/spark-runtimes/%/.done: testbed/spark-runtimes/pom.xml | $(VENV)/.installed
	rm -rf $(@D)
	$(call ALONE,maven) $(MAVEN) --file $< -Pspark-$* dependency:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	touch $@

build/pyspark-4.0/.done: requirements/spark-4.0.txt
build/pyspark-3.5/.done: requirements/spark-3.5.txt
build/duckdb-2/.done: requirements/duckdb-2.txt pyproject.toml
build/pyspark-4.0/.done build/pyspark-3.5/.done build/duckdb-2/.done: | $(VENV)/bin/python
	rm -rf $(@D)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --target $(@D) --requirement $(filter %.txt,$^)
	touch $@

$(VENV)/.%: requirements/%.txt pyproject.toml | $(VENV)/bin/python
	$(call ALONE,venv) $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(VENV)/.test $(VENV)/.spark $(VENV)/.lint: | $(VENV)/.build

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)
	$@ -m pip install --quiet --disable-pip-version-check 'pip>=23.2'
