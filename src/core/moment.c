#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"

#include "core/ascii.h"
#include "core/clip.h"
#include "core/instant.h"
#include "core/moment.h"

#define SHOWN_BYTES 60

/* Reads a number with no exponent. */
static bool
read_decimal(Value number, Moment *moment)
{
	const char *end = number.data + number.length;
	bool is_negative = number.length > 0 && *number.data == '-';
	const char *c = number.data + is_negative;
	int64 unit = FRACTION_UNITS;

	*moment = (Moment){0};
	if (c == end)
		return false;
	for (; c < end && ascii_is_digit(*c); c++)
		if (pg_mul_s64_overflow(moment->whole, 10, &moment->whole) ||
			pg_add_s64_overflow(moment->whole, *c - '0', &moment->whole))
			return false;
	for (c += c < end && *c == '.'; c < end && ascii_is_digit(*c); c++)
		moment->fraction += (*c - '0') * (unit /= 10);
	if (is_negative)
		*moment = moment->fraction > 0
					  ? (Moment){-moment->whole - 1, FRACTION_UNITS - moment->fraction}
					  : (Moment){-moment->whole, 0};
	return c == end;
}

bool
moment_is_number_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == NUMERICOID || type == JSONBOID;
}

static bool
read_printed(CanonicalType *type, Datum datum, Scratch *scratch, const char *purpose,
			 Moment *moment)
{
	Value number;

	scratch_reset(scratch);
	if (!canonical_value(type, datum, scratch, &number))
		return false;
	if (read_decimal(number, moment))
		return true;

	const char *shown = pnstrdup(number.data, clip_bytes(number.data, number.length, SHOWN_BYTES));

	if (type->base_type != JSONBOID && strpbrk(shown, "NI"))
		return false;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s needs a time or a number of up to 18 digits, but ts is %s", purpose, shown),
			errhint("Cast it in a source query."));
}

bool
moment_read(CanonicalType *type, Datum datum, Scratch *scratch, const char *purpose, Moment *moment)
{
	Oid base = type->base_type;

	moment->fraction = 0;
	if (instant_is_type(base))
	{
		moment->whole = instant_of(datum, base);
		return instant_is_finite(moment->whole);
	}
	if (base != INT8OID && base != INT4OID && base != INT2OID)
		return read_printed(type, datum, scratch, purpose, moment);
	moment->whole = base == INT8OID   ? DatumGetInt64(datum)
					: base == INT4OID ? DatumGetInt32(datum)
									  : DatumGetInt16(datum);
	return true;
}

bool
moment_looks_like_number(const char *written)
{
	return written[strspn(written, "0123456789.eE+- ")] == '\0';
}

bool
moment_from_interval(const char *written, Moment *length)
{
	const Interval *interval = DatumGetIntervalP(DirectFunctionCall3(
		interval_in, CStringGetDatum(written), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;

	length->fraction = 0;
	return !pg_mul_s64_overflow(days, USECS_PER_DAY, &length->whole) &&
		   !pg_add_s64_overflow(length->whole, interval->time, &length->whole);
}

bool
moment_from_number(const char *written, Scratch *scratch, Moment *length)
{
	Datum number = DirectFunctionCall3(numeric_in, CStringGetDatum(written),
									   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	return read_decimal(canonical_numeric(number, scratch), length);
}
