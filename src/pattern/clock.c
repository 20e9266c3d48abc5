#include "postgres.h"

#include "utils/builtins.h"

#include "core/instant.h"
#include "pattern/clock.h"
#include "pattern/tokens.h"

#define SCRATCH_BYTES 1024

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

/* An interval's input passes over most marks: it reads 1 hour * 2 as an hour and two seconds. */
static void
refuse_arithmetic(const Pattern *pattern)
{
	TokenKind previous = TOKEN_END;

	for (Tokens tokens = tokens_begin(pattern->text, pattern->within); tokens.kind != TOKEN_END;
		 previous = tokens.kind, tokens_advance(&tokens))
		if (tokens.kind == TOKEN_MARK &&
			strchr(previous == TOKEN_WORD ? "+-:.," : "+-:.", *tokens.start) == NULL)
			tokens_refuse(&tokens, "a number or a unit",
						  "A window is one length, such as 1.5 hours, and no expression.");
}

static Moment
read_window(Clock *clock, const Pattern *pattern)
{
	const char *written = window_text(pattern);
	Moment window;

	refuse_arithmetic(pattern);
	if (!clock->is_time && !moment_looks_like_number(written))
		refuse(pattern, "the window must be a number, since ts is one",
			   "Give it in the units of ts, or make ts a time in a source query.");
	if (clock->is_time ? !moment_from_interval(written, &window)
					   : !moment_from_number(written, &clock->scratch, &window))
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
	if (!clock->is_time && !moment_is_number_type(clock->type.base_type))
		refuse(pattern,
			   OidIsValid(type) ? psprintf("WITHIN needs a time or a number, but ts is of type %s",
										   format_type_be(type))
								: "WITHIN needs ts",
			   "Name such a column as ts, or cast one in a source query.");
	error_context_stack = &context;
	clock->window = read_window(clock, pattern);
	error_context_stack = context.previous;
	if (moment_compare(clock->window, (Moment){0}) <= 0)
		refuse(pattern, "the window must be longer than 0", NULL);
	return clock;
}

void
clock_check_window(const Pattern *pattern, Budget *budget)
{
	if (pattern->within.start)
		(void) clock_create(
			pattern, moment_looks_like_number(window_text(pattern)) ? NUMERICOID : TIMESTAMPTZOID,
			budget);
}
