#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/parser.h"
#include "parser/scansup.h"

#include "base/text/ascii.h"
#include "base/text/excerpt.h"
#include "base/text/quoted.h"
#include "pattern/syntax/tokens.h"

#define DIGITS "0123456789"

static void
refuse_unclosed(const Tokens *tokens, const char *start, const char *what)
{
	pattern_refuse(tokens->pattern, start, ERRCODE_SYNTAX_ERROR,
				   psprintf("%s in the pattern is never closed", what), NULL);
}

static const char *
skip_comment(const Tokens *tokens, const char *start)
{
	const char *c = start;

	for (int depth = 0; depth > 0 || c == start;)
	{
		int change = (c[0] == '/' && c[1] == '*') - (c[0] == '*' && c[1] == '/');

		if (*c == '\0')
			refuse_unclosed(tokens, start, "a comment");
		depth += change;
		c += change != 0 ? 2 : 1;
	}
	return c;
}

static const char *
skip_space(const Tokens *tokens, const char *c)
{
	while (c < tokens->limit)
	{
		if (scanner_isspace(*c))
			c++;
		else if (c[0] == '-' && c[1] == '-')
			c += strcspn(c, "\r\n");
		else if (c[0] == '/' && c[1] == '*')
			c = skip_comment(tokens, c);
		else
			return c;
	}
	return tokens->limit;
}

static const char *
skip_quoted(const Tokens *tokens, const char *start, bool has_escapes)
{
	const char *c = start + 1;

	for (; *c != *start || c[1] == *start; c++)
	{
		if (*c == '\0')
			refuse_unclosed(tokens, start, "a quote");
		c += *c == *start || (has_escapes && *c == '\\' && c[1] != '\0');
	}
	return c + 1;
}

static bool
is_letter(char c)
{
	return IS_HIGHBIT_SET(c) || c == '_' || ascii_is_letter(c);
}

static const char *
skip_word(const char *c, bool takes_dollars)
{
	while (is_letter(*c) || ascii_is_digit(*c) || (takes_dollars && *c == '$'))
		c++;
	return c;
}

/* Returns NULL if it is only a dollar sign. */
static const char *
skip_dollar_quoted(const Tokens *tokens, const char *start)
{
	const char *tag_end = is_letter(start[1]) ? skip_word(start + 1, false) : start + 1;

	if (*tag_end != '$')
		return NULL;

	char *tag = pnstrdup(start, tag_end + 1 - start);
	const char *closing = strstr(tag_end + 1, tag);

	if (closing == NULL)
		refuse_unclosed(tokens, start, "a dollar quote");
	return closing + strlen(tag);
}

static const char *
skip_number(const char *c)
{
	c += strspn(c, DIGITS);
	if (c[0] == '.' && c[1] != '.')
		c += 1 + strspn(c + 1, DIGITS);

	int mark = (*c | 0x20) != 'e' ? 0 : 1 + (c[1] == '+' || c[1] == '-');

	return mark > 0 && strspn(c + mark, DIGITS) > 0 ? c + mark + strspn(c + mark, DIGITS) : c;
}

void
tokens_advance(Tokens *tokens)
{
	const char *c = skip_space(tokens, tokens->end);

	CHECK_FOR_INTERRUPTS();
	tokens->follows_dot = tokens->kind == TOKEN_MARK && *tokens->start == '.';
	tokens->previous_end = tokens->end;
	tokens->start = tokens->end = c;
	tokens->kind = TOKEN_STRING;
	if (c == tokens->limit)
		tokens->kind = TOKEN_END;
	else if (*c == '\'')
		tokens->end = skip_quoted(tokens, c, !standard_conforming_strings);
	else if ((*c | 0x20) == 'e' && c[1] == '\'')
		tokens->end = skip_quoted(tokens, c + 1, true);
	else if (*c == '"')
	{
		tokens->kind = TOKEN_QUOTED_NAME;
		tokens->end = skip_quoted(tokens, c, false);
	}
	else if (is_letter(*c))
	{
		tokens->kind = TOKEN_WORD;
		tokens->end = skip_word(c, true);
	}
	else if (ascii_is_digit(*c) || (*c == '.' && ascii_is_digit(c[1]) && !tokens->follows_dot))
	{
		tokens->kind = TOKEN_NUMBER;
		tokens->end = skip_number(c);
	}
	else if (*c != '$' || (tokens->end = skip_dollar_quoted(tokens, c)) == NULL)
	{
		tokens->kind = TOKEN_MARK;
		tokens->end = c + 1;
	}
}

Tokens
tokens_begin(const char *pattern, TextSpan span)
{
	Tokens tokens = {.pattern = pattern, .limit = span.end, .end = span.start};

	tokens_advance(&tokens);
	return tokens;
}

bool
tokens_skip(Tokens *tokens, const char *words)
{
	Tokens ahead = *tokens;

	for (Size length; *words != '\0'; words += length + (words[length] == ' '))
	{
		length = strcspn(words, " ");
		if ((Size) (ahead.end - ahead.start) != length ||
			pg_strncasecmp(ahead.start, words, length) != 0)
			return false;
		tokens_advance(&ahead);
	}
	*tokens = ahead;
	return true;
}

bool
tokens_are(const Tokens *tokens, const char *words)
{
	Tokens ahead = *tokens;

	return tokens_skip(&ahead, words);
}

bool
tokens_at_keyword(const Tokens *tokens, const char *words)
{
	Tokens after = *tokens;

	if (tokens->follows_dot || !tokens_skip(&after, words))
		return false;
	if (tokens_are(&after, "["))
		tokens_skip_item(&after);
	return !tokens_are(&after, ".");
}

void
tokens_point_at(void *tokens)
{
	if (getinternalerrposition() == 0)
		pattern_errposition(((Tokens *) tokens)->pattern, ((Tokens *) tokens)->start);
}

void
tokens_refuse(const Tokens *tokens, const char *expected, const char *hint)
{
	pattern_refuse(tokens->pattern, tokens->start, ERRCODE_SYNTAX_ERROR,
				   tokens->kind == TOKEN_END
					   ? psprintf("the pattern lacks %s", expected)
					   : psprintf("the pattern has \"%s\" where it needs %s",
								  excerpt(tokens->start, tokens->end - tokens->start, QUOTED_BYTES),
								  expected),
				   hint);
}

long
tokens_whole_number(const Tokens *tokens, const char *hint)
{
	char *end;
	long number = strtol(tokens->start, &end, 10);

	if (tokens->kind != TOKEN_NUMBER || end != tokens->end)
		tokens_refuse(tokens, "a whole number", hint);
	return number;
}

void
tokens_expect(Tokens *tokens, const char *words, const char *hint)
{
	if (!tokens_skip(tokens, words))
		tokens_refuse(tokens, psprintf("\"%s\"", words), hint);
}

void
tokens_skip_item(Tokens *tokens)
{
	const char *start = tokens->start;
	int depth = 0;

	do
	{
		if (tokens->kind == TOKEN_END && depth > 0)
			refuse_unclosed(tokens, start, "a bracket");
		if (tokens->kind == TOKEN_MARK)
			depth +=
				(strchr("([{", *tokens->start) != NULL) - (strchr(")]}", *tokens->start) != NULL);
		if (depth < 0)
			pattern_refuse(tokens->pattern, start, ERRCODE_SYNTAX_ERROR,
						   "a bracket in the pattern closes nothing", NULL);
		tokens_advance(tokens);
	} while (depth > 0);
}

char *
tokens_text(const Tokens *tokens)
{
	if (*tokens->start == '\'' || *tokens->start == '"')
		return quoted_text(tokens->start, tokens->end);
	return pnstrdup(tokens->start, tokens->end - tokens->start);
}

char *
tokens_plain_text(const char *pattern, TextSpan span)
{
	StringInfoData out;

	initStringInfo(&out);
	for (Tokens tokens = tokens_begin(pattern, span); tokens.kind != TOKEN_END;
		 tokens_advance(&tokens))
	{
		if (out.len > 0 && tokens.start > tokens.previous_end)
			appendStringInfoChar(&out, ' ');
		appendBinaryStringInfo(&out, tokens.start, (int) (tokens.end - tokens.start));
	}
	return out.data;
}
