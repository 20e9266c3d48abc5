/*
 * What a column's values have shown so far, and the type that it gets. A column starts as zeros.
 */
#ifndef EVENTMINE_TYPED_COLUMN_H
#define EVENTMINE_TYPED_COLUMN_H

#include "nodes/pg_list.h"

#include "base/dates/date_text.h"
#include "base/memory/value.h"
#include "store/csv/csv_row.h"

#define NULL_VALUES_HINT "Correct it, or list it in null_values if it stands for no value."

/* The first value of some kind, for a message. */
typedef struct Witness
{
	unsigned long long line; /* 0 if there has been none */
	char *value;
} Witness;

/* The least and the greatest date_text_rank, or zeros. */
typedef struct DateSpan
{
	int first;
	int last;
} DateSpan;

/* Arrays are indexed by a convention less one, or by ORDER_INDEX. */
typedef struct TypedColumn
{
	char *name;
	uint64 values;
	bool is_plain_text; /* so much of it is text that the rest need not be looked at */
	Witness first_word; /* a value of no type */
	uint64 booleans;

	uint64 numbers;
	int number_traits;
	int not_integer;
	Witness not_number;
	Witness against_convention[2];
	Witness either_convention; /* 1.234 */
	bool has_amount;           /* a number that is no id, as 1.05, -1.5 and 1,5 are not */
	bool has_trailing_zero;    /* 1.10; noted only while has_amount is false */
	uint64 scales;             /* a bit for each count of decimals, likewise */
	Witness second_spelling;   /* 1.10, after 1.1 */

	uint64 clocks; /* 9:20 */
	Witness not_clock;

	uint64 date_like;
	uint64 dates[ORDERS];
	Witness against_order[ORDERS];
	Witness either_order; /* 03/04/2024 */
	Witness short_year;
	bool short_year_may_be_first; /* 24-04-03 */
	char separator;               /* of the last date in digits */
	DateSpan short_year_spans[ORDERS];
	uint64 clock_like;         /* 14.05.00 */
	Languages other_languages; /* those that lack the name of one of its months */
	List *open_words;          /* of DateWord *, about which languages disagree */
	Witness open_month;
	int english_months; /* a bit for each that is named in English */

	/* The verdict. */
	Oid type;
	int convention;
	int order;
	Languages languages;
} TypedColumn;

static inline uint64
typed_column_typed_count(const TypedColumn *column)
{
	return column->numbers + column->date_like + column->booleans + column->clocks;
}

static inline void
witness_note(Witness *first, const CsvField *value, unsigned long long line)
{
	if (unlikely(first->line == 0))
		*first = (Witness){line, csv_field_excerpt(value)};
}

static inline bool
csv_field_is_word(const CsvField *value, const char *word)
{
	return value_is_in_any_case((Value){.data = value->text, .length = value->length}, word);
}

static inline bool
csv_field_is_boolean(const CsvField *value)
{
	return csv_field_is_word(value, "true") || csv_field_is_word(value, "false");
}

static inline void
typed_column_warn_stays_text(const TypedColumn *column, const Witness *first, const char *reason,
							 const char *hint)
{
	ereport(WARNING,
			errmsg("column \"%s\" stays text: \"%s\" on line %llu %s", column->name, first->value,
				   first->line, reason),
			errhint("%s", hint));
}

#endif
