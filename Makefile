EXTENSION = eventmine
EXTVERSION = 0.2.0
MODULE_big = eventmine

# The folder of this file, so that a build in another folder finds the sources.
ROOT := $(dir $(firstword $(MAKEFILE_LIST)))

SOURCES = $(sort $(wildcard $(ROOT)src/*.c $(ROOT)src/*/*.c $(ROOT)src/*/*/*.c))
OBJS = $(SOURCES:$(ROOT)%.c=%.o)

# In the order in which the install script needs them.
SQL_PARTS = $(patsubst %,sql/%.sql,schema ratios correlate shards instances process model \
	model_quality csv jsonl log_tables pipeline_tables pipeline_views model_violations log_views log \
	pattern episode episode_streams span access trace trace_agg calendar graph map moves funnel \
	lineage alert deviation_map bpmn model_files ocel object object_columns explain forecast)
DATA = pipeline.xesext
DATA += $(patsubst $(ROOT)%,%,$(wildcard $(ROOT)sql/upgrades/$(EXTENSION)--*--*.sql))
DATA_built = $(EXTENSION)--$(EXTVERSION).sql

REGRESS = $(sort $(basename $(notdir $(wildcard $(ROOT)test/sql/*.sql))))
REGRESS_OPTS = --inputdir=$(ROOT)test --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

PG_CPPFLAGS = -I$(ROOT)src
PG_CFLAGS = -Wno-declaration-after-statement -fvisibility=hidden
# The server's own ICU, if it has one, is the one whose headers PGXS puts on the include path.
SHLIB_LINK = -lmetis -lexpat -lsqlite3 -lz $(or $(ICU_LIBS),-licui18n -licuuc)

# What the objects were built with, and a header that some servers need.
BUILD_STATE = .build
EXTRA_CLEAN = $(BUILD_STATE) $(OBJS:.o=.d)

# Nothing here gains from being inlined by the JIT, and bitcode would need clang.
override with_llvm = no

# These install what they need and build in a temporary folder, so they must work without PGXS.
STANDALONE_GOALS = demo psql test bench lint sanitize fuzz deb dist test-packages test-versions

ifneq ($(filter-out $(STANDALONE_GOALS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error $(PG_CONFIG) finds no PGXS. Set PG_CONFIG, or run $(ROOT)test/install-packages)
endif
include $(PGXS)

# Our symbols are hidden so that they cannot clash with another extension's. From 16 on, PostgreSQL
# marks the ones that it needs by itself.
ifeq ($(MAJORVERSION),15)
override CPPFLAGS += '-DPGDLLEXPORT=__attribute__((visibility("default")))'
endif

# A PostgreSQL that was built elsewhere, as conda-forge's is, can name a compiler, a warning and a
# header that this machine lacks. A CC on make's command line still wins.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
endif
NEW_WARNING = -Wmissing-variable-declarations
ifneq ($(filter $(NEW_WARNING),$(CFLAGS)),)
ifneq ($(shell $(CC) $(NEW_WARNING) -E -x c /dev/null >/dev/null 2>&1 && echo known),known)
override CFLAGS := $(filter-out $(NEW_WARNING),$(CFLAGS))
endif
endif
override CPPFLAGS += -idirafter $(BUILD_STATE)

$(BUILD_STATE)/xlocale.h: | object-folders
	@echo '/* Since version 2.26, glibc has all of this header in locale.h. */' > $@

# An object is rebuilt when a header that it includes changes, or the server, or the flags. An
# install keeps the flags of the build before it, which sudo would not pass on.
override CPPFLAGS += -MD -MP
-include $(OBJS:.o=.d)
$(OBJS): $(BUILD_STATE)/server $(BUILD_STATE)/flags | $(BUILD_STATE)/xlocale.h

$(BUILD_STATE)/server: export BUILT_WITH := $(VERSION) $(includedir_server)
$(BUILD_STATE)/flags: export BUILT_WITH := $(CC) $(CFLAGS) $(CPPFLAGS)
$(BUILD_STATE)/server $(if $(filter install,$(MAKECMDGOALS)),,$(BUILD_STATE)/flags): always
$(BUILD_STATE)/server $(BUILD_STATE)/flags: | object-folders
	@echo "$$BUILT_WITH" | cmp -s - $@ || echo "$$BUILT_WITH" > $@

$(DATA_built): $(SQL_PARTS)
	cat $^ > $@

# On a slow machine, notices of progress would be in the output.
installcheck: export PGOPTIONS += -c eventmine.progress_interval=0

.PHONY: always object-folders
object-folders:
	@mkdir -p $(BUILD_STATE) $(sort $(dir $(OBJS)))
endif

.PHONY: $(STANDALONE_GOALS)

# For both, LOG names a CSV, XES, OCEL or JSON file to use, and OPTIONS holds more arguments for its import.
# MAP says where the demo saves its process map.
demo:
	@$(ROOT)test/install-packages demo
	@$(ROOT)test/with-server $(ROOT)demo/run

psql:
	@$(ROOT)test/install-packages demo
	@$(ROOT)test/with-server --interactive $(ROOT)demo/run --psql

# TESTS names suites (regress, tap, oracle) or files, and SKIP those to leave out.
# UPDATE_EXPECTED=1 rewrites expected/.
test:
	@$(ROOT)test/install-packages test
	@$(ROOT)test/with-server env PYTHONPATH=$(ROOT)test python3 -u -m runner $(TESTS)

# The same under AddressSanitizer and UBSan.
sanitize:
	@$(ROOT)test/install-packages test
	@$(ROOT)test/with-server --sanitize env PYTHONPATH=$(ROOT)test python3 -u -m runner $(TESTS)

# FUZZ names targets. Each runs for FUZZ_SECONDS, or for FUZZ_INPUTS inputs, from FUZZ_SEED.
fuzz:
	@$(ROOT)test/install-packages bench
	@$(ROOT)test/with-server --sanitize env PYTHONPATH=$(ROOT)test python3 -u -m fuzz $(FUZZ)

# Tests on PostgreSQL from conda-forge. VERSIONS lists the major versions.
test-versions:
	@$(ROOT)test/install-packages test
	@$(ROOT)test/versions $(TESTS)

# Installs from the Debian package, the PGXN archive and a git clone, each in a temporary folder.
test-packages:
	@$(ROOT)test/install-packages packages
	@$(ROOT)test/packages

# For both, OUTPUT names the folder that gets the file.
deb:
	@$(ROOT)test/install-packages deb
	@$(ROOT)packaging/deb $(EXTVERSION) "$(or $(OUTPUT),.)"

dist:
	@$(ROOT)test/install-packages dist
	@$(ROOT)packaging/dist $(EXTVERSION) "$(or $(OUTPUT),.)"

# BENCH names parts, and SCALE multiplies the events. SCM_LOG is the path of the RF-GraP
# paper's log, and PUBLIC_LOGS a folder with the XES logs and models that docs/performance.md names.
bench:
	@$(ROOT)test/install-packages bench
	@exec env EVENTMINE_SETTINGS="shared_buffers = 2GB; max_wal_size = 4GB; $$EVENTMINE_SETTINGS" \
		$(ROOT)test/with-server env PYTHONPATH=$(ROOT)test python3 -u -m bench $(BENCH)

lint:
	@$(ROOT)test/install-packages lint
	@$(ROOT)test/lint
