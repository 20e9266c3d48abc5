#include "postgres.h"

#include "miscadmin.h"
#include "utils/varlena.h"

#include "base/text/ascii.h"
#include "base/text/text_place.h"
#include "model/net/dsl_reader.h"
#include "model/net/net.h"

#define SPACE " \t\r\n\f"
#define PUNCTUATION "{}[],:"
#define NO_BREAK_SPACE_IN_UTF8 "\xc2\xa0"
#define CURLY_QUOTE_IN_UTF8 "\xe2\x80\x98"
#define CURLY_QUOTES_IN_UTF8 "\xe2\x80\x9c"
#define STEP_HINT "A step is written as  - data-processing step Name  previous: [A, B]"

/*
 * A key within this edit distance of "previous" is taken for a typing error. Passing over it would
 * leave the step unordered.
 */
#define SLIP_DISTANCE 2

typedef struct Token
{
	const char *start;
	int length; /* 0 at the end of the text */
} Token;

typedef struct DslReader
{
	Budget *budget;
	DslPipeline pipeline;
	Token token;
	Token next;
	bool has_previous_key; /* in any step so far */
	bool step_has_previous_key;
	int links;
} DslReader;

void
dsl_refuse(const DslPipeline *pipeline, const char *place, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("%s, at %s of the DSL", problem, text_place(pipeline->text, place)),
			errdetail_text_place(place), errhint("%s", hint));
}

static void
refuse(const DslReader *reader, const char *problem, const char *hint)
{
	dsl_refuse(&reader->pipeline, reader->token.start, problem, hint);
}

/* Two slashes between a colon and a word are those of an address, unless the key is "steps". */
static bool
is_in_address(const DslReader *reader, const char *slashes)
{
	ptrdiff_t before = slashes - reader->pipeline.text;
	int length = (int) strlen("steps:");

	return before > 0 && slashes[-1] == ':' && strchr(SPACE, slashes[2]) == NULL &&
		   !(before >= length && pg_strncasecmp(slashes - length, "steps:", length) == 0);
}

static const char *
skip_space(const DslReader *reader, const char *c)
{
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		c += strspn(c, SPACE);
		if (c[0] == '/' && c[1] == '/' && !is_in_address(reader, c))
			c += strcspn(c, "\r\n");
		else if (c[0] == '/' && c[1] == '*')
		{
			const char *end = strstr(c + 2, "*/");

			if (end)
				c = end + 2;
			else
				dsl_refuse(&reader->pipeline, c, "a comment is never closed", "End it with */.");
		}
		else
			return c;
	}
}

static bool
is_quote(char c)
{
	return c == '\'' || c == '"';
}

/* A comment ends a word. A word that has had a slash already is a path, which may hold any. */
static const char *
end_of_word(const char *start)
{
	const char *end = start + strcspn(start, SPACE PUNCTUATION "/");

	if (*end != '/' || (end > start && (end[1] == '/' || end[1] == '*')))
		return end;
	return end + strcspn(end, SPACE PUNCTUATION);
}

static Token
token_at(const DslReader *reader, const char *from)
{
	const char *start = skip_space(reader, from);
	const char *end = start + 1;

	if (*start == '\0')
		end = start;
	else if (is_quote(*start))
	{
		for (; *end != *start; end += 1 + (*end == '\\' && end[1] != '\0'))
			if (*end == '\0' || *end == '\n')
				dsl_refuse(&reader->pipeline, start, "a quote is not closed on its line",
						   "Write a quote within quotes as \\'.");
		end++;
	}
	else if (strchr(PUNCTUATION "-", *start) == NULL || (*start == '-' && ascii_is_digit(*end)))
		end = end_of_word(start);
	return (Token){start, (int) (end - start)};
}

static void
advance(DslReader *reader)
{
	reader->token = reader->next;
	reader->next = token_at(reader, reader->token.start + reader->token.length);
}

static bool
is(Token token, const char *word)
{
	return token.length == (int) strlen(word) &&
		   pg_strncasecmp(token.start, word, token.length) == 0;
}

static bool
skip(DslReader *reader, const char *word)
{
	bool is_there = is(reader->token, word);

	if (is_there)
		advance(reader);
	return is_there;
}

static bool
is_word(Token token)
{
	return token.length > 0 && strchr(PUNCTUATION, *token.start) == NULL && !is(token, "-");
}

static bool
is_step_keyword(Token token)
{
	return is(token, "step") || is(token, "subPipeline");
}

/*
 * Refuses characters that are far more often typed or pasted beside a name than meant as part of
 * it.
 */
static void
check_bare_name(const DslReader *reader, const char *name)
{
	static const char *const strays[] = {
		"#", ";", "//", "/*", NO_BREAK_SPACE_IN_UTF8, CURLY_QUOTE_IN_UTF8, CURLY_QUOTES_IN_UTF8};

	for (Size i = 0; i < lengthof(strays); i++)
		if (strstr(name, strays[i]))
			refuse(reader, "a name holds a comment, a semicolon, a curly quote or a no-break space",
				   "Remove it, or put the name in straight quotes. A comment begins with //.");
}

static DslName
read_name(DslReader *reader)
{
	Token token = reader->token;
	int quote = is_quote(*token.start);

	if (!is_word(token) || is(reader->next, ":"))
		refuse(reader, "a step's name is missing", STEP_HINT);

	DslName named = {budget_alloc(reader->budget, token.length + 1), token.start};
	char *out = named.name;

	for (const char *c = token.start + quote; c < token.start + token.length - quote; c++)
	{
		c += quote && *c == '\\';
		*out++ = *c;
	}
	*out = '\0';
	if (!quote)
		check_bare_name(reader, named.name);
	advance(reader);
	return named;
}

/* "data-processing step Name", or in the old dialect "Step Step: Name". */
static void
read_step(DslReader *reader)
{
	DslStep *step = budget_alloc0(reader->budget, sizeof(DslStep));

	if (is_word(reader->token) && is_step_keyword(reader->next))
		advance(reader);
	if (!is_step_keyword(reader->token))
		refuse(reader, "a dash is not followed by a step", STEP_HINT);
	advance(reader);
	(void) skip(reader, ":");
	step->named = read_name(reader);
	reader->pipeline.steps = lappend(reader->pipeline.steps, step);
	reader->step_has_previous_key = false;
	net_check_limit(list_length(reader->pipeline.steps), MAX_NET_NODES, "pipeline", "steps");
}

static void
check_previous_key(DslReader *reader)
{
	bool waits_for_any = *reader->token.start == 'P';

	if (reader->pipeline.steps == NIL)
		refuse(reader, "previous comes before any step", STEP_HINT);
	if (reader->step_has_previous_key)
		refuse(reader, "a step has previous twice", "List all its previous steps in one.");
	if (!is(reader->next, ":"))
		refuse(reader, "previous has no colon", STEP_HINT);
	if (reader->has_previous_key && waits_for_any != reader->pipeline.waits_for_any)
		refuse(reader, "the two dialects are mixed",
			   "A step waits for all of \"previous\", but for any one of \"Previous\". Write one "
			   "of them throughout.");
	reader->pipeline.waits_for_any = waits_for_any;
	reader->has_previous_key = reader->step_has_previous_key = true;
}

static void
read_previous(DslReader *reader)
{
	check_previous_key(reader);
	advance(reader);
	advance(reader);

	DslStep *step = llast(reader->pipeline.steps);
	bool is_list = skip(reader, "[");

	while (!(is_list && is(reader->token, "]")))
	{
		DslName *named = budget_alloc(reader->budget, sizeof(DslName));

		*named = read_name(reader);
		step->previous = lappend(step->previous, named);
		net_check_limit(++reader->links, MAX_NET_ARCS, "pipeline", "links between steps");
		if (!skip(reader, ",") || (!is_list && is(reader->next, ":")))
			break;
	}
	if (is_list && !skip(reader, "]"))
		refuse(reader, "a comma or a closing bracket is missing", STEP_HINT);
}

static void
skip_block(DslReader *reader)
{
	const char *start = reader->token.start;

	for (int64 depth = 0;; advance(reader))
	{
		if (reader->token.length == 0)
			dsl_refuse(&reader->pipeline, start, "a brace is never closed", "Add the missing }.");
		depth += is(reader->token, "{") - is(reader->token, "}");
		if (depth == 0)
			break;
	}
	advance(reader);
}

static bool
is_near(const char *letters, int length, const char *word)
{
	return varstr_levenshtein(letters, length, word, (int) strlen(word), 1, 1, 1, true) <=
		   SLIP_DISTANCE;
}

/*
 * Refuses a key that is nearly "previous". Only its letters are compared, so that a quote or a
 * pasted no-break space does not hide the word.
 */
static void
refuse_slip_for_previous(const DslReader *reader)
{
	char letters[sizeof("previoussteps") + SLIP_DISTANCE];
	int length = 0;

	for (int i = 0; i < reader->token.length && length < (int) sizeof(letters); i++)
	{
		char lower = (char) pg_ascii_tolower(reader->token.start[i]);

		if (lower >= 'a' && lower <= 'z')
			letters[length++] = lower;
	}
	if (is_near(letters, length, "previous") || is_near(letters, length, "previoussteps"))
		refuse(reader, "a key is nearly \"previous\"",
			   "Correct its spelling, with plain spaces before it and a colon after it.");
}

/* Passes over a key and a value of one word, so that no value is taken for a keyword. */
static void
skip_property(DslReader *reader)
{
	refuse_slip_for_previous(reader);
	advance(reader);
	advance(reader);
	if (is_word(reader->token) && !is(reader->next, ":") && !is_step_keyword(reader->next) &&
		!is(reader->next, "[") && !is(reader->token, "#"))
		advance(reader);
}

/*
 * Refuses stray words or brackets after a name. Otherwise they would be passed over, and a part of
 * the name or of the list would be lost.
 */
static void
check_end_of_names(DslReader *reader)
{
	(void) skip(reader, ",");
	if (is(reader->token, "[") || is(reader->token, "{"))
		refuse(reader, "a bracket follows a name", STEP_HINT);
	if (is_word(reader->token) && *reader->token.start != '#' && !is(reader->next, ":") &&
		!is(reader->token, "previous") && !is_step_keyword(reader->next))
		refuse(reader, "a name goes on after a space or a comma",
			   "Put such a name in quotes, or begin the next step with a dash.");
}

static void
read_body(DslReader *reader, const char *brace)
{
	while (!skip(reader, "}"))
	{
		if (reader->token.length == 0)
			dsl_refuse(&reader->pipeline, brace, "a brace is never closed", "Add the missing }.");
		if (*reader->token.start == '#')
			refuse(reader, "# does not begin a comment", "Begin it with //.");
		if (is(reader->token, "{"))
			skip_block(reader);
		else if (skip(reader, "-"))
		{
			read_step(reader);
			check_end_of_names(reader);
		}
		else if (is(reader->token, "previous"))
		{
			read_previous(reader);
			check_end_of_names(reader);
		}
		else if (is_step_keyword(reader->token))
			refuse(reader, "a step has no dash before it", STEP_HINT);
		else if (is_word(reader->token) && is(reader->next, ":"))
			skip_property(reader);
		else
		{
			if (is(reader->next, "[") || is(reader->next, "="))
				refuse_slip_for_previous(reader);
			advance(reader);
		}
	}
}

/* A file is a series of "Kind name { ... }", of which one is the Pipeline. */
static void
read_declaration(DslReader *reader, const char **pipeline_place)
{
	const char *hint = "A pipeline is written as  Pipeline Name { steps: ... }";
	bool is_pipeline = is(reader->token, "Pipeline");

	if (is_pipeline && *pipeline_place)
		refuse(reader, "there is a second Pipeline", "Give one pipeline at a time.");
	if (is_pipeline)
		*pipeline_place = reader->token.start;
	if (!is_word(reader->token))
		refuse(reader, "this is outside every declaration", "Look for a } too many before it.");
	while (is_word(reader->token))
		advance(reader);

	const char *brace = reader->token.start;

	if (!is(reader->token, "{"))
		refuse(reader, "an opening brace is missing", hint);
	if (!is_pipeline)
		skip_block(reader);
	else
	{
		advance(reader);
		read_body(reader, brace);
	}
}

DslPipeline
dsl_read(const char *written, Budget *budget)
{
	DslReader reader = {.budget = budget, .pipeline.text = written};
	const char *pipeline_place = NULL;

	reader.next = token_at(&reader, text_skip_mark(written));
	advance(&reader);
	while (reader.token.length > 0)
		read_declaration(&reader, &pipeline_place);
	if (pipeline_place == NULL)
		refuse(&reader, "there is no Pipeline", "It begins as  Pipeline Name { steps: ...");
	if (reader.pipeline.steps == NIL)
		dsl_refuse(&reader.pipeline, pipeline_place, "the pipeline has no step", STEP_HINT);
	return reader.pipeline;
}
