#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/datum/json_scalar.h"
#include "base/datum/moment.h"
#include "base/text/ascii.h"
#include "base/text/blank.h"
#include "base/text/excerpt.h"

#define SCRATCH_BYTES 256

/* numeric's input function accepts every number within these limits. */
#define MAX_NUMBER_BYTES 1000
#define MAX_EXPONENT_DIGITS 3

static const char *
skip_sign(const char *c, const char *end)
{
	return c + (c < end && (*c == '-' || *c == '+'));
}

static bool
is_exponent(const char *c, const char *end)
{
	const char *digits = skip_sign(c + 1, end);

	if ((*c != 'e' && *c != 'E') || digits == end || end - digits > MAX_EXPONENT_DIGITS)
		return false;
	while (digits < end && ascii_is_digit(*digits))
		digits++;
	return digits == end;
}

/* Leaves `rest` at the first byte that is no part of a number without an exponent. */
static NumberFit
read_decimal(Value number, Moment *moment, const char **rest)
{
	const char *end = number.data + number.length;
	const char *c = skip_sign(number.data, end);
	NumberFit fit = NUMBER_FITS;
	int64 unit = FRACTION_UNITS;
	bool has_digit = false;

	*moment = (Moment){0};
	for (; c < end && ascii_is_digit(*c); c++, has_digit = true)
		if (pg_mul_s64_overflow(moment->whole, 10, &moment->whole) ||
			pg_add_s64_overflow(moment->whole, *c - '0', &moment->whole))
			fit = NUMBER_IS_TOO_LARGE;
	for (c += c < end && *c == '.'; c < end && ascii_is_digit(*c); c++, has_digit = true)
	{
		moment->fraction += (*c - '0') * (unit /= 10);
		if (unit == 0 && *c != '0' && fit == NUMBER_FITS)
			fit = NUMBER_IS_CUT_OFF;
	}
	*rest = c;
	if (!has_digit)
		return NOT_A_NUMBER;
	if (fit == NUMBER_IS_TOO_LARGE)
		*moment = (Moment){0};
	else if (*number.data == '-')
		*moment = moment->fraction > 0
					  ? (Moment){-moment->whole - 1, FRACTION_UNITS - moment->fraction}
					  : (Moment){-moment->whole, 0};
	return fit;
}

NumberFit
moment_from_number(Value written, Scratch *scratch, Moment *moment)
{
	const char *end = written.data + written.length;
	const char *rest;

	if (written.length > MAX_NUMBER_BYTES)
		return NOT_A_NUMBER;

	NumberFit fit = read_decimal(written, moment, &rest);

	if (fit == NOT_A_NUMBER || rest == end)
		return fit;
	if (!is_exponent(rest, end))
		return NOT_A_NUMBER;

	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	Datum number = numeric_of_text(pnstrdup(written.data, written.length));

	MemoryContextSwitchTo(caller);
	return read_decimal(canonical_numeric(number, scratch), moment, &rest);
}

TimeKind
moment_kind_of_length(const char *written)
{
	return written[strspn(written, "0123456789.eE+- ")] == '\0' ? TIME_NUMBER : TIME_INSTANT;
}

static void
refuse_length(const char *name, const char *demand, const char *written, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be %s, not %s", name, demand, excerpt_quoted(value_of_string(written))),
			hint ? errhint("%s", hint) : 0);
}

/*
 * An interval's input passes over most marks. It reads "1 hour * 2" as an hour and two seconds, and
 * "1,5 hours" as a second and five hours.
 */
static bool
has_stray_mark(const char *written)
{
	char previous = ' ';

	for (const char *c = written; *c != '\0'; c++)
	{
		if (!ascii_is_letter(*c) && !ascii_is_digit(*c) && strchr(" \t\r\n+-:.", *c) == NULL &&
			!(*c == ',' && ascii_is_letter(previous)) && !(*c == '@' && c == written))
			return true;
		if (*c != ' ')
			previous = *c;
	}
	return false;
}

/*
 * An interval's input also makes up a unit for a number that has none, as in "1 hour + 2" or "2 + 1
 * hour".
 */
static bool
has_bare_number(const char *written)
{
	bool has_unit = false;
	bool is_bare = false;

	for (const char *c = written; *c != '\0';)
	{
		Size length = strspn(c, "0123456789.:");
		const char *next = c + length + strspn(c + length, " \t\r\n");

		has_unit |= ascii_is_letter(*c);
		is_bare |= length > 0 && memchr(c, ':', length) == NULL && !ascii_is_letter(*next);
		c += Max(length, 1);
	}
	return has_unit && is_bare;
}

static bool
read_interval(const char *written, Moment *length)
{
	const Interval *interval = DatumGetIntervalP(DirectFunctionCall3(
		interval_in, CStringGetDatum(written), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;

	length->fraction = 0;
	return !pg_mul_s64_overflow(days, USECS_PER_DAY, &length->whole) &&
		   !pg_add_s64_overflow(length->whole, interval->time, &length->whole);
}

static void
name_the_length(void *name)
{
	errcontext("the length of %s", (const char *) name);
}

Moment
moment_read_length(const char *name, const char *written, TimeKind kind, bool may_be_zero,
				   Budget *budget)
{
	Value trimmed = blank_trim(value_of_string(written));
	Moment length = {0};
	bool fits;

	written = pnstrdup(trimmed.data, trimmed.length);
	if (has_stray_mark(written) || (kind != TIME_NUMBER && has_bare_number(written)))
		refuse_length(name, "one length", written,
					  "Write it as a number and a unit, such as 1.5 hours, with no arithmetic.");
	if (kind == TIME_NUMBER)
	{
		Scratch scratch;

		scratch_init(&scratch, budget, SCRATCH_BYTES);

		NumberFit fit = moment_from_number(trimmed, &scratch, &length);

		scratch_free(&scratch);
		if (fit == NOT_A_NUMBER)
			refuse_length(name, "a number, since ts is one", written,
						  "Give it in the units of ts, or make ts a time in a source query.");
		fits = fit != NUMBER_IS_TOO_LARGE;
	}
	else
	{
		ErrorContextCallback context = {error_context_stack, name_the_length,
										unconstify(char *, name)};

		error_context_stack = &context;
		fits = read_interval(written, &length);
		error_context_stack = context.previous;
	}
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s is too long", name));
	if (moment_compare(length, (Moment){0}) < !may_be_zero)
		refuse_length(name, may_be_zero ? "0 or more" : "more than 0", written, NULL);
	return length;
}

int64
moment_length_of_interval(const char *name, const Interval *interval, bool may_be_zero,
						  Budget *budget)
{
	CanonicalType type;

	canonical_type_init(&type, INTERVALOID, CurrentMemoryContext);
	return moment_read_length(name, canonical_print(&type, PointerGetDatum(interval)), TIME_INSTANT,
							  may_be_zero, budget)
		.whole;
}
