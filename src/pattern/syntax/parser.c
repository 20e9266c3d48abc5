#include "postgres.h"

#include "miscadmin.h"

#include "base/text/text_place.h"
#include "pattern/syntax/clauses.h"
#include "pattern/syntax/parser.h"

#define UNION_SIGN_IN_UTF8 "\xe2\x88\xaa"
#define COMPONENT_HINT                                                                             \
	"A component is a type and a variable, as in SEQ(Order o, 'Card payment'+ p[], !Refund r)."

typedef struct Parser
{
	Pattern *pattern;
	Tokens tokens;
	int parts;  /* that are written */
	int copies; /* that PERMUTE has made of those */
	bool has_left_out_variable;
} Parser;

static void
refuse(const Parser *parser, const char *place, const char *problem, const char *hint)
{
	pattern_refuse(parser->pattern->text, place, ERRCODE_SYNTAX_ERROR, problem, hint);
}

static void
refuse_size(const Parser *parser, const char *problem)
{
	pattern_refuse(parser->pattern->text, parser->tokens.start, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				   problem, NULL);
}

static Part *
new_part(Parser *parser, PartKind kind, const char *place)
{
	Part *part = palloc(sizeof(Part));

	if (++parser->parts > MAX_PATTERN_PARTS)
		refuse_size(parser, psprintf("the pattern has more than %d components", MAX_PATTERN_PARTS));
	*part = (Part){.kind = kind, .place = place, .step = NO_STRATEGY, .least = 1, .most = 1};
	return part;
}

static int
read_count(Parser *parser)
{
	Tokens *tokens = &parser->tokens;
	long count = tokens_whole_number(tokens, "A count is written as {3}, {3,5} or {3,}.");

	if (count > MAX_STATES)
		pattern_refuse(tokens->pattern, tokens->start, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					   psprintf("a count in the pattern is more than %d", MAX_STATES),
					   "Write + and a condition on the variable's LEN.");
	tokens_advance(tokens);
	return (int) count;
}

static void
read_quantifier(Parser *parser, Part *part)
{
	Tokens *tokens = &parser->tokens;
	const char *start = tokens->start;

	if (tokens_skip(tokens, "{"))
	{
		part->least = part->most = read_count(parser);
		if (tokens_skip(tokens, ","))
			part->most = tokens_are(tokens, "}") ? UNBOUNDED : read_count(parser);
		tokens_expect(tokens, "}", NULL);
		if (part->most < Max(part->least, 1))
			refuse(parser, start, "this count allows no row", "Write {least,most}.");
		part->is_optional = part->least == 0;
		part->least = Max(part->least, 1);
	}
	else if (tokens_are(tokens, "+") || tokens_are(tokens, "*") || tokens_are(tokens, "?"))
	{
		part->is_optional = *start != '+';
		part->most = *start == '?' ? 1 : UNBOUNDED;
		tokens_advance(tokens);
	}
	else
		return;
	if (tokens_are(tokens, "?"))
		refuse(parser, start, "a pattern cannot have a reluctant quantifier",
			   *start == '{' && part->least == part->most && !part->is_optional
				   ? "Leave out the ?. For none or three, write SEQ(B{3} b[])?."
				   : "Leave out the ?, and keep the match that ends first with AFTER MATCH SKIP TO "
					 "NEXT, or SKIP PAST LAST EVENT LEFTMOST. For A X*? B, where X is any row, "
					 "write SEQ(A a, B b).");
	part->is_greedy = tokens_skip(tokens, "greedy");
	parser->pattern->is_greedy |= part->is_greedy;
}

static void
read_until(Parser *parser, Part *part)
{
	Tokens *tokens = &parser->tokens;

	if (part->until.start || !tokens_are(tokens, "until ("))
		return;
	if (part->most == 1)
		refuse(parser, tokens->start, "UNTIL follows something that does not repeat",
			   "It ends a loop, as in B+ b[] UNTIL (b.price > 10).");
	tokens_advance(tokens);
	part->until.start = tokens->start;
	tokens_skip_item(tokens);
	part->until.end = tokens->previous_end;
}

static int
read_type(Parser *parser)
{
	Tokens *tokens = &parser->tokens;
	List **types = &parser->pattern->types;

	if (tokens_skip(tokens, "any"))
		return ANY_TYPE;
	if (!tokens_at_name(tokens) && *tokens->start != '\'' && tokens->kind != TOKEN_NUMBER)
		tokens_refuse(tokens, "an event type", COMPONENT_HINT);

	char *name = tokens_text(tokens);

	tokens_advance(tokens);
	for (int type = 0; type < list_length(*types); type++)
		if (strcmp(list_nth(*types, type), name) == 0)
			return type;
	*types = lappend(*types, name);
	return list_length(*types) - 1;
}

static bool
at_union(const Tokens *tokens)
{
	return tokens_are(tokens, "union") || tokens_are(tokens, UNION_SIGN_IN_UTF8);
}

static bool
at_separator(const Tokens *tokens)
{
	return tokens->kind == TOKEN_END ||
		   (tokens->kind == TOKEN_MARK && strchr(",);", *tokens->start) != NULL);
}

/* Says whether a keyword that may follow a component is at hand. */
static bool
at_keyword(const Tokens *tokens)
{
	return at_union(tokens) || clauses_at_start(tokens);
}

/* A keyword is a variable if what it needs does not follow, as in SEQ(Sale sale, Return return). */
static bool
at_variable(const Tokens *tokens)
{
	Tokens next = *tokens;

	if (!at_keyword(tokens))
		return tokens_at_name(tokens);
	tokens_advance(&next);
	return at_separator(&next) || tokens_are(&next, "[ ]") || tokens_are(&next, "until (") ||
		   (!at_union(tokens) && at_keyword(&next));
}

static Part *
read_event(Parser *parser)
{
	Tokens *tokens = &parser->tokens;
	Part *part = new_part(parser, PART_EVENT, tokens->start);

	part->type = read_type(parser);
	read_quantifier(parser, part);
	read_until(parser, part);
	part->is_named = at_variable(tokens);
	parser->has_left_out_variable |= !part->is_named;
	if (part->is_named)
	{
		part->name = tokens_text(tokens);
		tokens_advance(tokens);
	}
	else
		part->name = part->type == ANY_TYPE ? "ANY" : list_nth(parser->pattern->types, part->type);
	part->has_brackets = tokens_skip(tokens, "[ ]");
	return part;
}

/* Copies a part with these children, and all that is below them. */
static Part *
copy_part(Parser *parser, const Part *part, const List *children)
{
	Part *copy = palloc(sizeof(Part));
	ListCell *child;

	check_stack_depth();
	*copy = *part;
	copy->children = NIL;
	parser->copies++;
	foreach(child, children)
		copy->children = lappend(
			copy->children, copy_part(parser, lfirst(child), ((Part *) lfirst(child))->children));
	return copy;
}

/* Adds a branch for each order of the sequence's children that begins with those in `chosen`. */
static void
add_orders(Parser *parser, Part *orders, const Part *sequence, List *chosen)
{
	ListCell *child;

	if (list_length(chosen) == list_length(sequence->children))
		orders->children = lappend(orders->children, copy_part(parser, sequence, chosen));
	if (list_length(sequence->children) > MAX_PERMUTED || parser->copies > MAX_PERMUTED_PARTS)
		pattern_refuse(
			parser->pattern->text, sequence->place, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			psprintf("the orders of PERMUTE have more than %d components in all",
					 MAX_PERMUTED_PARTS),
			"That is enough for six events. For seven, write (A e UNION B e ...){7} with "
			"the condition count(DISTINCT e[..i].activity) = count(e[..i].activity).");
	foreach(child, sequence->children)
		if (!list_member_ptr(chosen, lfirst(child)))
			add_orders(parser, orders, sequence, lappend(list_copy(chosen), lfirst(child)));
}

/* PERMUTE(X, Y) becomes SEQ(SEQ(X, Y) UNION SEQ(Y, X)). */
static void
permute(Parser *parser, Part *sequence)
{
	Part *orders = new_part(parser, PART_UNION, sequence->place);

	add_orders(parser, orders, sequence, NIL);
	sequence->children = list_make1(orders);
}

static Part *read_union(Parser *parser, int depth);

static Part *
read_group(Parser *parser, int depth)
{
	Tokens *tokens = &parser->tokens;
	Part *part = new_part(parser, PART_SEQUENCE, tokens->start);
	bool is_permuted = tokens_skip(tokens, "permute");
	bool is_sequence = is_permuted || tokens_skip(tokens, "seq");

	check_stack_depth();
	if (depth == MAX_PATTERN_DEPTH)
		refuse_size(parser, psprintf("the pattern is nested more than %d deep", MAX_PATTERN_DEPTH));
	tokens_advance(tokens);
	do
		part->children = lappend(part->children, read_union(parser, depth + 1));
	while (is_sequence && tokens_skip(tokens, ","));
	if (!tokens_skip(tokens, ")"))
		tokens_refuse(tokens, is_sequence ? "a comma or \")\"" : "UNION or \")\"", COMPONENT_HINT);
	if (is_permuted)
		permute(parser, part);
	read_quantifier(parser, part);
	return part;
}

/*
 * Passes over a strategy's prefix. "Next n" may also be a type and a variable. It is, unless an
 * earlier component has left its variable out.
 */
static bool
skip_prefix(Parser *parser, const char *words)
{
	Tokens after = parser->tokens;

	if (!tokens_skip(&after, words) || at_separator(&after) || at_union(&after) ||
		(after.kind == TOKEN_MARK && strchr("+*?{", *after.start)))
		return false;

	Tokens second = after;

	tokens_advance(&second);
	if (!parser->has_left_out_variable && tokens_at_name(&after) &&
		(at_separator(&second) || tokens_are(&second, "[") ||
		 (at_keyword(&second) && !at_variable(&second))))
		return false;
	parser->tokens = after;
	return true;
}

static Part *
read_component(Parser *parser, int depth)
{
	Tokens *tokens = &parser->tokens;
	const char *start = tokens->start;
	Strategy step = skip_prefix(parser, "next")              ? PARTITION_CONTIGUITY
					: skip_prefix(parser, "followed by any") ? SKIP_TILL_ANY
					: tokens_skip(tokens, "followed by")     ? SKIP_TILL_NEXT
															 : NO_STRATEGY;
	bool is_negated = tokens_skip(tokens, "!") || tokens_skip(tokens, "~");

	if (is_negated && step != NO_STRATEGY)
		refuse(
			parser, start, "a negation cannot have a contiguity of its own",
			"It covers the whole gap. For the next row alone, write NEXT ANY x and a condition.");

	bool is_group =
		tokens_are(tokens, "seq (") || tokens_are(tokens, "permute (") || tokens_are(tokens, "(");
	Part *part = is_group ? read_group(parser, depth) : read_event(parser);

	read_until(parser, part);
	part->step = step;
	part->is_negated = is_negated;
	return part;
}

static bool
skip_union(Tokens *tokens)
{
	return tokens_skip(tokens, "union") || tokens_skip(tokens, UNION_SIGN_IN_UTF8);
}

static Part *
read_union(Parser *parser, int depth)
{
	Part *first = read_component(parser, depth);

	if (!skip_union(&parser->tokens))
		return first;

	Part *part = new_part(parser, PART_UNION, first->place);

	part->children = list_make1(first);
	do
		part->children = lappend(part->children, read_component(parser, depth));
	while (skip_union(&parser->tokens));
	return part;
}

static void
number_parts(Pattern *pattern, Part *part, Part *parent)
{
	ListCell *child;

	part->parent = parent;
	part->number = list_length(pattern->parts);
	pattern->parts = lappend(pattern->parts, part);
	foreach(child, part->children)
		number_parts(pattern, lfirst(child), part);
}

static bool
are_alternatives(const Part *first, const Part *second)
{
	return part_around_both(first, second)->kind == PART_UNION &&
		   (part_order(first, second) == 0 || part_negation(first) == part_negation(second));
}

static bool
may_share(const Parser *parser, const Part *part, const Variable *variable)
{
	bool may = true;
	ListCell *earlier;

	foreach(earlier, variable->parts)
	{
		if (are_alternatives(lfirst(earlier), part))
			continue;
		if (part->is_named && ((const Part *) lfirst(earlier))->is_named)
			refuse(parser, part->place,
				   psprintf("variable \"%s\" is declared twice", variable->name),
				   "Only the branches of a UNION may share a variable.");
		may = false;
	}
	return may;
}

/* A type that stands for its variable may come twice. It then makes two variables of one name. */
static int
variable_for(const Parser *parser, const Part *part)
{
	Pattern *pattern = parser->pattern;
	int shared = -1;
	bool is_ambiguous = false;

	for (int number = 0; number < list_length(pattern->variables); number++)
	{
		Variable *variable = pattern_variable(pattern, number);

		if (strcmp(variable->name, part->name) != 0)
			continue;
		if (!may_share(parser, part, variable))
			is_ambiguous = variable->is_ambiguous = true;
		else if (shared < 0)
			shared = number;
	}
	if (shared >= 0)
		return shared;

	Variable *variable = palloc(sizeof(Variable));

	*variable = (Variable){.name = part->name, .is_ambiguous = is_ambiguous};
	pattern->variables = lappend(pattern->variables, variable);
	return list_length(pattern->variables) - 1;
}

static void
declare(const Parser *parser, Part *part)
{
	part->variable = variable_for(parser, part);

	Variable *variable = pattern_variable(parser->pattern, part->variable);

	if (part->has_brackets && part_repetition(part) == NULL)
		refuse(parser, part->place,
			   psprintf("variable \"%s\" has [], but holds only one row", variable->name),
			   "Give its type a quantifier, as in B+ b[].");
	variable->parts = lappend(variable->parts, part);
	variable->can_be_bound |= part_negation(part) == NULL;
	variable->holds_many |= part_repetition(part) != NULL;
	for (const Part *outer = part; outer; outer = outer->parent)
		variable->is_greedy |= outer->is_greedy;
}

Pattern *
pattern_parse(const char *written)
{
	Pattern *pattern = palloc(sizeof(Pattern));
	Parser parser = {.pattern = pattern};
	ListCell *cell;

	if (strlen(written) > MAX_PATTERN_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the pattern is longer than %d bytes", MAX_PATTERN_BYTES),
				errhint("Put long lists of values in the source query."));
	*pattern = (Pattern){.text = written, .strategy = NO_STRATEGY};
	parser.tokens =
		tokens_begin(written, (TextSpan){text_skip_mark(written), written + strlen(written)});
	if (!tokens_are(&parser.tokens, "seq ("))
		tokens_expect(&parser.tokens, "PATTERN",
					  "A pattern begins as PATTERN SEQ(Order o, Pay p) WHERE [order_id].");
	pattern->root = read_union(&parser, 0);
	number_parts(pattern, pattern->root, NULL);
	foreach(cell, pattern->parts)
	{
		Part *part = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (part->kind == PART_EVENT)
			declare(&parser, part);
		if (part->is_greedy && part_negation(part))
			refuse(&parser, part->place, "GREEDY has no meaning in a negation", NULL);
	}
	clauses_parse(pattern, &parser.tokens);
	return pattern;
}
