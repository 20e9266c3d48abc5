#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"

#include "core/instant.h"
#include "pattern/clock.h"
#include "pattern/tokens.h"

#define SCRATCH_BYTES 1024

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
	for (; c < end && isdigit((uint8) *c); c++)
		if (pg_mul_s64_overflow(moment->whole, 10, &moment->whole) ||
			pg_add_s64_overflow(moment->whole, *c - '0', &moment->whole))
			return false;
	for (c += c < end && *c == '.'; c < end && isdigit((uint8) *c); c++)
		moment->fraction += (*c - '0') * (unit /= 10);
	if (is_negative)
		*moment = moment->fraction > 0
					  ? (Moment){-moment->whole - 1, FRACTION_UNITS - moment->fraction}
					  : (Moment){-moment->whole, 0};
	return c == end;
}

static bool
is_number_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == NUMERICOID || type == JSONBOID;
}

static void
refuse(const Pattern *pattern, const char *problem, const char *hint)
{
	pattern_refuse(pattern->text, pattern->within.start, ERRCODE_INVALID_PARAMETER_VALUE, problem,
				   hint);
}

static void
point_at_window(void *state)
{
	const Pattern *pattern = state;

	if (getinternalerrposition() == 0)
		pattern_errposition(pattern->text, pattern->within.start);
}

static char *
window_text(const Pattern *pattern)
{
	Tokens tokens = tokens_begin(pattern->text, pattern->within);

	(void) tokens_skip(&tokens, "interval");
	if (*tokens.start != '\'')
		return tokens_plain_text(pattern->text, (TextSpan){tokens.start, tokens.limit});
	return psprintf("%s %s", tokens_text(&tokens),
					tokens_plain_text(pattern->text, (TextSpan){tokens.end, tokens.limit}));
}

/* As intervals compare: a day is 24 hours, and a month 30 days. */
static Moment
read_interval(const Pattern *pattern, const char *written)
{
	const Interval *interval = DatumGetIntervalP(DirectFunctionCall3(
		interval_in, CStringGetDatum(written), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	Moment window = {0};

	if (pg_mul_s64_overflow(days, USECS_PER_DAY, &window.whole) ||
		pg_add_s64_overflow(window.whole, interval->time, &window.whole))
		refuse(pattern, "the window is too long", "Leave WITHIN out.");
	return window;
}

static Moment
read_number(Clock *clock, const Pattern *pattern, const char *written)
{
	Moment window;

	if (written[strspn(written, "0123456789.eE+- ")] != '\0')
		refuse(pattern, "the window must be a number, since ts is one",
			   "Give it in the units of ts, or make ts a time in a source query.");

	Datum number = DirectFunctionCall3(numeric_in, CStringGetDatum(written),
									   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	if (!read_decimal(canonical_numeric(number, &clock->scratch), &window))
		refuse(pattern, "the window is too long", "Leave WITHIN out.");
	return window;
}

Clock *
clock_create(const Pattern *pattern, Oid type, Budget *budget)
{
	Clock *clock = palloc0(sizeof(Clock));
	ErrorContextCallback context = {error_context_stack, point_at_window,
									unconstify(Pattern *, pattern)};

	scratch_init(&clock->scratch, budget, SCRATCH_BYTES);
	if (OidIsValid(type))
		canonical_type_init(&clock->type, type, CurrentMemoryContext);
	clock->is_time = instant_is_type(clock->type.base_type);
	clock->has_window = pattern->within.start != NULL;
	if (!clock->has_window)
		return clock;
	if (!clock->is_time && !is_number_type(clock->type.base_type))
		refuse(pattern,
			   OidIsValid(type) ? psprintf("WITHIN needs a time or a number, but ts is of type %s",
										   format_type_be(type))
								: "WITHIN needs ts",
			   "Name such a column as ts, or cast one in a source query.");
	error_context_stack = &context;
	clock->window = clock->is_time ? read_interval(pattern, window_text(pattern))
								   : read_number(clock, pattern, window_text(pattern));
	error_context_stack = context.previous;
	if (moment_compare(clock->window, (Moment){0}) <= 0)
		refuse(pattern, "the window must be longer than 0", NULL);
	return clock;
}

static bool
read_printed(Clock *clock, Datum ts, Moment *moment)
{
	Value number;

	scratch_reset(&clock->scratch);
	if (!canonical_value(&clock->type, ts, &clock->scratch, &number))
		return false;
	if (read_decimal(number, moment))
		return true;

	const char *shown = pnstrdup(number.data, number.length);

	if (clock->type.base_type != JSONBOID && strpbrk(shown, "NI"))
		return false;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("WITHIN needs a time or a number of up to 18 digits, but ts is %.60s", shown),
			errhint("Cast it in a source query."));
}

bool
clock_read(Clock *clock, Datum ts, Moment *moment)
{
	Oid type = clock->type.base_type;

	moment->fraction = 0;
	if (clock->is_time)
	{
		moment->whole = instant_of(ts, type);
		return instant_is_finite(moment->whole);
	}
	if (type != INT8OID && type != INT4OID && type != INT2OID)
		return read_printed(clock, ts, moment);
	moment->whole = type == INT8OID   ? DatumGetInt64(ts)
					: type == INT4OID ? DatumGetInt32(ts)
									  : DatumGetInt16(ts);
	return true;
}
