#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "pattern/compile/box.h"
#include "pattern/compile/slots.h"

Slots *
slots_create(TupleDesc fields, Meter *meter)
{
	Slots *slots = palloc(sizeof(Slots));

	*slots = (Slots){
		.budget = meter->budget, .meter = meter, .fields = fields, .is_parallel_safe = true};
	return slots;
}

static int
append_slot(Slots *slots, Slot slot)
{
	Assert(slots->context == NULL);
	if (slots->count == MAX_SLOTS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the pattern refers to more than %d values of earlier rows", MAX_SLOTS));
	budget_reserve(slots->budget, slots->items, slots->capacity, slots->count + 1);
	slots->items[slots->count] = slot;
	return slots->count++;
}

int
slots_add(Slots *slots, Slot slot)
{
	/* A slot comes after the one that it follows. */
	for (int number = slot.other; number < slots->count; number++)
	{
		const Slot *other = &slots->items[number];

		if (other->kind == slot.kind && other->variable == slot.variable &&
			other->field == slot.field && other->other == slot.other &&
			equal(other->call, slot.call))
			return number;
	}
	if (slot.kind == SLOT_AGGREGATE)
	{
		slot.aggregate = aggregate_create(slot.call, slots->budget);
		slot.holding = aggregate_holding(slot.aggregate);
	}
	else if (slot.kind == SLOT_BEFORE)
	{
		slot.aggregate = slots->items[slot.other].aggregate;
		slot.holding = slots->items[slot.other].holding;
	}
	else if (slot.kind == SLOT_FIRST || slot.kind == SLOT_LAST)
	{
		Form_pg_attribute field = TupleDescAttr(slots->fields, slot.field);

		slot.holding = field->attbyval ? HELD_BY_VALUE : HELD_IN_BOX;
		slot.length = field->attlen;
	}
	if (slot.kind == SLOT_FIRST || slot.kind == SLOT_BEFORE || slot.kind == SLOT_WITH_ROW)
		slot.needs = bms_make_singleton(slot.other);
	return append_slot(slots, slot);
}

int
slots_add_mark(Slots *slots)
{
	return append_slot(slots, (Slot){.kind = SLOT_MARK, .variable = -1});
}

/* A slot needs only slots that were added before it, so one pass from the last finds them all. */
Bitmapset *
slots_with_needs(const Slots *slots, Bitmapset *wanted)
{
	for (int number = -1; (number = bms_prev_member(wanted, number)) >= 0;)
		wanted = bms_add_members(wanted, slots->items[number].needs);
	return wanted;
}

/* The tuple owns no values. Before each expression it is pointed at those of a row or a run. */
static TupleTableSlot *
make_tuple(TupleDesc descriptor)
{
	TupleTableSlot *tuple = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);

	return ExecStoreVirtualTuple(tuple);
}

static TupleDesc
describe_slots(const Slots *slots)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(slots->count);

	for (int number = 0; number < slots->count; number++)
	{
		const Slot *origin = &slots->items[number];
		Oid type = INT4OID;

		while (origin->kind == SLOT_BEFORE || origin->kind == SLOT_WITH_ROW)
			origin = &slots->items[origin->other];
		if (origin->kind == SLOT_AGGREGATE)
			type = origin->call->aggtype;
		else if (origin->kind == SLOT_FIRST || origin->kind == SLOT_LAST)
			type = TupleDescAttr(slots->fields, origin->field)->atttypid;
		TupleDescInitEntry(descriptor, (AttrNumber) (number + 1), NULL, type, -1, 0);
	}
	return descriptor;
}

static inline void
set(Values values, int number, NullableDatum value)
{
	values.datums[number] = value.isnull ? 0 : value.value;
	values.nulls[number] = value.isnull;
}

void
slots_finish(Slots *slots)
{
	TupleDesc descriptor = describe_slots(slots);

	slots->initial = slots_at(slots, palloc0(slots_bytes(slots)));
	for (int number = 0; number < slots->count; number++)
	{
		const Slot *slot = &slots->items[number];

		if (slot->aggregate)
			set(slots->initial, number, aggregate_start(slot->aggregate));
		else
			slots->initial.nulls[number] =
				slot->kind == SLOT_FIRST || slot->kind == SLOT_LAST || slot->kind == SLOT_BEFORE;
	}
	slots->context = CreateStandaloneExprContext();
	slots->context->ecxt_outertuple = make_tuple(slots->fields);
	slots->context->ecxt_innertuple = make_tuple(descriptor);
	slots->context->ecxt_scantuple = make_tuple(descriptor);
}

Size
slots_bytes(const Slots *slots)
{
	return MAXALIGN64(slots->count * (sizeof(Datum) + sizeof(bool)));
}

static inline NullableDatum
share(const Slot *slot, Values from, int number)
{
	if (slot->holding != HELD_BY_VALUE && !from.nulls[number])
		box_hold(from.datums[number]);
	return (NullableDatum){from.datums[number], from.nulls[number]};
}

void
slots_copy(const Slots *slots, Values from, const bool *keeps, Values to)
{
	for (int number = 0; number < slots->count; number++)
		set(to, number,
			keeps == NULL || keeps[number] ? share(&slots->items[number], from, number)
										   : (NullableDatum){.isnull = true});
}

static void
point_at(ExprContext *context, Values row, Values run)
{
	ResetExprContext(context);
	context->ecxt_outertuple->tts_values = row.datums;
	context->ecxt_outertuple->tts_isnull = row.nulls;
	context->ecxt_innertuple->tts_values = run.datums;
	context->ecxt_innertuple->tts_isnull = run.nulls;
}

/* The context must point at the row and the run. */
static NullableDatum
add_to_aggregate(Slots *slots, int number, Values from)
{
	const Slot *slot = &slots->items[number];
	ExprContext *context = slots->context;
	ListCell *input;

	if (!ExecQual(slot->filter, context))
		return share(slot, from, number);

	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	Datum *inputs = palloc(list_length(slot->inputs) * sizeof(Datum));
	bool *nulls = palloc(list_length(slot->inputs) * sizeof(bool));

	foreach(input, slot->inputs)
		inputs[foreach_current_index(input)] =
			ExecEvalExpr(lfirst(input), context, &nulls[foreach_current_index(input)]);

	NullableDatum state = aggregate_add(
		slot->aggregate, (NullableDatum){from.datums[number], from.nulls[number]}, inputs, nulls);

	MemoryContextSwitchTo(caller);
	return state;
}

/* The result may lie in the state, which is dropped at once, so it is copied to the context. */
static NullableDatum
result_with_row(Slots *slots, int number, Values run)
{
	int other = slots->items[number].other;
	Form_pg_attribute type =
		TupleDescAttr(slots->context->ecxt_scantuple->tts_tupleDescriptor, number);
	NullableDatum state = add_to_aggregate(slots, other, run);
	NullableDatum result = aggregate_result(slots->items[other].aggregate, state);

	if (!result.isnull)
		result.value = datumCopy(result.value, type->attbyval, type->attlen);
	if (slots->items[other].holding != HELD_BY_VALUE && !state.isnull)
		box_release(slots->budget, state.value);
	return result;
}

void
slots_prepare(Slots *slots, const Compiled *compiled, Values row, Values run)
{
	TupleTableSlot *results = slots->context->ecxt_scantuple;
	ListCell *cell;

	point_at(slots->context, row, run);

	MemoryContext caller = MemoryContextSwitchTo(slots->context->ecxt_per_tuple_memory);

	foreach(cell, compiled->aggregates)
	{
		int number = lfirst_int(cell);

		set((Values){results->tts_values, results->tts_isnull}, number,
			slots->items[number].kind == SLOT_WITH_ROW
				? result_with_row(slots, number, run)
				: aggregate_result(slots->items[number].aggregate,
								   (NullableDatum){run.datums[number], run.nulls[number]}));
	}
	MemoryContextSwitchTo(caller);
}

static inline NullableDatum
take_field(const Slots *slots, const Slot *slot, Values row)
{
	NullableDatum value = {row.datums[slot->field], row.nulls[slot->field]};

	if (slot->holding == HELD_IN_BOX && !value.isnull)
		value.value = box_value(slots->budget, value.value, slot->length);
	return value;
}

static inline NullableDatum
bound_value(Slots *slots, int number, Values from, Values row)
{
	const Slot *slot = &slots->items[number];

	switch (slot->kind)
	{
		case SLOT_BOUND:
			return (NullableDatum){BoolGetDatum(true), false};
		case SLOT_LENGTH:
			if (DatumGetInt32(from.datums[number]) == PG_INT32_MAX)
				ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("a variable's LEN is more than %d", PG_INT32_MAX));
			return (NullableDatum){Int32GetDatum(DatumGetInt32(from.datums[number]) + 1), false};
		case SLOT_FIRST:
			return DatumGetBool(from.datums[slot->other]) ? share(slot, from, number)
														  : take_field(slots, slot, row);
		case SLOT_AGGREGATE:
			point_at(slots->context, row, from);
			return add_to_aggregate(slots, number, from);
		case SLOT_WITH_ROW:
			return (NullableDatum){.isnull = true};
		case SLOT_BEFORE:
			return share(slot, from, slot->other);
		default:
			return take_field(slots, slot, row);
	}
}

void
slots_bind(Slots *slots, Values from, int variable, Values row, const bool *keeps, Values to)
{
	for (int number = 0; number < slots->count; number++)
	{
		const Slot *slot = &slots->items[number];

		set(to, number,
			keeps && !keeps[number]      ? (NullableDatum){.isnull = true}
			: slot->variable == variable ? bound_value(slots, number, from, row)
										 : share(slot, from, number));
	}
}

void
slots_release(const Slots *slots, Values values)
{
	for (int number = 0; number < slots->count; number++)
		if (slots->items[number].holding != HELD_BY_VALUE && !values.nulls[number])
			box_release(slots->budget, values.datums[number]);
}

uint64
slots_hash(const Slots *slots, Values values)
{
	uint64 hash = 0;

	for (int number = 0; number < slots->count; number++)
	{
		uint64 word = values.datums[number];

		if (slots->items[number].holding == HELD_IN_BOX && !values.nulls[number])
			word = hash_bytes((const unsigned char *) DatumGetPointer(values.datums[number]),
							  (int) box_of(values.datums[number])->size);
		hash = (hash ^ hash >> 29 ^ word) * UINT64CONST(0x9E3779B97F4A7C15);
	}
	return hash;
}

bool
slots_equal(const Slots *slots, Values a, Values b)
{
	for (int number = 0; number < slots->count; number++)
	{
		if (a.nulls[number] != b.nulls[number])
			return false;
		if (a.datums[number] == b.datums[number])
			continue;
		if (slots->items[number].holding != HELD_IN_BOX)
			return false;

		const Box *first = box_of(a.datums[number]);
		const Box *second = box_of(b.datums[number]);

		if (first->size != second->size || memcmp(first->data, second->data, first->size) != 0)
			return false;
	}
	return true;
}
