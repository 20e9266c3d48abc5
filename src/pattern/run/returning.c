#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/returning.h"

struct Returning
{
	Slots *slots;
	const Compiled *returns;
	const RowFormat *format;
	Datum *room;    /* for the fields of one row */
	Values runs[2]; /* the slots before and after a row is bound */
	Values *bound;  /* the one of those into which the last result may point */
	Values returned;
};

Returning *
returning_create(const Search *search, const RowFormat *format, Budget *budget)
{
	Slots *slots = search->return_slots;
	int count = list_length(search->returns->expressions);
	Returning *returning = budget_alloc(budget, sizeof(Returning));

	*returning = (Returning){
		.slots = slots,
		.returns = search->returns,
		.format = format,
		.room = budget_array(budget, Datum, format->layout.count),
		.runs = {slots_at(slots, budget_alloc(budget, slots_bytes(slots))),
				 slots_at(slots, budget_alloc(budget, slots_bytes(slots)))},
		.returned = {budget_array(budget, Datum, count), budget_array(budget, bool, count)}};
	return returning;
}

/* Says whether RETURN needs only a variable's first and last rows, and their number. */
static bool
needs_only_ends(const Slots *slots, int variable)
{
	for (const Slot *slot = slots->items; slot < slots->items + slots->count; slot++)
		if (slot->variable == variable && slot->kind != SLOT_BOUND && slot->kind != SLOT_LENGTH &&
			slot->kind != SLOT_FIRST && slot->kind != SLOT_LAST)
			return false;
	return true;
}

/* Returns the next row to bind after this one, and counts any that it passes over. */
static const Chain *
next_to_bind(const Slots *slots, const Chain *chain, Values bound)
{
	uint64 stretch = chain_stretch_length(chain);

	if (stretch <= 2 || chain->length >= PG_INT32_MAX || !needs_only_ends(slots, chain->variable))
		return chain->next;
	for (int number = 0; number < slots->count; number++)
		if (slots->items[number].variable == chain->variable &&
			slots->items[number].kind == SLOT_LENGTH)
			bound.datums[number] += stretch - 2;
	return chain->stretch_end;
}

Values
returning_values(Returning *returning, const Chain *match)
{
	Slots *slots = returning->slots;
	const Compiled *returns = returning->returns;
	Values returned = returning->returned;
	int current = 0;
	ListCell *cell;

	if (returning->bound)
		slots_release(slots, *returning->bound);
	slots_copy(slots, slots->initial, NULL, returning->runs[current]);
	for (const Chain *chain = match; chain; current = !current)
	{
		CHECK_FOR_INTERRUPTS();
		slots_bind(slots, returning->runs[current], chain->variable,
				   row_values(returning->format, &chain->row->keyed, returning->room), NULL,
				   returning->runs[!current]);
		slots_release(slots, returning->runs[current]);
		chain = next_to_bind(slots, chain, returning->runs[!current]);
	}
	slots_prepare(slots, returns, (Values){0}, returning->runs[current]);

	MemoryContext caller = MemoryContextSwitchTo(slots->context->ecxt_per_tuple_memory);

	foreach(cell, returns->expressions)
		returned.datums[foreach_current_index(cell)] = ExecEvalExpr(
			lfirst(cell), slots->context, &returned.nulls[foreach_current_index(cell)]);
	MemoryContextSwitchTo(caller);
	returning->bound = &returning->runs[current];
	return returned;
}
