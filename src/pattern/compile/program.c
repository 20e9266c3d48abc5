#include "postgres.h"

#include "miscadmin.h"

#include "pattern/compile/program.h"

static uint64
next_bit(const Program *program, const Part *part, int *used)
{
	if (*used == MAX_GUARDS)
		pattern_refuse(program->pattern->text, part->place, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					   psprintf("the pattern has more than %d negations and UNTILs", MAX_GUARDS),
					   "One negation of ANY with a condition can stand for many. In a PERMUTE, "
					   "each counts once for every order.");
	return UINT64CONST(1) << (*used)++;
}

/* Collects the events of a part, and says whether it has a match just when one of those has. */
static bool
is_decided_by_one_row(const Program *program, Part *part, List **events)
{
	ListCell *child;

	check_stack_depth();
	if (part->least > 1 || part->until.start || program_tests(program, part)->leaving.texts ||
		(part->kind == PART_SEQUENCE && list_length(part->children) > 1))
		return false;
	if (part->kind == PART_EVENT)
		*events = lappend(*events, part);
	foreach(child, part->children)
		if (((Part *) lfirst(child))->is_negated ||
			!is_decided_by_one_row(program, lfirst(child), events))
			return false;
	return true;
}

static void
set_timing(const Program *program, Part *negation, Guard *guard)
{
	ListCell *event;

	guard->timing = program_tests(program, negation)->looks_ahead              ? DEFERRED
					: is_decided_by_one_row(program, negation, &guard->events) ? WATCHED
																			   : SEARCHED;
	guard->timing_at_start = guard->timing == WATCHED ? RECALLED : DEFERRED;
	foreach(event, guard->events)
		if (program_tests(program, lfirst(event))->first.of_run)
			guard->timing_at_start = DEFERRED;
}

static void
set_guards(Program *program)
{
	int used = 0;
	ListCell *cell;

	foreach(cell, program->pattern->parts)
	{
		Part *part = lfirst(cell);
		Guard *guard = &program->guards[part->number];

		guard->gap_slot = NO_SLOT;
		if (part->parent && !part->is_negated)
			guard->untils = program_guard(program, part->parent)->untils;
		if (part->until.start)
		{
			guard->until_bit = next_bit(program, part, &used);
			guard->untils = lcons(part, list_copy(guard->untils));
		}
		if (!part->is_negated)
			continue;
		guard->negation_bit = next_bit(program, part, &used);
		set_timing(program, part, guard);
		program->negations = lappend(program->negations, part);
	}
}

static void
note_edge(Program *program, int from, const Edge *edge, bool is_nested)
{
	ListCell *cell;

	if (from != START_STATE && edge->target != NO_STATE)
	{
		program->needs_every_row |= edge->strategy <= PARTITION_CONTIGUITY;
		program->searches_contiguously |= is_nested && edge->strategy <= PARTITION_CONTIGUITY;
		program->has_strict_edge |= edge->strategy == STRICT_CONTIGUITY;
	}
	foreach(cell, edge->negations)
	{
		const Part *negation = lfirst(cell);
		Guard *guard = &program->guards[negation->number];
		NegationTiming timing = negation_timing(program, negation, from);

		if (is_nested && (from == START_STATE || edge->target == NO_STATE))
			pattern_refuse(program->pattern->text, negation->place, ERRCODE_FEATURE_NOT_SUPPORTED,
						   psprintf("a negated sequence cannot %s with a negation",
									from == START_STATE ? "begin" : "end"),
						   NULL);
		program->has_leading_negation |= from == START_STATE;
		program->searches_back |= from == START_STATE && timing == DEFERRED;
		program->has_trailing_negation |= edge->target == NO_STATE;
		guard->is_in_history |= timing == SEARCHED || timing == DEFERRED;
		if (timing == RECALLED)
			program->recalled = list_append_unique_ptr(program->recalled, lfirst(cell));
		if (guard->is_in_history && program->mark_slot == NO_SLOT)
			program->mark_slot = slots_add_mark(program->slots);
		if (timing >= DEFERRED && guard->gap_slot == NO_SLOT)
		{
			guard->gap_slot = slots_add_mark(program->slots);
			slots_add_mark(program->slots);
		}
	}
}

static Automaton
build_automaton(Program *program, const Part *root, const bool *tests_on_leaving, int *edges)
{
	Automaton automaton =
		automaton_build(program->pattern, root, tests_on_leaving, edges, program->slots->meter);
	ListCell *cell;

	for (int state = 0; state < automaton.state_count; state++)
	{
		foreach(cell, automaton.states[state].edges)
			note_edge(program, state, lfirst(cell), root->is_negated);
		foreach(cell, automaton.states[state].endings)
			note_edge(program, state, lfirst(cell), root->is_negated);
	}
	return automaton;
}

static Bitmapset *
add_negation_uses(const Program *program, Bitmapset *uses, const Part *negation)
{
	const Guard *guard = program_guard(program, negation);

	if (guard->gap_slot != NO_SLOT)
		uses = bms_add_range(uses, guard->gap_slot, guard->gap_slot + 1);
	return bms_add_members(uses, guard->machine.live[START_STATE]);
}

static Bitmapset *
add_leaving_uses(const Program *program, Bitmapset *uses, const Edge *edge)
{
	ListCell *cell;

	foreach(cell, edge->leaves)
		uses = bms_add_members(uses, test_uses(&program_tests(program, lfirst(cell))->leaving));
	return uses;
}

/* Adds the slots that are live in a state, but for those that taking its row overwrites unread. */
static Bitmapset *
add_live_before(const Program *program, const Machine *machine, Bitmapset *uses, int state)
{
	for (int number = -1; (number = bms_next_member(machine->live[state], number)) >= 0;)
	{
		const Slot *slot = &program->slots->items[number];

		if (slot->kind != SLOT_LAST ||
			slot->variable != machine->automaton.states[state].part->variable)
			uses = bms_add_member(uses, number);
	}
	return uses;
}

Bitmapset *
program_slots_for(const Program *program, const Machine *machine, int from, const Edge *edge)
{
	Bitmapset *uses = NULL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, edge->negations)
		uses = add_negation_uses(program, uses, lfirst(cell));
	if (edge->target == NO_STATE)
		return slots_with_needs(program->slots, uses);

	const Part *part = machine->automaton.states[edge->target].part;
	const PartTests *tests = program_tests(program, part);

	uses = add_leaving_uses(program, uses, edge);
	if (!bms_is_member(part->variable, machine->bound[from]) || tests->bound_slot == NO_SLOT)
		uses = bms_add_members(uses, test_uses(&tests->first));
	uses = bms_add_members(uses, test_uses(&tests->later));
	if (tests->bound_slot != NO_SLOT)
		uses = bms_add_member(uses, tests->bound_slot);
	foreach(cell, program_guard(program, part)->untils)
		uses = bms_add_members(uses, test_uses(&program_tests(program, lfirst(cell))->until));
	return slots_with_needs(program->slots, add_live_before(program, machine, uses, edge->target));
}

static Bitmapset *
uses_of_endings(const Program *program, const Machine *machine, const Part *root, int state)
{
	const List *endings = machine->automaton.states[state].endings;
	Bitmapset *uses = NULL;
	ListCell *cell;

	foreach(cell, endings)
		uses = bms_join(add_leaving_uses(program, uses, lfirst(cell)),
						program_slots_for(program, machine, state, lfirst(cell)));
	foreach(cell, endings ? program->negations : NIL)
	{
		const Part *negation = lfirst(cell);

		if (program_guard(program, negation)->gap_slot != NO_SLOT &&
			part_negation(negation->parent) == part_negation(root))
			uses = add_negation_uses(program, uses, negation);
	}
	return slots_with_needs(program->slots, uses);
}

/*
 * Only the edges of loops lead to earlier states. A way that takes one has been through the loop,
 * and could have gone straight to that state, so one pass over the other edges is enough.
 */
static void
find_bound_variables(Machine *machine, Meter *meter)
{
	const Automaton *automaton = &machine->automaton;
	bool *is_reached = palloc0(automaton->state_count * sizeof(bool));
	ListCell *cell;

	machine->bound = palloc0(automaton->state_count * sizeof(Bitmapset *));
	for (int state = 0; state < automaton->state_count; state++)
	{
		CHECK_FOR_INTERRUPTS();
		meter_charge(meter);
		if (state != START_STATE)
			machine->bound[state] =
				bms_add_member(machine->bound[state], automaton->states[state].part->variable);
		foreach(cell, automaton->states[state].edges)
		{
			int target = ((Edge *) lfirst(cell))->target;

			if (target <= state)
				continue;
			machine->bound[target] =
				is_reached[target] ? bms_int_members(machine->bound[target], machine->bound[state])
								   : bms_copy(machine->bound[state]);
			is_reached[target] = true;
		}
	}
}

/* A backward liveness analysis, as a compiler does for registers. It needs few passes. */
static void
find_live_slots(const Program *program, Machine *machine, const Part *root)
{
	int count = machine->automaton.state_count;
	ListCell *cell;

	find_bound_variables(machine, program->slots->meter);
	machine->live = palloc(count * sizeof(Bitmapset *));
	for (int state = 0; state < count; state++)
		machine->live[state] = uses_of_endings(program, machine, root, state);
	for (bool has_changed = true; has_changed;)
	{
		has_changed = false;
		for (int state = count - 1; state >= 0; state--)
			foreach(cell, machine->automaton.states[state].edges)
			{
				Bitmapset *needed = program_slots_for(program, machine, state, lfirst(cell));

				has_changed |= !bms_is_subset(needed, machine->live[state]);
				machine->live[state] = bms_join(machine->live[state], needed);
			}
	}
}

static void
note_rows_needed(Program *program, const Part *part)
{
	int types = list_length(program->pattern->types);
	bool is_of_any_type = part->until.start || (part->kind == PART_EVENT && part->type == ANY_TYPE);
	bool is_in_history = false;

	program->needs_every_row |= is_of_any_type;
	for (const Part *outer = part; outer; outer = outer->parent)
		is_in_history |= program_guard(program, outer)->is_in_history;
	for (int type = ANY_TYPE; is_in_history && type < types; type++)
		program->goes_in_history[type] |=
			is_of_any_type || (part->kind == PART_EVENT && part->type == type);
}

static bool
remembers_rows_of(const Program *program, int variable)
{
	for (int number = 0; number < program->slots->count; number++)
		if (program->slots->items[number].variable == variable &&
			program->slots->items[number].kind != SLOT_BOUND)
			return true;
	return program->mark_slot != NO_SLOT;
}

static bool
has_few_futures(const Program *program)
{
	const Automaton *automaton = &program->machine.automaton;
	ListCell *cell;

	for (int number = 0; number < program->slots->count; number++)
		if (program->slots->items[number].kind == SLOT_LENGTH ||
			program->slots->items[number].kind == SLOT_AGGREGATE)
			return false;
	for (int state = START_STATE + 1; state < automaton->state_count; state++)
		foreach(cell, automaton->states[state].edges)
		{
			const Edge *edge = lfirst(cell);
			const Part *part = automaton->states[edge->target].part;

			CHECK_FOR_INTERRUPTS();
			if (edge->strategy == SKIP_TILL_ANY && part_repetition(part) &&
				part_is_within(automaton->states[state].part, part_repetition(part)) &&
				remembers_rows_of(program, part->variable))
				return false;
		}
	return true;
}

static int
find_veto_slot(const Program *program)
{
	ListCell *edge;

	if (list_length(program->recalled) != 1)
		return NO_SLOT;
	foreach(edge, program->machine.automaton.states[START_STATE].edges)
		if (!list_member_ptr(((Edge *) lfirst(edge))->negations, linitial(program->recalled)))
			return NO_SLOT;
	return program_guard(program, linitial(program->recalled))->gap_slot;
}

Program *
program_create(const Pattern *pattern, const Fragments *fragments, TupleDesc fields, Meter *meter)
{
	int parts = list_length(pattern->parts);
	Program *program = palloc(sizeof(Program));
	bool *tests_on_leaving = palloc(parts * sizeof(bool));
	int edges = 0;
	ListCell *cell;

	if (pattern->root->is_negated)
		pattern_refuse(pattern->text, pattern->root->place, ERRCODE_SYNTAX_ERROR,
					   "a match needs a component that is not negated", NULL);
	Assert(CurrentMemoryContext == meter->context);
	*program = (Program){.pattern = pattern,
						 .slots = slots_create(fields, meter),
						 .guards = palloc0(parts * sizeof(Guard)),
						 .mark_slot = NO_SLOT,
						 .goes_in_history = (bool *) palloc0(list_length(pattern->types) + 1) + 1};
	program->conditions = conditions_place(pattern, fragments, program->slots);
	for (int part = 0; part < parts; part++)
		tests_on_leaving[part] = program->conditions.of_part[part].leaving.texts != NIL;
	set_guards(program);
	program->machine.automaton = build_automaton(program, pattern->root, tests_on_leaving, &edges);
	foreach(cell, program->negations)
		program->guards[((Part *) lfirst(cell))->number].machine.automaton =
			build_automaton(program, lfirst(cell), tests_on_leaving, &edges);

	/* A machine needs the live slots of the negations within it, so inner ones come first. */
	for (int i = list_length(program->negations) - 1; i >= 0; i--)
	{
		const Part *negation = list_nth(program->negations, i);

		find_live_slots(program, &program->guards[negation->number].machine, negation);
	}
	find_live_slots(program, &program->machine, pattern->root);
	foreach(cell, pattern->parts)
		note_rows_needed(program, lfirst(cell));
	program->has_few_futures = has_few_futures(program);
	program->veto_slot = find_veto_slot(program);
	slots_finish(program->slots);
	return program;
}
