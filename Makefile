EXTENSION = eventmine
EXTVERSION = 0.1.0
MODULE_big = eventmine

# The folder of this file, so that a build in another folder finds the sources.
ROOT := $(dir $(firstword $(MAKEFILE_LIST)))

SOURCES = $(sort $(wildcard $(ROOT)src/*.c $(ROOT)src/*/*.c))
OBJS = $(SOURCES:$(ROOT)%.c=%.o)

# In the order in which the install script needs them.
SQL_PARTS = sql/schema.sql sql/ratios.sql sql/correlate.sql sql/cases.sql
DATA_built = $(EXTENSION)--$(EXTVERSION).sql

REGRESS = $(sort $(basename $(notdir $(wildcard $(ROOT)test/sql/*.sql))))
REGRESS_OPTS = --inputdir=$(ROOT)test --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

PG_CPPFLAGS = -I$(ROOT)src
PG_CFLAGS = -Wno-declaration-after-statement
SHLIB_LINK = -lmetis

# Nothing here gains from being inlined by the JIT, and bitcode would need clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard $(ROOT)src/*/*.h)

$(DATA_built): $(SQL_PARTS)
	cat $^ > $@
