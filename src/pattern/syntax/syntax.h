/*
 * A pattern as it is written. Its SQL stays text, as spans of the pattern. It lives in the current
 * context.
 */
#ifndef EVENTMINE_SYNTAX_H
#define EVENTMINE_SYNTAX_H

#include "nodes/pg_list.h"

#define MAX_PATTERN_DEPTH 100
#define MAX_STATES 10000
#define UNBOUNDED PG_INT32_MAX
#define ANY_TYPE (-1)

/* In order, from the strategy that lets a run skip the fewest rows. */
typedef enum Strategy
{
	STRICT_CONTIGUITY,
	PARTITION_CONTIGUITY,
	SKIP_TILL_NEXT,
	SKIP_TILL_ANY,
	NO_STRATEGY
} Strategy;

typedef enum AfterMatch
{
	SKIP_NOTHING,
	SKIP_TO_NEXT,
	SKIP_PAST_LAST,
	SKIP_TO_FIRST,
	SKIP_TO_LAST
} AfterMatch;

/* A piece of the pattern's text. `start` is NULL if the pattern lacks that piece. */
typedef struct TextSpan
{
	const char *start;
	const char *end;
} TextSpan;

typedef enum PartKind
{
	PART_EVENT,
	PART_SEQUENCE,
	PART_UNION
} PartKind;

typedef struct Part
{
	PartKind kind;
	int number; /* parents come before their children, and siblings in order */
	const char *place;
	struct Part *parent;
	List *children;
	Strategy step; /* for the edges that begin it */
	int least;
	int most;
	bool is_optional;
	bool is_greedy;
	bool is_negated;
	TextSpan until;
	int type; /* of an event */
	int variable;
	char *name;    /* of that variable */
	bool is_named; /* if not, the name is the type's */
	bool has_brackets;
} Part;

typedef struct Variable
{
	char *name;
	List *parts;       /* that declare it, in order */
	bool can_be_bound; /* one of them is outside every negation */
	bool holds_many;
	bool is_greedy;
	bool is_ambiguous; /* another has the same name, so nothing may refer to it */
} Variable;

typedef struct Pattern
{
	const char *text;
	Part *root;
	List *parts;
	List *variables;
	List *types; /* of char * */
	Strategy strategy;
	AfterMatch after_match;
	int skip_variable; /* for SKIP_TO_FIRST and SKIP_TO_LAST */
	const char *skip_place;
	bool is_leftmost;
	bool is_greedy;
	List *keys;       /* of TextSpan *, each a name */
	List *conditions; /* of TextSpan * */
	TextSpan within;
	TextSpan returns;
} Pattern;

extern const char *strategy_name(Strategy strategy);

/* Raises an error that points at a place in the pattern. `hint` may be NULL. */
extern void pattern_refuse(const char *pattern, const char *place, int code, const char *problem,
						   const char *hint) __attribute__((noreturn));

/* For ereport() and its callbacks. */
extern int pattern_errposition(const char *pattern, const char *place);

/* Returns -1 if there is none. A name in quotes must have the same case. */
extern int pattern_find_variable(const Pattern *pattern, const char *name, bool is_quoted);

/* For a reference at that place. Refuses a variable whose name is not its alone. */
extern void pattern_check_reference(const Pattern *pattern, int variable, const char *place);

static inline Variable *
pattern_variable(const Pattern *pattern, int number)
{
	return list_nth(pattern->variables, number);
}

static inline bool
pattern_chooses_matches(const Pattern *pattern)
{
	return pattern->is_greedy || pattern->after_match != SKIP_NOTHING;
}

/* Says whether a match waits until its window closes, or with no window until the end. */
static inline bool
pattern_decides_late(const Pattern *pattern)
{
	return pattern->is_greedy || pattern->is_leftmost;
}

/* Says whether a match that is kept can rule out matches that begin at other rows. */
static inline bool
pattern_passes_rows(const Pattern *pattern)
{
	return pattern->after_match != SKIP_NOTHING && pattern->after_match != SKIP_TO_NEXT;
}

/* The nearest negated part that is or holds this one, or NULL. */
extern const Part *part_negation(const Part *part);

/* The outermost part around it, or itself, that repeats within its negation. NULL if none does. */
extern const Part *part_repetition(const Part *part);

/* A part is within itself, and every part is within NULL. */
extern bool part_is_within(const Part *part, const Part *outer);

/* The innermost part that both are within. */
extern const Part *part_around_both(const Part *first, const Part *second);

/* Returns -1 or 1 if the first comes before or after the second, and 0 if no match has both. */
extern int part_order(const Part *first, const Part *second);

#endif
