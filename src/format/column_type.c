#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "format/column_type.h"
#include "format/number_text.h"

/* After this many values, a column in which hardly any has a type is plain text. */
#define PATIENCE 1024

/* Outline and version numbers are small. */
#define OUTLINE_DIGITS 3
#define OUTLINE_TENTHS 10000

/* Seconds that are read as years lie further apart than the years of a log. */
#define SCATTERED_YEARS 5

#define NULL_VALUES_HINT "Correct it, or list it in null_values if it stands for no value."

static inline void
witness(Witness *first, const CsvField *value, unsigned long long line)
{
	if (unlikely(first->line == 0))
		*first = (Witness){line, csv_field_excerpt(value)};
}

static bool
is_word(const CsvField *value, const char *word)
{
	return value->length == (int) strlen(word) &&
		   pg_strncasecmp(value->text, word, value->length) == 0;
}

/* 1.1 and 1.10 are one number, so a column that has both holds labels. */
static void
observe_spelling(TypedColumn *column, const CsvField *value, unsigned long long line,
				 Budget *budget)
{
	const char *text = value->text;
	bool has_zero = value->length > 3 && text[value->length - 3] == '.';
	int point = value->length - 2 - has_zero;
	int tenths = 0;

	if (point < 1 || point > OUTLINE_DIGITS || text[point] != '.' ||
		(has_zero && text[point + 2] != '0'))
		return;
	for (int i = 0; i <= point + 1; i++)
	{
		if (i == point)
			continue;
		if (text[i] < '0' || text[i] > '9')
			return;
		tenths = tenths * 10 + (text[i] - '0');
	}
	if (tenths % 10 == 0)
		return;
	if (column->tenths_seen == NULL)
		column->tenths_seen = budget_alloc0(budget, OUTLINE_TENTHS * 2 / BITS_PER_BYTE);

	uint8 *seen = &column->tenths_seen[tenths / 4];
	int shift = tenths % 4 * 2;

	*seen |= (has_zero ? 2 : 1) << shift;
	if ((*seen >> shift & 3) == 3)
		witness(&column->second_spelling, value, line);
}

static bool
observe_number(TypedColumn *column, const CsvField *value, unsigned long long line, Budget *budget)
{
	NumberShape shape = number_shape(value->text, value->length);

	if (shape.fits == 0)
		return false;
	column->numbers++;
	column->number_traits |= shape.traits;
	column->not_integer |= shape.not_integer;
	if (shape.fits != DECIMAL_EITHER)
	{
		witness(&column->against_convention[(DECIMAL_EITHER ^ shape.fits) - 1], value, line);
		observe_spelling(column, value, line, budget);
	}
	else if (shape.not_integer != 0 && shape.not_integer != DECIMAL_EITHER)
		witness(&column->either_convention, value, line);
	return true;
}

static void
observe_short_year(TypedColumn *column, const DateText *date)
{
	column->has_dashed_short_year |= date->separator == '-';
	column->clock_like += date->may_be_clock;
	for (int order = DAY_FIRST; order <= YEAR_FIRST; order *= 2)
	{
		if (!(date->fits & order))
			continue;

		DateSpan *span = &column->short_year_spans[ORDER_INDEX(order)];
		int rank = date_text_rank(date, order);

		span->first = span->first ? Min(span->first, rank) : rank;
		span->last = Max(span->last, rank);
	}
}

/* Returns the orders that the value fits. */
static int
observe_date(TypedColumn *column, const CsvField *value, unsigned long long line)
{
	DateText date;

	if (!date_text_read(&date, value->text, value->length))
		return 0;
	column->date_like++;
	if (date.order_matters && (date.fits & EITHER_FIRST) == EITHER_FIRST)
		witness(&column->either_order, value, line);
	if (date.has_short_year && date.ends_in_year)
	{
		witness(&column->short_year, value, line);
		observe_short_year(column, &date);
	}
	return date.fits;
}

void
column_type_observe(TypedColumn *column, const CsvField *value, unsigned long long line,
					Budget *budget)
{
	int orders = 0;

	column->values++;
	if (!observe_number(column, value, line, budget))
	{
		witness(&column->not_number, value, line);
		if (is_word(value, "true") || is_word(value, "false"))
			column->booleans++;
		else
			orders = observe_date(column, value, line);
		if (column->values >= PATIENCE)
			column->is_plain_text =
				column->numbers + column->date_like + column->booleans < column->values / 16;
	}
	for (int order = DAY_FIRST; order <= YEAR_FIRST; order *= 2)
	{
		if (orders & order)
			column->dates[ORDER_INDEX(order)]++;
		else
			witness(&column->against_order[ORDER_INDEX(order)], value, line);
	}
}

static void
warn_stays_text(const TypedColumn *column, const Witness *first, const char *reason,
				const char *hint)
{
	ereport(WARNING,
			errmsg("column \"%s\" stays text: \"%s\" on line %llu %s", column->name, first->value,
				   first->line, reason),
			errhint("%s", hint));
}

static bool
fits_order(const TypedColumn *column, int order)
{
	return column->against_order[ORDER_INDEX(order)].line == 0;
}

static int
short_year_span(const TypedColumn *column, int order)
{
	const DateSpan *span = &column->short_year_spans[ORDER_INDEX(order)];

	return span->last - span->first;
}

/* Days that are taken for years spread a log over decades. */
static bool
is_narrower_year_first(const TypedColumn *column, int order)
{
	return fits_order(column, YEAR_FIRST) &&
		   short_year_span(column, YEAR_FIRST) < short_year_span(column, order);
}

static bool
may_hold_clock_times(const TypedColumn *column, int order)
{
	const DateSpan *span = &column->short_year_spans[ORDER_INDEX(order)];
	int first_year = span->first / RANKS_PER_YEAR;
	int last_year = span->last / RANKS_PER_YEAR;

	/* Times in whole minutes all fall in the year 2000. */
	return column->clock_like == column->values &&
		   (last_year - first_year > SCATTERED_YEARS || (first_year == 2000 && last_year == 2000));
}

/* Warns or raises an error unless the values leave no doubt of the order, which they all fit. */
static bool
confirm_order(const TypedColumn *column, int order)
{
	bool is_open = fits_order(column, EITHER_FIRST ^ order) && column->either_order.line > 0;

	if (may_hold_clock_times(column, order))
		warn_stays_text(column, &column->short_year, "could be a date or a time of day",
						"If the column holds dates, pass date_order.");
	else if (column->has_dashed_short_year || (!is_open && is_narrower_year_first(column, order)))
		warn_stays_text(column, &column->short_year, "could have its year first or last",
						"Pass date_order => 'YMD' if the year is first, or else 'DMY' or 'MDY'.");
	else if (is_open)
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("column \"%s\" needs date_order: \"%s\" on line %llu could have the day or "
					   "the month first",
					   column->name, column->either_order.value, column->either_order.line),
				errhint("Pass date_order => 'DMY' or date_order => 'MDY'%s.",
						fits_order(column, YEAR_FIRST) ? ", or 'YMD' if the year is first" : ""));
	else
		return true;
	return false;
}

static void
decide_date(TypedColumn *column, int given_order)
{
	static const char *const names[ORDERS] = {"DMY", "MDY", "YMD"};
	static const char *const faults[ORDERS] = {"is not a date with the day first",
											   "is not a date with the month first",
											   "is not a date with the year first"};
	int likelier = column->dates[0] >= column->dates[1] ? DAY_FIRST : MONTH_FIRST;
	int order = given_order ? given_order : likelier;
	int index = ORDER_INDEX(order);
	const Witness *against = &column->against_order[index];

	if (against->line > 0 && fits_order(column, likelier))
		ereport(ERROR, errcode(ERRCODE_DATETIME_FIELD_OVERFLOW),
				errmsg("\"%s\" in column \"%s\" on line %llu does not fit date_order %s",
					   against->value, column->name, against->line, names[index]),
				errhint("Every date in the column fits %s.", names[ORDER_INDEX(likelier)]));
	if (against->line > 0)
		warn_stays_text(
			column, against,
			column->dates[0] == column->dates[1] ? "cannot be read as a date" : faults[index],
			fits_order(column, YEAR_FIRST)
				? "Correct it, or pass date_order => 'YMD' if the year is first."
				: NULL_VALUES_HINT " Of the names of zones, only UTC and GMT are read.");
	else if (given_order || confirm_order(column, order))
	{
		column->type = TIMESTAMPTZOID;
		column->order = order;
	}
}

static void
warn_of_opposite_orders(const TypedColumn *columns, int count)
{
	const TypedColumn *settled[ORDERS] = {0};

	for (int i = count - 1; i >= 0; i--)
		if (columns[i].order && columns[i].dates[0] != columns[i].dates[1])
			settled[ORDER_INDEX(columns[i].order)] = &columns[i];
	if (settled[0] && settled[1])
		ereport(
			WARNING,
			errmsg(
				"column \"%s\" is read with the day first, but column \"%s\" with the month first",
				settled[0]->name, settled[1]->name),
			errhint("Each has a date that fits only that order. Check that neither is a mistake."));
}

static bool
holds_quantities(const TypedColumn *column)
{
	int traits = column->number_traits;

	return column->numbers == column->values && !(traits & NUMBER_IS_CODE) &&
		   (!(traits & NUMBER_HAS_PLUS) || (traits & NUMBER_IS_NEGATIVE)) &&
		   (!(traits & NUMBER_MAY_BE_CODE) || (traits & NUMBER_HAS_FRACTION));
}

static int
conventions_that_fit(const TypedColumn *column)
{
	return (column->against_convention[0].line == 0 ? DECIMAL_POINT : 0) |
		   (column->against_convention[1].line == 0 ? DECIMAL_COMMA : 0);
}

/* The conventions that some column can only be read in. */
static int
conventions_shown(const TypedColumn *columns, int count)
{
	int shown = 0;

	for (int i = 0; i < count; i++)
		if (holds_quantities(&columns[i]) && columns[i].second_spelling.line == 0 &&
			conventions_that_fit(&columns[i]) != DECIMAL_EITHER)
			shown |= conventions_that_fit(&columns[i]);
	return shown;
}

/*
 * For a column whose only marks are like those of 1.234 or 1,234. Another column may only seem to
 * have decimals, as versions and lists do, so it is not believed against the delimiter.
 */
static int
convention_from_file(const TypedColumn *column, int shown, int usual)
{
	bool has_only_points = !(column->number_traits & NUMBER_HAS_COMMA);

	if (has_only_points && (shown ? shown : usual) == DECIMAL_POINT)
		return DECIMAL_POINT;
	return shown && (!usual || shown == usual) ? shown : DECIMAL_EITHER;
}

static void
decide_number(TypedColumn *column, int shown, int usual)
{
	const Witness *against = column->against_convention;
	int convention = conventions_that_fit(column);

	if (convention == DECIMAL_EITHER)
		convention = column->either_convention.line > 0 ? convention_from_file(column, shown, usual)
														: DECIMAL_POINT;

	if (convention == 0)
		warn_stays_text(column, &against[against[1].line > against[0].line],
						"uses points and commas differently from an earlier number",
						"Write the column's numbers in one way.");
	else if (convention == DECIMAL_EITHER)
		warn_stays_text(column, &column->either_convention,
						"could have a decimal mark or a thousands separator",
						"Convert the column with ALTER TABLE ... TYPE numeric USING replace(...).");
	else if (column->second_spelling.line > 0)
		warn_stays_text(column, &column->second_spelling,
						"would become equal to an earlier value that is spelled differently",
						"If they are quantities, convert the column with ALTER TABLE ... TYPE "
						"numeric USING a cast.");
	else
	{
		column->type = column->not_integer & convention ? NUMERICOID : INT8OID;
		column->convention = convention;
	}
}

void
column_types_decide(TypedColumn *columns, int count, TypeHints hints)
{
	int shown = conventions_shown(columns, count);

	for (TypedColumn *column = columns; column < columns + count; column++)
	{
		column->type = TEXTOID;
		if (column->values == 0 || column->is_plain_text)
			continue;
		if (column->booleans == column->values)
			column->type = BOOLOID;
		else if (column->date_like * 2 > column->values)
			decide_date(column, hints.date_order);
		else if (holds_quantities(column))
			decide_number(column, shown, hints.convention);
		else if (column->not_number.line > 0 && column->numbers * 4 >= column->values * 3 &&
				 !(column->number_traits & NUMBER_IS_CODE))
			warn_stays_text(column, &column->not_number, "is not a number", NULL_VALUES_HINT);
	}
	warn_of_opposite_orders(columns, count);
}

Datum
column_type_convert(const TypedColumn *column, const CsvField *value, pg_tz *zone)
{
	DateText date;

	switch (column->type)
	{
		case INT8OID:
			return Int64GetDatum(number_to_bigint(value->text, value->length));
		case NUMERICOID:
			return number_to_numeric(value->text, value->length, column->convention);
		case BOOLOID:
			return BoolGetDatum(is_word(value, "true"));
		case TIMESTAMPTZOID:
			if (!date_text_read(&date, value->text, value->length))
				elog(ERROR, "a value that was judged to be a date is not one");
			return TimestampTzGetDatum(date_text_value(&date, column->order, zone));
		default:
			return PointerGetDatum(cstring_to_text_with_len(value->text, value->length));
	}
}
