#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"

#include "base/datum/json_scalar.h"
#include "pattern/compile/fragment.h"
#include "pattern/compile/slots.h"
#include "pattern/syntax/tokens.h"

#define SUBSCRIPT_HINT "The subscripts are [1], [i], [i-n], [..i-1], [..i], [b.LEN] and []."
#define PREV_HINT                                                                                  \
	"Write PREV(b.x) or PREV(b.x, 2), with a variable's column alone. Casts and operators go "     \
	"outside it."
#define MAX_PREV_DISTANCE 1000000
#define MAX_PREV_FIELDS 1000

/* A bare name is tried as SQL folds it, and then as other attributes are. */
static char *
column_name(const Tokens *tokens, const Source *source)
{
	char *name = tokens_text(tokens);

	if (tokens->kind != TOKEN_WORD)
		return name;

	char *folded = downcase_identifier(name, (int) strlen(name), false, true);

	return attribute_find_exact(source, folded, "pattern") ? folded : name;
}

/* In a.ids.0, SQL's lexer sees a number that begins with a point. */
static bool
at_index(const Tokens *tokens)
{
	return tokens->kind == TOKEN_NUMBER && tokens->start == tokens->previous_end &&
		   *tokens->start == '.' &&
		   tokens->start + 1 + strspn(tokens->start + 1, "0123456789") == tokens->end;
}

static Attribute *
read_attribute(Tokens *tokens, const Source *source)
{
	Tokens start = *tokens;
	ErrorContextCallback context = {error_context_stack, tokens_point_at, &start};
	DottedName name = {.has_quotes = true};

	do
	{
		if (!tokens_at_name(tokens))
			tokens_refuse(tokens, "the name of a column", NULL);
		name.parts =
			lappend(name.parts, name.parts ? tokens_text(tokens) : column_name(tokens, source));
		for (tokens_advance(tokens); at_index(tokens); tokens_advance(tokens))
			name.parts =
				lappend(name.parts, pnstrdup(tokens->start + 1, tokens->end - tokens->start - 1));
	} while (tokens_skip(tokens, "."));
	name.text = pnstrdup(start.start, tokens->previous_end - start.start);
	error_context_stack = &context;

	Attribute *attribute = attribute_find_dotted(source, &name, "pattern");

	error_context_stack = context.previous;
	return attribute;
}

Attribute *
fragment_attribute(const Pattern *pattern, TextSpan span, const Source *source)
{
	Tokens tokens = tokens_begin(pattern->text, span);
	Attribute *attribute = read_attribute(&tokens, source);

	if (tokens.kind != TOKEN_END)
		tokens_refuse(&tokens, "\"]\"",
					  "A key is a column or a JSON path. Compute any other in a source query.");
	return attribute;
}

static int
variable_at(const Pattern *pattern, const Tokens *tokens)
{
	if (!tokens_at_name(tokens) || tokens->follows_dot)
		return -1;
	return pattern_find_variable(pattern, tokens_text(tokens), tokens->kind == TOKEN_QUOTED_NAME);
}

static int
read_distance(Tokens *tokens, int most, const char *form, const char *hint)
{
	long distance = tokens_whole_number(tokens, hint);

	if (distance > most)
		pattern_refuse(tokens->pattern, tokens->start, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					   psprintf("%s looks back more than %d rows", form, most),
					   "Compute the value with lag() in a source query.");
	tokens_advance(tokens);
	return (int) distance;
}

static Subscript
read_subscript(const Pattern *pattern, Tokens *tokens, int variable, int *distance)
{
	static const char *const forms[] = {
		[SUBSCRIPT_FIRST] = "1 ]",      [SUBSCRIPT_CURRENT] = "i ]",
		[SUBSCRIPT_SO_FAR] = ". . i ]", [SUBSCRIPT_EARLIER] = ". . i - 1 ]",
		[SUBSCRIPT_LAST] = "len ]",     [SUBSCRIPT_ALL] = "]"};

	if (!tokens_skip(tokens, "["))
		return SUBSCRIPT_NONE;

	Tokens after_name = *tokens;

	tokens_advance(&after_name);
	if (variable_at(pattern, tokens) == variable && tokens_skip(&after_name, ". len ]"))
	{
		*tokens = after_name;
		return SUBSCRIPT_LAST;
	}
	if (tokens_skip(tokens, "i -"))
	{
		*distance = read_distance(tokens, MAX_SLOTS, "a subscript", SUBSCRIPT_HINT);
		tokens_expect(tokens, "]", SUBSCRIPT_HINT);
		return *distance == 0 ? SUBSCRIPT_CURRENT : SUBSCRIPT_PREVIOUS;
	}
	for (Subscript subscript = SUBSCRIPT_FIRST; subscript < lengthof(forms); subscript++)
		if (forms[subscript] && tokens_skip(tokens, forms[subscript]))
			return subscript;
	tokens_refuse(tokens, "a subscript", SUBSCRIPT_HINT);
	return SUBSCRIPT_NONE;
}

/* A schema may have a variable's name, as in s.f(x). */
static bool
at_reference(Tokens tokens)
{
	tokens_advance(&tokens);
	if (!tokens_skip(&tokens, "."))
		return tokens_are(&tokens, "[");
	tokens_advance(&tokens);
	return !tokens_are(&tokens, "(");
}

static Reference
read_reference(const Pattern *pattern, Tokens *tokens, int variable, Fields *fields)
{
	Reference reference = {.place = tokens->start, .variable = variable, .field = NO_FIELD};
	const Variable *declared = pattern_variable(pattern, variable);

	pattern_check_reference(pattern, variable, tokens->start);
	tokens_advance(tokens);
	reference.subscript = read_subscript(pattern, tokens, variable, &reference.distance);
	tokens_expect(tokens, ".", "A variable is followed by a column, as in b[i].price.");

	/* A column named len is written in quotes, unless the variable holds one row. */
	if (reference.subscript == SUBSCRIPT_NONE && tokens_are(tokens, "len") &&
		!tokens_are(tokens, "len .") &&
		(declared->holds_many || !attribute_find_exact(fields->source, "len", "pattern")))
	{
		reference.subscript = SUBSCRIPT_LENGTH;
		tokens_advance(tokens);
		return reference;
	}
	if (!declared->holds_many && reference.subscript > SUBSCRIPT_FIRST)
		pattern_refuse(pattern->text, reference.place, ERRCODE_SYNTAX_ERROR,
					   psprintf("variable \"%s\" holds only one row", declared->name),
					   "Leave out the subscript, or give its type a quantifier.");
	reference.field = fields_add(fields, read_attribute(tokens, fields->source));
	return reference;
}

/* A function of the user's that is named prev is called with its schema, or in quotes. */
static bool
at_prev(const Tokens *tokens)
{
	return !tokens->follows_dot && tokens_are(tokens, "prev (");
}

static Reference
read_prev(const Pattern *pattern, Tokens *tokens, Fields *fields)
{
	const char *place = tokens->start;

	(void) tokens_skip(tokens, "prev (");

	int variable = at_reference(*tokens) ? variable_at(pattern, tokens) : -1;

	if (variable < 0)
		tokens_refuse(tokens, "a variable's column", PREV_HINT);

	Reference reference = read_reference(pattern, tokens, variable, fields);
	int distance =
		tokens_skip(tokens, ",") ? read_distance(tokens, MAX_PREV_DISTANCE, "PREV", PREV_HINT) : 1;

	if (reference.field == NO_FIELD)
		pattern_refuse(pattern->text, reference.place, ERRCODE_SYNTAX_ERROR,
					   "PREV needs a column, and LEN is none", PREV_HINT);
	tokens_expect(tokens, ")", PREV_HINT);
	reference.place = place;
	if (distance > 0)
		reference.field = fields_add_prev(fields, reference.field, distance);
	if (list_length(fields->prevs) > MAX_PREV_FIELDS)
		pattern_refuse(
			pattern->text, place, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			psprintf("the pattern has more than %d different PREVs", MAX_PREV_FIELDS),
			"Compute what they have in common with a window function in a source query.");
	return reference;
}

/* It is a remainder if an operand follows. A sign begins one in 7 % -2, but not in 110% - 2. */
static bool
at_percentage(Tokens tokens)
{
	static const char *const keywords[] = {"and", "or", "when", "then", "else", "end", "as"};

	if (tokens.kind != TOKEN_NUMBER)
		return false;

	const char *operators = *tokens.end == '%' ? "*/),<>=+-" : "*/),<>=";

	tokens_advance(&tokens);
	if (!tokens_skip(&tokens, "%"))
		return false;
	for (Size i = 0; i < lengthof(keywords); i++)
		if (tokens_at_keyword(&tokens, keywords[i]))
			return true;
	return tokens.kind == TOKEN_END ||
		   (tokens.kind == TOKEN_MARK && strchr(operators, *tokens.start));
}

static Reference
read_percentage(Tokens *tokens)
{
	Reference reference = {.place = tokens->start};
	Datum number = numeric_of_text(tokens_text(tokens));
	Datum hundredth = numeric_of_text("0.01");

	reference.percentage =
		(Node *) makeConst(NUMERICOID, -1, InvalidOid, -1,
						   DirectFunctionCall2(numeric_mul, number, hundredth), false, false);
	tokens_advance(tokens);
	tokens_advance(tokens);
	return reference;
}

Fragment *
fragment_scan(const Pattern *pattern, TextSpan span, Fields *fields, Meter *meter)
{
	Fragment *fragment = palloc(sizeof(Fragment));

	*fragment = (Fragment){pattern, span, pnstrdup(span.start, span.end - span.start), NIL};
	meter_charge(meter);
	for (Tokens tokens = tokens_begin(pattern->text, span); tokens.kind != TOKEN_END;)
	{
		int variable = at_reference(tokens) ? variable_at(pattern, &tokens) : -1;

		if (variable < 0 && !at_prev(&tokens) && !at_percentage(tokens))
		{
			tokens_advance(&tokens);
			continue;
		}

		Reference *reference = palloc(sizeof(Reference));

		*reference = variable >= 0      ? read_reference(pattern, &tokens, variable, fields)
					 : at_prev(&tokens) ? read_prev(pattern, &tokens, fields)
										: read_percentage(&tokens);
		fragment->references = lappend(fragment->references, reference);

		char *written = fragment->sql + (reference->place - span.start);

		memset(written, ' ', tokens.previous_end - reference->place);
		*written = 'v';
		meter_charge(meter);
	}
	return fragment;
}
