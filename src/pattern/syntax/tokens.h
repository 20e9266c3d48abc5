/*
 * Cuts a pattern into tokens by SQL's rules for quotes and comments, so that the SQL in it can be
 * passed over. Every other character that is no part of a word or a number is a token by itself.
 *
 * PostgreSQL's own scanner would refuse "10s" and join "%*".
 */
#ifndef EVENTMINE_TOKENS_H
#define EVENTMINE_TOKENS_H

#include "pattern/syntax/syntax.h"

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_QUOTED_NAME,
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_MARK
} TokenKind;

/* A place in a span of the pattern. Copy it to look ahead. */
typedef struct Tokens
{
	const char *pattern;
	const char *limit;
	TokenKind kind; /* of the token at hand */
	const char *start;
	const char *end;
	const char *previous_end;
	bool follows_dot;
} Tokens;

extern Tokens tokens_begin(const char *pattern, TextSpan span);
extern void tokens_advance(Tokens *tokens);

/* `words` are tokens with a space between each two. Case is ignored. */
extern bool tokens_are(const Tokens *tokens, const char *words);
extern bool tokens_skip(Tokens *tokens, const char *words);
extern void tokens_expect(Tokens *tokens, const char *words, const char *hint);

/* Like tokens_are(), but false for a column or a variable of that name, as in a.end or end[1].x. */
extern bool tokens_at_keyword(const Tokens *tokens, const char *words);

/* Passes over one token, or over a bracket of any kind and all that it holds. */
extern void tokens_skip_item(Tokens *tokens);

/* The text of the token at hand, without its quotes. */
extern char *tokens_text(const Tokens *tokens);

/* The value of the token at hand. Anything but a whole number is refused with the hint. */
extern long tokens_whole_number(const Tokens *tokens, const char *hint);

/* An error context callback, which points at the token at hand unless the error has a place. */
extern void tokens_point_at(void *tokens);

/* Raises a syntax error at the token at hand. `hint` may be NULL. */
extern void tokens_refuse(const Tokens *tokens, const char *expected, const char *hint);

/* The span on one line and without its comments. */
extern char *tokens_plain_text(const char *pattern, TextSpan span);

static inline bool
tokens_at_name(const Tokens *tokens)
{
	return tokens->kind == TOKEN_WORD || tokens->kind == TOKEN_QUOTED_NAME;
}

#endif
