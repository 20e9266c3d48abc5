#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "format/column_type.h"
#include "format/date_text.h"
#include "format/number_text.h"

/* After this many values, a column in which hardly any has a type is plain text. */
#define PATIENCE 1024

/* Outline and version numbers are small. */
#define OUTLINE_DIGITS 3
#define OUTLINE_TENTHS 10000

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

/* Returns the orders that the value fits. */
static int
observe_date(TypedColumn *column, const CsvField *value, unsigned long long line)
{
	DateText date;

	if (!date_text_read(&date, value->text, value->length))
		return 0;
	column->date_like++;
	if (date.order_matters && date.fits == EITHER_FIRST)
		witness(&column->either_order, value, line);
	if (date.may_be_year_first)
		witness(&column->year_may_be_first, value, line);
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
	for (int order = DAY_FIRST; order <= MONTH_FIRST; order++)
	{
		if (orders & order)
			column->dates[order - 1]++;
		else
			witness(&column->against_order[order - 1], value, line);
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

static void
decide_date(TypedColumn *column, int given_order)
{
	int likelier = column->dates[0] >= column->dates[1] ? DAY_FIRST : MONTH_FIRST;
	int order = given_order ? given_order : likelier;
	const Witness *against = &column->against_order[order - 1];
	bool fits_other = column->against_order[(EITHER_FIRST ^ order) - 1].line == 0;

	if (against->line > 0 && fits_other)
		ereport(ERROR, errcode(ERRCODE_DATETIME_FIELD_OVERFLOW),
				errmsg("\"%s\" in column \"%s\" on line %llu does not fit date_order %s",
					   against->value, column->name, against->line,
					   order == DAY_FIRST ? "DMY" : "MDY"),
				errhint("Every date in the column fits the other order."));
	if (against->line > 0)
		warn_stays_text(column, against,
						column->dates[0] == column->dates[1] ? "cannot be read as a date"
						: order == DAY_FIRST                 ? "is not a date with the day first"
															 : "is not a date with the month first",
						NULL_VALUES_HINT " Of the names of zones, only UTC and GMT are read.");
	else if (!given_order && column->year_may_be_first.line > 0)
		warn_stays_text(column, &column->year_may_be_first, "could have its year first or last",
						"If the year is last, pass date_order => 'DMY' or 'MDY'.");
	else if (!given_order && fits_other && column->either_order.line > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("column \"%s\" needs date_order: \"%s\" on line %llu could have the day or "
					   "the month first",
					   column->name, column->either_order.value, column->either_order.line),
				errhint("Pass date_order => 'DMY' or date_order => 'MDY'."));
	else
	{
		column->type = TIMESTAMPTZOID;
		column->order = order;
	}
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
