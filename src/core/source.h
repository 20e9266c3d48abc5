/*
 * A source is a relation's name or one query. It is parsed, rewritten, planned and run as a
 * SELECT of the wanted attributes, so privileges and row-level security are PostgreSQL's own.
 * The SELECT is built as a parse tree: no name is ever pasted into SQL.
 */
#ifndef EVENTMINE_SOURCE_H
#define EVENTMINE_SOURCE_H

#include "access/tupdesc.h"
#include "datatype/timestamp.h"
#include "nodes/plannodes.h"

typedef struct SourceColumn
{
	char *name;
	bool is_json; /* json, jsonb or a domain over one */
	bool is_text; /* of any string type */
} SourceColumn;

typedef struct Source
{
	const char *text;
	Node *from; /* a RangeVar, or a query's SelectStmt */
	SourceColumn *columns;
	int column_count;
	bool has_no_order; /* its rows may come as they are ready */
} Source;

/* A column of a source, or a path into a JSON column. */
typedef struct Attribute
{
	int column;
	List *path;           /* of char * */
	bool expands;         /* stands for every path to a scalar at or below it */
	const char *argument; /* where the user named it */
} Attribute;

typedef struct SourcePlan
{
	const char *text;
	PlannedStmt *statement;
	TupleDesc fields;
	bool parallel_safe;
} SourcePlan;

/* Locks what the source reads, and finds its columns. Reads no row. */
extern Source *source_open(const char *source_text);

/* Plans a serial read with a field for each attribute. JSON comes as jsonb. */
extern SourcePlan *source_plan(const Source *source, const List *attributes);

/*
 * The same, but it may pass over the rows whose `ts`, a time of that type, is not in (after,
 * until]. An index can then serve it. With no `ts`, it reads them all.
 */
extern SourcePlan *source_plan_between(const Source *source, const List *attributes,
									   const Attribute *ts, Oid type, TimestampTz after,
									   TimestampTz until);

extern SourcePlan *source_plan_restore(const char *source_text, const char *statement);

/*
 * Whatever may run a source's functions goes between these two. They refuse writes, undo changes
 * to settings, and place errors in the source's text.
 */
typedef struct SourceGuard
{
	ErrorContextCallback context;
	int settings_level;
	bool was_read_only;
} SourceGuard;

extern void source_guard_begin(SourceGuard *guard, const char *source_text);
extern void source_guard_end(SourceGuard *guard);

#endif
