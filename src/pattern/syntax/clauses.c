#include "postgres.h"

#include "miscadmin.h"

#include "base/text/ascii.h"
#include "pattern/syntax/clauses.h"

#define STRATEGY_HINT                                                                              \
	"The strategies are strict-contiguity, partition-contiguity, skip-till-next-match and "        \
	"skip-till-any-match."

static TextSpan *
new_span(const char *start, const char *end)
{
	TextSpan *span = palloc(sizeof(TextSpan));

	*span = (TextSpan){start, end};
	return span;
}

bool
clauses_at_start(const Tokens *tokens)
{
	return tokens_at_keyword(tokens, "where") || tokens_at_keyword(tokens, "return") ||
		   tokens_at_keyword(tokens, "after match") ||
		   (tokens_at_keyword(tokens, "within") && !tokens_are(tokens, "within group"));
}

/* Reads a strategy in any of its spellings, or returns NO_STRATEGY. */
static Strategy
read_strategy(Tokens *tokens)
{
	const char *end = tokens->start;
	char word[sizeof("partition-contiguity")];
	Size length = 0;

	for (; end < tokens->limit && (ascii_is_letter(*end) || *end == '-' || *end == '_'); end++)
	{
		if (length == sizeof(word) - 1)
			return NO_STRATEGY;
		word[length++] = (char) (*end == '_' ? '-' : pg_ascii_tolower(*end));
	}
	word[length] = '\0';
	for (Strategy strategy = 0; strategy < NO_STRATEGY; strategy++)
	{
		const char *name = strategy_name(strategy);

		if (strncmp(word, name, length) == 0 &&
			(name[length] == '\0' || strcmp(name + length, "-match") == 0))
		{
			while (tokens->start < end)
				tokens_advance(tokens);
			return strategy;
		}
	}

	/* A function may well be named is_contiguous. */
	if (strncmp(word, "skip-till", strlen("skip-till")) == 0 ||
		(strstr(word, "-contig") && (strspn(end, "(.[") == 0 || strstr(word, "-contiguity"))))
		pattern_refuse(tokens->pattern, tokens->start, ERRCODE_SYNTAX_ERROR,
					   psprintf("%s is not a strategy", word), STRATEGY_HINT);
	return NO_STRATEGY;
}

static void
read_keys(Pattern *pattern, Tokens *tokens)
{
	const char *hint = "A key is written as [column], and several as [a, b].";

	do
	{
		const char *start = tokens->start;

		while (tokens->kind != TOKEN_END && !tokens_are(tokens, ",") && !tokens_are(tokens, "]"))
			tokens_advance(tokens);
		if (tokens->start == start)
			tokens_refuse(tokens, "a column", hint);
		pattern->keys = lappend(pattern->keys, new_span(start, tokens->previous_end));
	} while (tokens_skip(tokens, ","));
	tokens_expect(tokens, "]", hint);
}

static void read_conjunction(Pattern *pattern, TextSpan span, int depth);

/* Passes over a bracket, and reads what it holds. */
static void
read_bracketed(Pattern *pattern, Tokens *tokens, int depth)
{
	const char *start = tokens->end;

	if (depth == MAX_PATTERN_DEPTH)
		pattern_refuse(pattern->text, tokens->start, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					   psprintf("the pattern is nested more than %d deep", MAX_PATTERN_DEPTH),
					   NULL);
	tokens_skip_item(tokens);
	read_conjunction(pattern, (TextSpan){start, tokens->previous_end - 1}, depth + 1);
}

static bool
is_one_bracket(Tokens tokens)
{
	if (!tokens_are(&tokens, "(") || tokens_are(&tokens, "( select"))
		return false;
	tokens_skip_item(&tokens);
	return tokens.kind == TOKEN_END;
}

static void
read_conjunct(Pattern *pattern, TextSpan span, int depth)
{
	Tokens tokens = tokens_begin(pattern->text, span);
	const char *start = tokens.start;
	Strategy strategy = read_strategy(&tokens);

	if (strategy != NO_STRATEGY)
	{
		if (pattern->strategy != NO_STRATEGY)
			pattern_refuse(pattern->text, start, ERRCODE_SYNTAX_ERROR,
						   "the pattern has a second strategy",
						   "For one step, write NEXT, FOLLOWED BY or FOLLOWED BY ANY before it.");
		pattern->strategy = strategy;

		/* SASE+ lists the variables here, and may put the conditions in braces. */
		if (tokens_are(&tokens, "("))
			tokens_skip_item(&tokens);
		if (tokens_are(&tokens, "{ }"))
			tokens_skip_item(&tokens);
		else if (tokens_are(&tokens, "{"))
			read_bracketed(pattern, &tokens, depth);
	}
	else if (tokens_skip(&tokens, "["))
		read_keys(pattern, &tokens);
	else if (is_one_bracket(tokens))
		read_bracketed(pattern, &tokens, depth);
	else
	{
		if (tokens.kind == TOKEN_END)
			tokens_refuse(&tokens, "a condition", NULL);
		pattern->conditions = lappend(pattern->conditions, new_span(start, span.end));
		return;
	}
	if (tokens.kind != TOKEN_END)
		tokens_refuse(&tokens, "AND", NULL);
}

/* Splits a span at its top-level ANDs, and gives the place of its first top-level OR. */
static List *
split_at_and(const Pattern *pattern, TextSpan span, const char **first_or)
{
	List *spans = NIL;
	const char *start = span.start;
	int open_cases = 0;
	int open_betweens = 0;
	Tokens tokens = tokens_begin(pattern->text, span);

	for (; tokens.kind != TOKEN_END; tokens_skip_item(&tokens))
	{
		if (tokens_at_keyword(&tokens, "case"))
			open_cases++;
		else if (open_cases > 0)
			open_cases -= tokens_at_keyword(&tokens, "end");
		else if (tokens_at_keyword(&tokens, "between"))
			open_betweens++;
		else if (tokens_at_keyword(&tokens, "or") && *first_or == NULL)
			*first_or = tokens.start;
		else if (tokens_at_keyword(&tokens, "and") && open_betweens > 0)
			open_betweens--;
		else if (tokens_at_keyword(&tokens, "and"))
		{
			spans = lappend(spans, new_span(start, tokens.start));
			start = tokens.end;
		}
	}
	return lappend(spans, new_span(start, span.end));
}

static void
read_conjunction(Pattern *pattern, TextSpan span, int depth)
{
	const char *first_or = NULL;
	List *spans = split_at_and(pattern, span, &first_or);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, spans)
	{
		Tokens tokens = tokens_begin(pattern->text, *(TextSpan *) lfirst(cell));

		if (first_or == NULL)
			read_conjunct(pattern, *(TextSpan *) lfirst(cell), depth);
		else if (tokens_are(&tokens, "[") || read_strategy(&tokens) != NO_STRATEGY)
			pattern_refuse(pattern->text, first_or, ERRCODE_SYNTAX_ERROR,
						   "an OR stands beside a strategy or a key",
						   "Put the OR and its two sides in brackets.");
	}
	if (first_or)
		pattern->conditions = lappend(pattern->conditions, new_span(span.start, span.end));
}

static void
read_clause_body(Tokens *tokens, const char *keyword, const char *content, TextSpan *span)
{
	if (span->start)
		pattern_refuse(tokens->pattern, tokens->start, ERRCODE_SYNTAX_ERROR,
					   psprintf("the pattern has a second %s", keyword), NULL);
	tokens_advance(tokens);
	if (tokens->kind == TOKEN_END || clauses_at_start(tokens))
		tokens_refuse(tokens, content, NULL);
	span->start = tokens->start;
	while (tokens->kind != TOKEN_END && !clauses_at_start(tokens) && !tokens_are(tokens, ";"))
		tokens_skip_item(tokens);
	span->end = Max(tokens->previous_end, span->start);
}

static void
read_skip_variable(Pattern *pattern, Tokens *tokens, AfterMatch skip)
{
	if (!tokens_at_name(tokens) || clauses_at_start(tokens))
		tokens_refuse(tokens, "a variable", NULL);

	const char *name = tokens_text(tokens);
	int number = pattern_find_variable(pattern, name, tokens->kind == TOKEN_QUOTED_NAME);

	if (number < 0)
		pattern_refuse(pattern->text, tokens->start, ERRCODE_INVALID_COLUMN_REFERENCE,
					   psprintf("the pattern has no variable \"%s\" to skip to", name), NULL);
	pattern_check_reference(pattern, number, tokens->start);
	if (!pattern_variable(pattern, number)->can_be_bound)
		pattern_refuse(pattern->text, tokens->start, ERRCODE_INVALID_COLUMN_REFERENCE,
					   psprintf("variable \"%s\" is negated, so it has no row to skip to", name),
					   NULL);
	pattern->after_match = skip;
	pattern->skip_variable = number;
	pattern->skip_place = tokens->start;
	tokens_advance(tokens);
}

static void
read_after_match(Pattern *pattern, Tokens *tokens)
{
	if (tokens_skip(tokens, "skip to first"))
		read_skip_variable(pattern, tokens, SKIP_TO_FIRST);
	else if (tokens_skip(tokens, "skip to last"))
		read_skip_variable(pattern, tokens, SKIP_TO_LAST);
	else
	{
		if (tokens_skip(tokens, "skip to next"))
			pattern->after_match = SKIP_TO_NEXT;
		else if (tokens_skip(tokens, "skip past last"))
			pattern->after_match = SKIP_PAST_LAST;
		else
			tokens_refuse(tokens, "SKIP TO NEXT, TO FIRST, TO LAST or PAST LAST EVENT", NULL);
		(void) (tokens_skip(tokens, "event") || tokens_skip(tokens, "row"));
	}
	pattern->is_leftmost = tokens_skip(tokens, "leftmost");
}

void
clauses_parse(Pattern *pattern, Tokens *tokens)
{
	TextSpan where = {0};

	while (tokens->kind != TOKEN_END)
	{
		if (tokens_are(tokens, "where"))
			read_clause_body(tokens, "WHERE", "a condition", &where);
		else if (tokens_are(tokens, "within"))
			read_clause_body(tokens, "WITHIN", "the length of the window", &pattern->within);
		else if (tokens_are(tokens, "return"))
			read_clause_body(tokens, "RETURN", "an expression", &pattern->returns);
		else if (pattern->after_match == SKIP_NOTHING && tokens_skip(tokens, "after match"))
			read_after_match(pattern, tokens);
		else if (!tokens_skip(tokens, ";") || tokens->kind != TOKEN_END)
			tokens_refuse(tokens, "WHERE, WITHIN, AFTER MATCH, RETURN or its end", NULL);
	}
	if (where.start)
		read_conjunction(pattern, where, 0);
	if (pattern->strategy == NO_STRATEGY)
		pattern->strategy = SKIP_TILL_NEXT;
}
