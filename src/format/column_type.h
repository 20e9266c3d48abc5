/*
 * Works out the type of a column of text from every one of its values, and then converts them.
 *
 * A column gets a type other than text only if every value has it, in one convention, and no two
 * identifiers become one. A column takes about 200 bytes, and 2.5kB more if it has decimals.
 */
#ifndef EVENTMINE_COLUMN_TYPE_H
#define EVENTMINE_COLUMN_TYPE_H

#include "core/budget.h"
#include "format/csv_row.h"
#include "pgtime.h"

/* The first value of some kind, for a message. */
typedef struct Witness
{
	unsigned long long line; /* 0 if there has been none */
	char *value;
} Witness;

/* Arrays of two are indexed by a convention or an order, less one. */
typedef struct TypedColumn
{
	char *name;
	uint64 values;
	bool is_plain_text; /* so much of it is text that the rest need not be looked at */
	uint64 booleans;

	uint64 numbers;
	int number_traits;
	int not_integer;
	Witness not_number;
	Witness against_convention[2];
	Witness either_convention; /* 1.234 */
	Witness second_spelling;   /* 1.10, after 1.1 */
	uint8 *tenths_seen;

	uint64 date_like;
	uint64 dates[2];
	Witness against_order[2];
	Witness either_order; /* 03/04/2024 */
	Witness year_may_be_first;

	/* The verdict. */
	Oid type;
	int convention;
	int order;
} TypedColumn;

typedef struct TypeHints
{
	int date_order; /* or 0 */
	int convention; /* the one that usually goes with the file's delimiter, or 0 */
} TypeHints;

/* A column starts as zeros. The value must not be empty. */
extern void column_type_observe(TypedColumn *column, const CsvField *value, unsigned long long line,
								Budget *budget);

/*
 * Warns of columns that only just stay text. Dates that could be in either order, or that are in
 * the other one than was given, are an error.
 */
extern void column_types_decide(TypedColumn *columns, int count, TypeHints hints);

/* The value must be one that was observed. Allocates in the current memory context. */
extern Datum column_type_convert(const TypedColumn *column, const CsvField *value, pg_tz *zone);

#endif
