/*
 * SQL on the extension's own tables, with the caller's privileges but not the caller's search_path.
 * The statement's $1 is the name of a log, a stream or an alert.
 */
#ifndef EVENTMINE_QUERY_H
#define EVENTMINE_QUERY_H

#include "executor/tuptable.h"

/* One of the extension's tables, views or sequences, or InvalidOid if this version lacks it. */
extern Oid own_relation_id(const char *name);

typedef struct QueryArgument
{
	Datum value;
	Oid type;
	bool is_null;
} QueryArgument;

extern QueryArgument query_bigint(int64 number);

/* A null pointer is a null. */
extern QueryArgument query_text(const char *string);

/* Runs a statement under a new snapshot, and returns how many rows it gave or changed. */
extern uint64 query_run(const char *sql, const char *name);

/* The arguments are $2 and those after it. */
extern uint64 query_run_with(const char *sql, const char *name, const QueryArgument *arguments,
							 int argument_count);

/* Streams a SELECT under the calling statement's snapshot. Several may be open at once. */
typedef struct QueryCursor QueryCursor;

extern QueryCursor *query_open(const char *sql, const char *name);
extern QueryCursor *query_open_with(const char *sql, const char *name,
									const QueryArgument *arguments, int argument_count);

/* Returns a deformed row that is valid until the next call, or NULL at the end. */
extern TupleTableSlot *query_next(QueryCursor *cursor);
extern void query_close(QueryCursor *cursor);

/* A copy of a row's text, or a null pointer for a null. */
extern char *query_text_at(const TupleTableSlot *row, int field);

/* The first column of each row, which must be text and not null, as C strings. */
extern List *query_texts(const char *sql, const char *name);

#endif
