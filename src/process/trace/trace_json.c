/*
 * The text is read token by token, and not through jsonb, which holds at most 256MB.
 */
#include "postgres.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/jsonfuncs.h"

#include "base/containers/name_set.h"
#include "base/text/excerpt.h"
#include "process/trace/trace_json.h"

#define DIGITS "0123456789"
#define YEAR_DIGITS 4
#define SHORTEST_DATE 8
#define SHORTEST_CLOCK 4
#define BEFORE_CHRIST " BC"
#define MAX_TIME_BYTES 64

typedef enum TraceMember
{
	MEMBER_ACTIVITY,
	MEMBER_STARTED,
	MEMBER_TS,
	TRACE_MEMBERS
} TraceMember;

static const char *const member_names[TRACE_MEMBERS] = {"activity", "started", "ts"};

static void
append_key(StringInfo out, TraceMember member)
{
	appendStringInfoString(out, out->data[out->len - 1] == '{' ? "\"" : ", \"");
	appendStringInfoString(out, member_names[member]);
	appendStringInfoString(out, "\": ");
}

static void
append_time(StringInfo out, TraceMember member, TimestampTz time)
{
	char written[MAXDATELEN + 1];

	if (time == NO_INSTANT)
		return;

	/* A timestamp with no zone is written as it is, and so in UTC. */
	JsonEncodeDateTime(written, TimestampGetDatum(time), TIMESTAMPOID, NULL);

	int before_era = (int) strcspn(written, " ");

	append_key(out, member);
	appendStringInfoCharMacro(out, '"');
	appendBinaryStringInfo(out, written, before_era);
	appendStringInfoString(out, written[before_era] ? "Z" BEFORE_CHRIST "\"" : "Z\"");
}

static void
append_activity(StringInfo out, Value name, StringInfo terminated)
{
	if (name.data == NULL)
		return;
	resetStringInfo(terminated);
	appendBinaryStringInfo(terminated, name.data, (int) name.length);
	append_key(out, MEMBER_ACTIVITY);
	escape_json(out, terminated->data);
}

char *
trace_to_json(const TraceView *trace)
{
	TraceReader reader = {.trace = *trace};
	const Value *names = trace_names(trace);
	StringInfoData out;
	StringInfoData name;

	initStringInfo(&out);
	initStringInfo(&name);
	appendStringInfoChar(&out, '[');
	for (TraceEvent event; trace_read(&reader, &event);)
	{
		appendStringInfoString(&out, reader.events_read > 1 ? ", {" : "{");
		append_activity(&out, names[event.activity], &name);
		append_time(&out, MEMBER_STARTED, event.started);
		append_time(&out, MEMBER_TS, event.ts);
		appendStringInfoChar(&out, '}');
	}
	appendStringInfoChar(&out, ']');
	return out.data;
}

typedef struct TraceParser
{
	JsonLexContext *lexer;
	NameSet names;
	TraceBuilder builder;
	bool is_in_event;
} TraceParser;

static void
name_event(void *state)
{
	const TraceParser *parser = state;

	if (parser->is_in_event)
		errcontext("event %u of the trace", parser->builder.length + 1);
}

static void
refuse(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid input for a trace: %s", problem),
			errhint("Write events as in [{\"activity\": \"check\", \"started\": "
					"\"2024-03-01T09:00:00Z\", \"ts\": \"2024-03-01T09:20:00Z\"}]. Any member may "
					"be left out."));
}

static JsonTokenType
next_token(TraceParser *parser)
{
	JsonParseErrorType error = json_lex(parser->lexer);

	if (error != JSON_SUCCESS)
		compat_json_error(error, parser->lexer);
	return parser->lexer->token_type;
}

static void
expect(const TraceParser *parser, JsonTokenType type, const char *wanted)
{
	const JsonLexContext *lexer = parser->lexer;

	if (lexer->token_type == type)
		return;
	if (lexer->token_type == JSON_TOKEN_END)
		refuse(psprintf("the text ends where %s should be", wanted));
	refuse(psprintf(
		"expected %s, not %s", wanted,
		excerpt(lexer->token_start, lexer->token_terminator - lexer->token_start, QUOTED_BYTES)));
}

static Value
current_string(const TraceParser *parser)
{
	return (Value){.data = parser->lexer->strval->data, .length = parser->lexer->strval->len};
}

/* Returns where the offset begins, or NULL unless the text is an ISO 8601 time with an offset. */
static const char *
find_offset(const char *text)
{
	const char *clock = text + strspn(text, DIGITS "-");

	if (strspn(text, DIGITS) < YEAR_DIGITS || clock - text < SHORTEST_DATE ||
		(*clock != 'T' && *clock != ' '))
		return NULL;

	const char *offset = clock + 1 + strspn(clock + 1, DIGITS ":.");

	if (offset - (clock + 1) < SHORTEST_CLOCK ||
		(*offset != 'Z' && *offset != '+' && *offset != '-'))
		return NULL;

	const char *end = offset + 1 + (*offset == 'Z' ? 0 : strspn(offset + 1, DIGITS ":"));

	return *end == '\0' || strcmp(end, BEFORE_CHRIST) == 0 ? offset : NULL;
}

/* PostgreSQL reads that form alike under any setting, except that a Z is an abbreviation to it. */
static TimestampTz
parse_time(Value written, TraceMember member)
{
	const char *offset = written.length < MAX_TIME_BYTES ? find_offset(written.data) : NULL;
	char plain[MAX_TIME_BYTES + sizeof("+00")];

	if (offset == NULL)
		refuse(psprintf("%s must be an ISO 8601 time with an offset, not %s", member_names[member],
						excerpt_quoted(written)));
	else if (*offset == 'Z')
	{
		snprintf(plain, sizeof(plain), "%.*s+00%s", (int) (offset - written.data), written.data,
				 offset + 1);
		written.data = plain;
	}
	return DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(written.data),
												   ObjectIdGetDatum(InvalidOid),
												   Int32GetDatum(-1)));
}

static TraceMember
parse_key(TraceParser *parser, bool *is_given)
{
	TraceMember member = MEMBER_ACTIVITY;

	expect(parser, JSON_TOKEN_STRING, "the name of a member");
	while (strcmp(current_string(parser).data, member_names[member]) != 0)
		if (++member == TRACE_MEMBERS)
			refuse(psprintf("an event has only activity, started and ts, not %s",
							excerpt_quoted(current_string(parser))));
	if (is_given[member])
		refuse(psprintf("%s is given twice", member_names[member]));
	is_given[member] = true;
	(void) next_token(parser);
	expect(parser, JSON_TOKEN_COLON, "a colon");
	return member;
}

/* Moves to the first token of a list's next item, or returns false at the token that closes it. */
static bool
next_item(TraceParser *parser, JsonTokenType closing, bool is_first)
{
	if (next_token(parser) == closing)
		return false;
	if (is_first)
		return true;
	expect(parser, JSON_TOKEN_COMMA, "a comma or a closing bracket");
	(void) next_token(parser);
	return true;
}

static void
parse_event(TraceParser *parser)
{
	TraceEvent event = {NO_INSTANT, NO_INSTANT, NO_ACTIVITY};
	bool is_given[TRACE_MEMBERS] = {0};

	parser->is_in_event = true;
	expect(parser, JSON_TOKEN_OBJECT_START, "an object");
	for (int count = 0; next_item(parser, JSON_TOKEN_OBJECT_END, count == 0); count++)
	{
		TraceMember member = parse_key(parser, is_given);

		if (next_token(parser) == JSON_TOKEN_NULL)
			continue;
		expect(parser, JSON_TOKEN_STRING, "a string");
		if (member == MEMBER_ACTIVITY)
			event.activity = name_set_add(&parser->names, current_string(parser));
		else
			*(member == MEMBER_TS ? &event.ts : &event.started) =
				parse_time(current_string(parser), member);
	}
	if (event.activity == NO_ACTIVITY)
		event.activity = name_set_add(&parser->names, (Value){0});
	trace_builder_add(&parser->builder, event, name_set_name(&parser->names, event.activity));
	parser->is_in_event = false;
}

Trace *
trace_from_json(char *json, Budget *budget)
{
	TraceParser parser = {.lexer = compat_json_lexer(json, (int) strlen(json)),
						  .builder.budget = budget};
	ErrorContextCallback context = {error_context_stack, name_event, &parser};

	name_set_init(&parser.names, budget);
	error_context_stack = &context;
	(void) next_token(&parser);
	expect(&parser, JSON_TOKEN_ARRAY_START, "an array of events");
	while (next_item(&parser, JSON_TOKEN_ARRAY_END, parser.builder.length == 0))
		parse_event(&parser);
	(void) next_token(&parser);
	expect(&parser, JSON_TOKEN_END, "the end of the text");
	error_context_stack = context.previous;
	return trace_builder_finish(&parser.builder);
}
