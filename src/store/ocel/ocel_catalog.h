/*
 * The tables of object-centric logs: making and dropping a log in them, and their statistics.
 */
#ifndef EVENTMINE_OCEL_CATALOG_H
#define EVENTMINE_OCEL_CATALOG_H

#include "store/log/log_catalog.h"

extern const Catalog ocel_logs;

/* The tables that hold a log's contents. */
typedef enum OcelTable
{
	OCEL_TYPES_TABLE,
	OCEL_EVENTS_TABLE,
	OCEL_OBJECTS_TABLE,
	OCEL_LINKS_TABLE,
	OCEL_OBJECT_LINKS_TABLE,
	OCEL_VALUES_TABLE
} OcelTable;

#define OCEL_TABLES (OCEL_VALUES_TABLE + 1)

extern const char *ocel_table_name(OcelTable table);

/* Makes the log's row. With `replace`, empties the log that has the name. */
extern void ocel_claim(const char *log, bool replace);

extern void ocel_drop(const char *log);

/* Gathers the statistics of the tables that a log has added rows to, whoever the caller is. */
extern void ocel_analyze(const uint64 new_rows[OCEL_TABLES]);

#endif
