#include "postgres.h"

#include "miscadmin.h"

#include "pattern/compile/conditions.h"
#include "pattern/syntax/tokens.h"

/* When a condition is tested. If its owner's subscripts ask for several, the last of these wins. */
typedef enum Occasion
{
	ON_FIRST_ROW,
	ON_EVERY_ROW,
	ON_LATER_ROWS,
	ON_LEAVING
} Occasion;

/* A test before it is compiled. */
typedef struct Draft
{
	List *of_row;
	List *of_run;
	List *texts;
} Draft;

typedef struct PartDrafts
{
	Draft first;
	Draft later;
	Draft leaving;
	bool tells_first_from_later;
} PartDrafts;

typedef struct Placer
{
	const Pattern *pattern;
	Slots *slots;
	PartTests *tests;
	PartDrafts *drafts;

	/* The condition at hand. */
	const Fragment *fragment;
	Node *expression;
	Bitmapset *variables;
} Placer;

Fragments
fragments_scan(const Pattern *pattern, Fields *fields, Meter *meter)
{
	Fragments fragments = {.untils = palloc0(list_length(pattern->parts) * sizeof(Fragment *))};
	ListCell *cell;

	foreach(cell, pattern->parts)
	{
		const Part *part = lfirst(cell);

		if (part->until.start)
			fragments.untils[part->number] = fragment_scan(pattern, part->until, fields, meter);
	}
	foreach(cell, pattern->conditions)
		fragments.conditions =
			lappend(fragments.conditions,
					fragment_scan(pattern, *(TextSpan *) lfirst(cell), fields, meter));
	if (pattern->returns.start)
		fragments.returns = fragment_scan(pattern, pattern->returns, fields, meter);
	return fragments;
}

static void
refuse(const Placer *placer, const char *problem, const char *hint)
{
	pattern_refuse(placer->pattern->text,
				   tokens_begin(placer->pattern->text, placer->fragment->span).start,
				   ERRCODE_INVALID_COLUMN_REFERENCE, problem, hint);
}

static void
take_up(Placer *placer, const Fragment *fragment)
{
	ListCell *cell;

	placer->fragment = fragment;
	placer->expression = fragment_condition(fragment, placer->slots->fields);
	placer->variables = NULL;
	foreach(cell, fragment->references)
		if (((Reference *) lfirst(cell))->percentage == NULL)
			placer->variables =
				bms_add_member(placer->variables, ((Reference *) lfirst(cell))->variable);
}

static void
add_to(const Placer *placer, Draft *draft, Viewpoint viewpoint)
{
	Lowered *lowered = palloc(sizeof(Lowered));
	List **half;

	*lowered = compile_lower(placer->slots, placer->fragment, placer->expression, viewpoint);
	half = lowered->uses ? &draft->of_run : &draft->of_row;
	*half = lappend(*half, lowered);
	draft->texts =
		lappend(draft->texts, tokens_plain_text(placer->pattern->text, placer->fragment->span));
}

static Test
finish(const Draft *draft)
{
	return (Test){.of_row = compile_test(draft->of_row),
				  .of_run = compile_test(draft->of_run),
				  .texts = draft->texts};
}

/* A part sees the variables of its own negation and of those around it, in its own branch. */
static bool
can_see(const Part *part, const Part *other)
{
	return part_order(part, other) != 0 && part_is_within(part, part_negation(other));
}

/*
 * Says whether `other` is in another branch of a UNION that has the part's variable too, as in
 * PERMUTE. That branch tests the condition for itself, so this one cannot leave the test to it.
 */
static bool
is_in_rival_branch(const Placer *placer, const Part *part, const Part *other)
{
	const Part *around = part_around_both(part, other);
	ListCell *cell;

	if (around->kind != PART_UNION)
		return false;
	while (other->parent != around)
		other = other->parent;

	/* A branch's parts are numbered without a gap. */
	for_each_from(cell, placer->pattern->parts, other->number)
	{
		const Part *inner = lfirst(cell);

		if (!part_is_within(inner, other))
			break;
		if (inner->kind == PART_EVENT && inner->variable == part->variable)
			return true;
	}
	return false;
}

static bool
can_own(const Placer *placer, const Part *part)
{
	for (int variable = -1; (variable = bms_next_member(placer->variables, variable)) >= 0;)
	{
		bool is_seen = variable == part->variable;
		ListCell *cell;

		foreach(cell, variable == part->variable
						  ? NIL
						  : pattern_variable(placer->pattern, variable)->parts)
		{
			const Part *other = lfirst(cell);

			if (!can_see(part, other))
				continue;
			if (part_negation(other) != part_negation(part) || part_order(part, other) > 0)
				is_seen = true;
			else if (!is_in_rival_branch(placer, part, other))
				return false;
		}
		if (!is_seen)
			return false;
	}
	return true;
}

/* A negation that names a later variable can be tested only when the match is complete. */
static void
note_looking_ahead(const Placer *placer, const Part *part)
{
	ListCell *cell;

	for (int variable = -1; (variable = bms_next_member(placer->variables, variable)) >= 0;)
		foreach(cell, pattern_variable(placer->pattern, variable)->parts)
		{
			const Part *other = lfirst(cell);
			const Part *negation = part_negation(part);

			if (part_negation(other) == negation || !can_see(part, other) ||
				part_order(part, other) > 0)
				continue;
			while (part_negation(negation->parent) != part_negation(other))
				negation = part_negation(negation->parent);
			if (part_repetition(negation->parent))
				refuse(placer, "a negation in a loop cannot name a variable that comes after it",
					   NULL);
			placer->tests[negation->number].looks_ahead = true;
		}
}

static Occasion
occasion_for(const Placer *placer, const Part *owner)
{
	static const Occasion occasions[] = {
		[SUBSCRIPT_NONE] = ON_EVERY_ROW,     [SUBSCRIPT_FIRST] = ON_FIRST_ROW,
		[SUBSCRIPT_CURRENT] = ON_LATER_ROWS, [SUBSCRIPT_PREVIOUS] = ON_LATER_ROWS,
		[SUBSCRIPT_EARLIER] = ON_LATER_ROWS, [SUBSCRIPT_LAST] = ON_LEAVING,
		[SUBSCRIPT_ALL] = ON_LEAVING,        [SUBSCRIPT_LENGTH] = ON_LEAVING,
		[SUBSCRIPT_SO_FAR] = ON_EVERY_ROW};
	Occasion occasion = ON_FIRST_ROW;
	ListCell *cell;

	foreach(cell, placer->fragment->references)
	{
		const Reference *reference = lfirst(cell);

		if (reference->percentage == NULL && reference->variable == owner->variable)
			occasion = Max(occasion, occasions[reference->subscript]);
	}
	return occasion;
}

static void
give_to(const Placer *placer, const Part *owner)
{
	Occasion occasion = occasion_for(placer, owner);
	const Part *repetition = part_repetition(owner);
	PartDrafts *drafts = &placer->drafts[owner->number];
	Viewpoint viewpoint = {.candidates = bms_make_singleton(owner->variable)};

	note_looking_ahead(placer, owner);
	if (occasion == ON_LEAVING)
	{
		add_to(placer, &placer->drafts[(repetition ? repetition : owner)->number].leaving,
			   (Viewpoint){0});
		return;
	}
	if (occasion != ON_FIRST_ROW && repetition)
		add_to(placer, &drafts->later, viewpoint);
	viewpoint.is_first_row = true;
	if (occasion != ON_LATER_ROWS)
		add_to(placer, &drafts->first, viewpoint);
	drafts->tells_first_from_later |= repetition != NULL;
}

static void
place(const Placer *placer)
{
	bool has_owner = false;
	ListCell *cell;

	for (int variable = -1; (variable = bms_next_member(placer->variables, variable)) >= 0;)
		foreach(cell, pattern_variable(placer->pattern, variable)->parts)
		{
			CHECK_FOR_INTERRUPTS();
			if (!can_own(placer, lfirst(cell)))
				continue;
			give_to(placer, lfirst(cell));
			has_owner = true;
		}
	if (!has_owner)
		refuse(placer, "a condition names variables that are never bound together",
			   "They are in different branches of a UNION, or in different negations.");
}

static Test
compile_until(const Placer *placer, const Part *loop)
{
	Viewpoint viewpoint = {0};
	Draft draft = {0};
	ListCell *cell;

	for (int variable = -1; (variable = bms_next_member(placer->variables, variable)) >= 0;)
	{
		bool is_known = false;

		foreach(cell, pattern_variable(placer->pattern, variable)->parts)
		{
			const Part *other = lfirst(cell);

			if (part_is_within(other, loop))
				viewpoint.candidates = bms_add_member(viewpoint.candidates, variable);
			is_known |= part_is_within(other, loop) ||
						(can_see(loop, other) && part_order(loop, other) > 0);
		}
		if (!is_known)
			refuse(placer,
				   psprintf("UNTIL names \"%s\", which is not bound before or in its loop",
							pattern_variable(placer->pattern, variable)->name),
				   "The loop's own variable stands for the row that is tested, whatever its type.");
	}
	add_to(placer, &draft, viewpoint);
	return finish(&draft);
}

Conditions
conditions_place(const Pattern *pattern, const Fragments *fragments, Slots *slots)
{
	int count = list_length(pattern->parts);
	Placer placer = {.pattern = pattern,
					 .slots = slots,
					 .tests = palloc0(count * sizeof(PartTests)),
					 .drafts = palloc0(count * sizeof(PartDrafts))};
	Draft constant = {0};
	ListCell *cell;

	foreach(cell, fragments->conditions)
	{
		take_up(&placer, lfirst(cell));
		if (placer.variables)
			place(&placer);
		else
			add_to(&placer, &constant, (Viewpoint){0});
	}
	foreach(cell, pattern->parts)
	{
		const Part *part = lfirst(cell);
		PartTests *tests = &placer.tests[part->number];
		const PartDrafts *drafts = &placer.drafts[part->number];

		tests->first = finish(&drafts->first);
		tests->later = finish(&drafts->later);
		tests->leaving = finish(&drafts->leaving);
		CHECK_FOR_INTERRUPTS();
		meter_charge(slots->meter);
		tests->bound_slot =
			drafts->tells_first_from_later
				? slots_add(slots, (Slot){.kind = SLOT_BOUND, .variable = part->variable})
				: NO_SLOT;
		if (fragments->untils[part->number])
		{
			take_up(&placer, fragments->untils[part->number]);
			tests->until = compile_until(&placer, part);
		}
	}
	return (Conditions){placer.tests, finish(&constant)};
}
