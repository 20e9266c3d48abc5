/*
 * What a function gives back: mostly rows, which are written column by column.
 *
 * It fills the descriptor that it is given: columns that the SQL type does not have yet are passed
 * over, so the library serves an older version of the extension too.
 */
#ifndef EVENTMINE_RESULT_H
#define EVENTMINE_RESULT_H

#include "funcapi.h"

#include "base/datum/durations.h"
#include "base/memory/budget.h"
#include "base/memory/progress.h"
#include "base/memory/value.h"

typedef struct ResultSet
{
	ReturnSetInfo *set;
	Datum *values;
	bool *nulls;
	int next_column;
	uint64 rows;
	MemoryContext per_row;
	MemoryContext caller;
} ResultSet;

extern ResultSet *result_begin(FunctionCallInfo fcinfo);
extern void result_clear(ResultSet *result);

/* Refuses at once a count of rows that would pass eventmine.max_result_rows. */
extern void result_expect(uint64 rows);

/* Does both of those for a task that may be run again, and begins the phase that lists the rows. */
extern void result_begin_listing(ResultSet *result, Progress *progress, uint64 rows,
								 const char *unit);

/* What is allocated between these two is freed with the row. */
extern void result_begin_row(ResultSet *result);
extern void result_end_row(ResultSet *result);

extern void result_datum(ResultSet *result, Oid type, Datum value);
extern void result_null(ResultSet *result);
extern void result_integer(ResultSet *result, uint32 value);
extern void result_bigint(ResultSet *result, uint64 value);
extern void result_float(ResultSet *result, double value);
extern void result_text(ResultSet *result, const char *value);
extern void result_text_array(ResultSet *result, const List *values);

/* NULL for NO_INSTANT. */
extern void result_instant(ResultSet *result, TimestampTz instant);

/* As intervals. */
extern void result_duration(ResultSet *result, int64 microseconds);
extern void result_duration_sum(ResultSet *result, DurationSum total);

/* As a value of any type of varying length. */
extern void result_bytes(ResultSet *result, Oid type, Value contents);

/* As text, or NULL when it has no data. */
extern void result_value(ResultSet *result, Value value);

/* A whole row of one text, for an export that calls back with each line. */
extern void result_line(void *result, const char *line, int length);

/* Returns a function's whole result, which is one row of so many bigints. */
extern Datum result_counts(FunctionCallInfo fcinfo, int columns, const uint64 *counts);

/* NULL when the denominator is 0. */
extern void result_ratio(ResultSet *result, double numerator, double denominator);

/*
 * Returns a single value, which is not in the budget, and destroys that. An index or a COPY calls a
 * type's functions many times, so they must leave nothing else behind.
 */
extern Datum result_pointer(void *value, Budget *budget);

#endif
