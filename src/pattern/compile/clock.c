#include "postgres.h"

#include "pgtime.h"
#include "utils/builtins.h"

#include "pattern/compile/clock.h"
#include "pattern/syntax/tokens.h"

static char *
window_text(const Pattern *pattern)
{
	Tokens tokens = tokens_begin(pattern->text, pattern->within);

	(void) tokens_skip(&tokens, "interval");
	if (*tokens.start != '\'')
		return tokens_plain_text(pattern->text, (TextSpan){tokens.start, tokens.limit});

	char *quoted = tokens_text(&tokens);

	tokens_advance(&tokens);
	(void) tokens_skip(&tokens, ": : interval");
	return psprintf("%s %s", quoted,
					tokens_plain_text(pattern->text, (TextSpan){tokens.start, tokens.limit}));
}

Clock
clock_create(const Pattern *pattern, TimeKind kind, Oid type, Budget *budget)
{
	Clock clock = {.is_time = kind == TIME_INSTANT, .has_window = pattern->within.start != NULL};

	if (!clock.has_window)
		return clock;
	if (kind == TIME_NONE)
		pattern_refuse(pattern->text, pattern->within.start, ERRCODE_INVALID_PARAMETER_VALUE,
					   OidIsValid(type)
						   ? psprintf("WITHIN needs a time or a number, but ts is of type %s",
									  format_type_be(type))
						   : "WITHIN needs ts",
					   "Name such a column as ts, or cast one in a source query.");

	Tokens window = tokens_begin(pattern->text, pattern->within);
	ErrorContextCallback context = {error_context_stack, tokens_point_at, &window};

	error_context_stack = &context;
	clock.window = moment_read_length("the window", window_text(pattern), kind, false, budget);
	error_context_stack = context.previous;
	return clock;
}

TimeKind
clock_likely_kind(const Pattern *pattern)
{
	return pattern->within.start ? moment_kind_of_length(window_text(pattern)) : TIME_INSTANT;
}

void
clock_refuse_doubt(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s, which has no time zone", problem),
			errdetail("TimeZone is %s, so ts may hold the time there or the time in UTC.",
					  pg_get_timezone_name(session_timezone)),
			errhint("Say which in a source query, as with ts AT TIME ZONE 'UTC'."));
}
