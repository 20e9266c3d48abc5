/*
 * The names of stored logs. A log's row in its kind's table is its lock: whoever makes, replaces or
 * drops a log writes that row first.
 */
#ifndef EVENTMINE_LOG_CATALOG_H
#define EVENTMINE_LOG_CATALOG_H

#include "base/table/catalog.h"

/* Logs of traces, with their pipeline models. */
extern const Catalog xes_logs;

/* Raises an error unless a log can have this name, and the caller may write it. */
extern void log_check_writable(const Catalog *kind, const char *log);

/* Makes the log's row. With `replace`, locks the one that is there. */
extern void log_claim_row(const Catalog *kind, const char *log, bool replace);

/* Raises an error unless the calling statement may read the log. */
extern void log_require(const Catalog *kind, const char *log);

/* The rest is for xes_logs. This makes the row, and with `replace` empties the log of that name. */
extern void log_claim(const char *log, bool replace);

/* Makes the row, and takes in what was entered under the name before it was a log. */
extern void log_claim_with_rows(const char *log);

/* Locks the log for adding to it. Returns false if it is new, and so has no header yet. */
extern bool log_lock_or_claim(const char *log);

extern void log_drop(const char *log);

#endif
