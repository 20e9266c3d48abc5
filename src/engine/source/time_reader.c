#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/numeric.h"

#include "base/dates/date_text.h"
#include "base/text/ascii.h"
#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "engine/source/attribute.h"
#include "engine/source/time_reader.h"

#define SCRATCH_BYTES 1024

static bool
is_number_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == NUMERICOID;
}

void
time_reader_init(TimeReader *reader, const Source *source, const Attribute *attribute, Oid type,
				 Budget *budget)
{
	*reader = (TimeReader){.source = source, .attribute = attribute, .is_exact = true};
	canonical_type_init(&reader->type, type, budget->context);
	scratch_init(&reader->scratch, budget, SCRATCH_BYTES);
	type = reader->type.base_type;
	reader->is_written = type == JSONBOID || TypeCategory(type) == TYPCATEGORY_STRING;
	reader->kind = instant_is_type(type)  ? TIME_INSTANT
				   : is_number_type(type) ? TIME_NUMBER
										  : TIME_NONE;
}

TimeKind
time_from_text(Value written, Scratch *scratch, Moment *moment, NumberFit *fit)
{
	DateText date;

	*fit = moment_from_number(written, scratch, moment);
	if (*fit != NOT_A_NUMBER)
		return TIME_NUMBER;
	if (written.length == 0 || !ascii_is_digit(*written.data) ||
		!date_text_read(&date, written.data, (int) written.length) || !date.is_iso || !date.fits)
		return TIME_NONE;
	*moment = (Moment){date_text_value(&date, YEAR_FIRST, date_text_utc()) - date.is_rounded_up,
					   date.finer_digits};
	return TIME_INSTANT;
}

bool
time_written_value(TimeReader *reader, Datum datum, Value *value)
{
	scratch_reset(&reader->scratch);
	if (!canonical_value(&reader->type, datum, &reader->scratch, value))
		return false;
	*value = blank_trim(*value);
	return value->length > 0;
}

bool
time_is_finite(const TimeReader *reader, Datum datum)
{
	Oid type = reader->type.base_type;

	if (type == FLOAT4OID || type == FLOAT8OID)
		return isfinite(type == FLOAT4OID ? DatumGetFloat4(datum) : DatumGetFloat8(datum));
	if (type != NUMERICOID)
		return true;

	Numeric number = DatumGetNumeric(datum);
	bool is_finite = !numeric_is_nan(number) && !numeric_is_inf(number);

	if (NumericGetDatum(number) != datum)
		pfree(number);
	return is_finite;
}

static const char *
name_of(const TimeReader *reader)
{
	return psprintf("attribute \"%s\" in %s", attribute_name(reader->source, reader->attribute),
					reader->attribute->argument);
}

void
time_refuse_text(const TimeReader *reader, Value example)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("%s cannot order events, because it holds %s", name_of(reader),
				   excerpt_quoted(example)),
			errdetail("To stand for times, its values must all be ISO 8601, such as "
					  "2024-03-02T10:00:00Z, or all be numbers."),
			errhint("Convert it with to_timestamp() in a source query, or name another attribute "
					"in order_by."));
}

bool
time_read_slowly(TimeReader *reader, Datum datum, Moment *moment)
{
	Value written;
	NumberFit fit;

	*moment = (Moment){0};
	if (!reader->is_written && reader->kind == TIME_NONE)
		return true;
	if (!time_is_finite(reader, datum) || !time_written_value(reader, datum, &written))
		return false;
	if (reader->has_value && reader->kind == TIME_NONE)
		return true;

	TimeKind kind = time_from_text(written, &reader->scratch, moment, &fit);

	if (!reader->is_written)
		fit = fit == NOT_A_NUMBER ? NUMBER_IS_TOO_LARGE : fit;
	else
		reader->kind = !reader->has_value || kind == reader->kind ? kind : TIME_NONE;
	if (!reader->has_value)
		time_keep_example(reader->first_value, written);
	reader->has_value = true;
	reader->is_exact &= fit != NUMBER_IS_CUT_OFF && fit != NUMBER_IS_TOO_LARGE;
	if (reader->kind == TIME_NONE && reader->refuses_text)
		time_refuse_text(reader, written);
	if (fit == NUMBER_IS_TOO_LARGE && reader->measurer)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s needs a time or a number of up to 18 digits, but ts is %s",
					   reader->measurer, excerpt(written.data, written.length, QUOTED_BYTES)),
				errhint("Divide it, or subtract from it, in a source query."));
	return true;
}

void
time_keep_example(char *example, Value written)
{
	int length = pg_mbcliplen(written.data, (int) written.length, EXAMPLE_BYTES - 1);

	memcpy(example, written.data, length);
	example[length] = '\0';
}

void
time_reader_merge(TimeReader *reader, const TimeReader *other)
{
	if (!other->has_value)
		return;
	if (reader->has_value && reader->kind != other->kind && reader->refuses_text)
		time_refuse_text(reader, value_of_string(reader->kind == TIME_NUMBER ? reader->first_value
																			 : other->first_value));
	if (!reader->has_value || other->kind == TIME_NUMBER)
		strlcpy(reader->first_value, other->first_value, sizeof(reader->first_value));
	reader->kind = !reader->has_value || reader->kind == other->kind ? other->kind : TIME_NONE;
	reader->has_value = true;
	reader->is_exact &= other->is_exact;
}

void
time_refuse_missing(const char *ts, uint64 rows, const char *first, const char *other_cure)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg_plural("%llu event has no time in \"%s\"", "%llu events have no time in \"%s\"",
						  rows, (unsigned long long) rows, ts),
			errdetail("It is null, blank or infinite, first in %s. Such an event has no place "
					  "among the others, and leaving it out would change the result.",
					  first),
			errhint("Give those rows a time, or leave them or their cases out with a WHERE in a "
					"source query. Or %s.",
					other_cure));
}

void
time_note_no_durations(const TimeReader *reader)
{
	if (reader->kind == TIME_NUMBER)
		ereport(NOTICE,
				errmsg("%s holds numbers, which give no times or durations", name_of(reader)),
				errhint("In a source query, make epoch seconds times with to_timestamp(ts), and a "
						"spreadsheet's serial numbers with timestamp '1899-12-30' + ts * interval "
						"'1 day'."));
	else if (reader->kind == TIME_NONE && (reader->has_value || !reader->is_written))
		ereport(
			NOTICE,
			errmsg("%s holds no timestamps, so it gives no times or durations", name_of(reader)),
			errhint("In a source query, convert text with to_timestamp(), or add a date to a "
					"time of day."));
}
