#include "postgres.h"

#include "miscadmin.h"

#include "base/containers/name_set.h"
#include "base/text/label.h"
#include "base/text/quoted.h"
#include "pattern/compile/explain.h"
#include "pattern/syntax/tokens.h"

/* Quotes a type as a pattern would. Unlike SQL's quote_literal(), it escapes no backslash. */
static char *
quoted(const char *type)
{
	StringInfoData out;

	initStringInfo(&out);
	quoted_append(&out, type, '\'');
	return out.data;
}

static char *
component_text(const Pattern *pattern, const Part *part)
{
	if (part->kind != PART_EVENT)
		return psprintf("%s from %s", part->kind == PART_UNION ? "union" : "sequence",
						component_text(pattern, linitial(part->children)));
	return psprintf("%s %s",
					part->type == ANY_TYPE ? "ANY" : quoted(list_nth(pattern->types, part->type)),
					pattern_variable(pattern, part->variable)->name);
}

static char *
state_text(const Program *program, const Automaton *automaton, int state)
{
	if (state == START_STATE || state == NO_STATE)
		return state == START_STATE ? "start" : "match";
	return psprintf(
		"%d %s", state,
		pattern_variable(program->pattern, automaton->states[state].part->variable)->name);
}

static List *
add_tests(List *lines, const char *occasion, const Test *test)
{
	ListCell *cell;

	foreach(cell, test->texts)
		lines = lappend(lines, psprintf("%s %s", occasion, (char *) lfirst(cell)));
	return lines;
}

/* The first line says what the edge takes, and the others what must hold. */
static List *
edge_lines(const Program *program, const Automaton *automaton, int from, const Edge *edge)
{
	const Part *source = automaton->states[from].part;
	const Part *part = edge->target == NO_STATE ? NULL : automaton->states[edge->target].part;
	List *lines = list_make1("end");
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	meter_charge(program->slots->meter);
	if (part)
		linitial(lines) = source ? psprintf("%s, %s", component_text(program->pattern, part),
											strategy_name(edge->strategy))
								 : component_text(program->pattern, part);
	foreach(cell, edge->leaves)
		lines = add_tests(lines, "if", &program_tests(program, lfirst(cell))->leaving);
	if (part)
	{
		const PartTests *tests = program_tests(program, part);
		const Part *repetition = part_repetition(part);
		bool is_later = source && source->variable == part->variable;
		bool may_be_either =
			!is_later && source && repetition && part_is_within(source, repetition);

		if (!is_later)
			lines = add_tests(lines, may_be_either ? "on its first row, if" : "if", &tests->first);
		if (is_later || may_be_either)
			lines = add_tests(lines, may_be_either ? "on later rows, if" : "if", &tests->later);
		foreach(cell, program_guard(program, part)->untils)
			lines = add_tests(lines, "until", &program_tests(program, lfirst(cell))->until);
	}
	foreach(cell, edge->negations)
		lines = lappend(lines, psprintf("with no %s in the gap",
										component_text(program->pattern, lfirst(cell))));
	return lines;
}

static List *
ways_on(const State *state)
{
	return list_concat_copy(state->edges, state->endings);
}

static void
append_automaton_text(StringInfo out, const Program *program, const Automaton *automaton)
{
	ListCell *edge;
	ListCell *line;

	for (int state = 0; state < automaton->state_count; state++)
	{
		appendStringInfo(out, "%s\n", state_text(program, automaton, state));
		foreach(edge, ways_on(&automaton->states[state]))
		{
			appendStringInfo(
				out, "  -> %s:", state_text(program, automaton, ((Edge *) lfirst(edge))->target));
			foreach(line, edge_lines(program, automaton, state, lfirst(edge)))
				appendStringInfo(out, "%s%s\n", foreach_current_index(line) == 0 ? " " : "       ",
								 (char *) lfirst(line));
		}
	}
}

static List *
heading_lines(const Program *program)
{
	const Pattern *pattern = program->pattern;
	List *lines = NIL;
	ListCell *key;

	foreach(key, pattern->keys)
		lines = lappend(
			lines, psprintf("key %s", tokens_plain_text(pattern->text, *(TextSpan *) lfirst(key))));
	if (pattern->within.start)
		lines = lappend(lines,
						psprintf("within %s", tokens_plain_text(pattern->text, pattern->within)));
	if (pattern->is_greedy)
		lines = lappend(lines, "only the longest match for each start");
	if (pattern->after_match == SKIP_TO_NEXT || pattern->after_match == SKIP_PAST_LAST)
		lines = lappend(lines, pattern->after_match == SKIP_TO_NEXT
								   ? "after match skip to next"
								   : "after match skip past last event");
	else if (pattern->after_match != SKIP_NOTHING)
		lines = lappend(lines, psprintf("after match skip to %s %s",
										pattern->after_match == SKIP_TO_FIRST ? "first" : "last",
										pattern_variable(pattern, pattern->skip_variable)->name));
	if (pattern->is_leftmost)
		lines = lappend(lines, "the leftmost match first");
	return add_tests(lines, "only if", &program->conditions.constant);
}

char *
explain_as_text(const Program *program)
{
	StringInfoData out;
	ListCell *cell;

	initStringInfo(&out);
	foreach(cell, heading_lines(program))
		appendStringInfo(&out, "%s\n", (char *) lfirst(cell));
	append_automaton_text(&out, program, &program->machine.automaton);
	foreach(cell, program->negations)
	{
		appendStringInfo(&out, "\nnegated: %s\n", component_text(program->pattern, lfirst(cell)));
		append_automaton_text(&out, program,
							  &program_guard(program, lfirst(cell))->machine.automaton);
	}
	out.data[--out.len] = '\0';
	return out.data;
}

static void
append_label(StringInfo out, const List *lines)
{
	ListCell *line;

	appendStringInfoString(out, "label=\"");
	foreach(line, lines)
	{
		appendStringInfoString(out, foreach_current_index(line) == 0 ? "" : "\\n");
		label_append_dot(out, value_of_string(lfirst(line)));
	}
	appendStringInfoChar(out, '"');
}

/* Nodes are numbered from the match, at 0. */
static void
append_automaton_dot(StringInfo out, const Program *program, const Automaton *automaton, int part)
{
	ListCell *edge;

	for (int state = NO_STATE; state < automaton->state_count; state++)
	{
		appendStringInfo(out, "\ts%d_%d [", part, state + 1);
		append_label(out, list_make1(state_text(program, automaton, state)));
		appendStringInfoString(out, state == NO_STATE ? " peripheries=2];\n" : "];\n");
		foreach(edge, state == NO_STATE ? NIL : ways_on(&automaton->states[state]))
		{
			appendStringInfo(out, "\ts%d_%d -> s%d_%d [", part, state + 1, part,
							 ((Edge *) lfirst(edge))->target + 1);
			append_label(out, edge_lines(program, automaton, state, lfirst(edge)));
			appendStringInfoString(out, "];\n");
		}
	}
}

char *
explain_as_dot(const Program *program)
{
	StringInfoData out;
	ListCell *cell;

	initStringInfo(&out);
	appendStringInfoString(&out, "digraph pattern {\n\tgraph [rankdir=LR fontname=Helvetica ");
	append_label(&out, heading_lines(program));
	appendStringInfoString(&out,
						   "];\n\tnode [fontname=Helvetica style=filled fillcolor=\"#dbe6f3\"];\n"
						   "\tedge [fontname=Helvetica fontsize=10];\n");
	append_automaton_dot(&out, program, &program->machine.automaton, 0);
	foreach(cell, program->negations)
	{
		const Part *negation = lfirst(cell);

		appendStringInfo(&out, "\tsubgraph cluster_%d {\n\t", negation->number);
		append_label(
			&out, list_make1(psprintf("negated: %s", component_text(program->pattern, negation))));
		appendStringInfoString(&out, ";\n");
		append_automaton_dot(&out, program, &program_guard(program, negation)->machine.automaton,
							 negation->number);
		appendStringInfoString(&out, "\t}\n");
	}
	appendStringInfoString(&out, "}\n");
	return out.data;
}
