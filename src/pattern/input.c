#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"

#include "core/event_order.h"
#include "core/names.h"
#include "core/reader.h"
#include "core/text_order.h"
#include "pattern/input.h"
#include "pattern/memory.h"

#define SCRATCH_BYTES 8192
#define MIN_MEMORY ((Size) 64 * 1024)

typedef struct Input
{
	const InputRequest *request;
	Budget *budget;
	Progress *progress;
	Size memory;
	Spool *spool;
	MemoryContext per_row;
	uint64 source_rows;
	uint64 untimed_rows;

	CanonicalType activity_type;
	Scratch scratch;
	Value *types;
	bool *is_type_seen;

	int key_count;
	Oid *operators;
	SortSupport keys;
	TextOrder *texts;           /* for each key */
	const SpooledRow *previous; /* in the spool, until a row is added */
	Datum *room;
	bool is_sorted;
} Input;

static int
type_of(Input *input, const TupleTableSlot *row)
{
	int field = input->request->activity_field;
	Value activity;

	if (field == NO_FIELD || row->tts_isnull[field])
		return ANY_TYPE;

	const char *stored = DatumGetPointer(row->tts_values[field]);

	if (input->activity_type.base_type == TEXTOID && !VARATT_IS_EXTERNAL(stored) &&
		!VARATT_IS_COMPRESSED(stored))
		activity = (Value){.data = VARDATA_ANY(stored), .length = VARSIZE_ANY_EXHDR(stored)};
	else
	{
		scratch_reset(&input->scratch);
		if (!canonical_value(&input->activity_type, row->tts_values[field], &input->scratch,
							 &activity))
			return ANY_TYPE;
	}
	for (int type = 0; type < list_length(input->request->types); type++)
		if (input->types[type].length == activity.length &&
			memcmp(input->types[type].data, activity.data, activity.length) == 0)
		{
			input->is_type_seen[type] = true;
			return type;
		}
	return ANY_TYPE;
}

/* Returns false if the row is left out. */
static bool
read_time(Input *input, const TupleTableSlot *row, Moment *time)
{
	const InputRequest *request = input->request;
	Clock *clock = request->clock;
	bool has_time = request->ts_field != NO_FIELD && !row->tts_isnull[request->ts_field];

	if (!has_time || !(clock->is_time || clock->has_window))
		*time = NO_MOMENT;
	else if (!clock_read(clock, row->tts_values[request->ts_field], time))
	{
		*time = NO_MOMENT;
		has_time = false;
	}
	input->untimed_rows += !has_time && request->needs_time;
	return (has_time || !request->needs_time) && moment_compare(*time, request->latest) <= 0;
}

static bool
comes_in_order(Input *input, const TupleTableSlot *row)
{
	const RecordLayout *layout = input->request->layout;
	const char *record = spooled_record(input->previous);
	const Datum *values = record_values(layout, record, input->room);
	const bool *nulls = record_nulls(layout, record);

	for (SortSupport key = input->keys; key < input->keys + input->key_count; key++)
	{
		int field = key->ssup_attno;
		int order = ApplySortComparator(values[field], nulls[field], row->tts_values[field],
										row->tts_isnull[field], key);

		if (order != 0)
			return order < 0;
	}
	return true;
}

static bool
add_row(TupleTableSlot *row, void *state)
{
	Input *input = state;
	const RecordLayout *layout = input->request->layout;
	Moment time;

	slot_getallattrs(row);
	progress_step(input->progress, input->source_rows++);

	int type = type_of(input, row);

	if ((type == ANY_TYPE && !input->request->keeps_other_types) || !read_time(input, row, &time))
		return true;

	MemoryContext caller = MemoryContextSwitchTo(input->per_row);
	Datum *values = row->tts_values;

	for (int i = 0; i < input->key_count; i++)
		text_order_watch(&input->texts[i], row, input->keys[i].ssup_attno);
	if (input->is_sorted && input->previous)
		input->is_sorted = comes_in_order(input, row);
	if (layout->by_reference_count > 0)
		values = memcpy(input->room, values, layout->count * sizeof(Datum));

	SpooledRow *kept =
		spool_add(input->spool, sizeof(SpooledRow) + record_size(layout, values, row->tts_isnull));

	kept->type = type;
	kept->number = input->source_rows;
	kept->time = time;
	record_write(layout, values, row->tts_isnull, spooled_record(kept));
	input->previous = kept;
	MemoryContextSwitchTo(caller);
	reset_if_used(input->per_row);
	return true;
}

/* The keys, the row's number, and the row itself. */
static Tuplesortstate *
begin_sort(const Input *input, TupleTableSlot **slot)
{
	int count = input->key_count + 1;
	TupleDesc sorted = CreateTemplateTupleDesc(count + 1);
	AttrNumber *numbers = palloc(count * sizeof(AttrNumber));
	Oid *collations = palloc0(count * sizeof(Oid));

	for (int i = 0; i < count; i++)
		numbers[i] = (AttrNumber) (i + 1);
	for (int i = 0; i < input->key_count; i++)
	{
		TupleDescCopyEntry(sorted, numbers[i], input->request->plan->fields,
						   (AttrNumber) (input->keys[i].ssup_attno + 1));
		collations[i] = input->keys[i].ssup_collation;
	}
	TupleDescInitEntry(sorted, (AttrNumber) count, NULL, INT8OID, -1, 0);
	TupleDescInitEntry(sorted, (AttrNumber) (count + 1), NULL, BYTEAOID, -1, 0);
	input->operators[count - 1] = Int8LessOperator;
	*slot = MakeSingleTupleTableSlot(sorted, &TTSOpsMinimalTuple);
	return tuplesort_begin_heap(sorted, count, numbers, input->operators, collations,
								palloc0(count * sizeof(bool)), (int) (input->memory / 1024), NULL,
								TUPLESORT_NONE);
}

static void
sort_spool(Input *input)
{
	const RecordLayout *layout = input->request->layout;
	int count = input->key_count;
	TupleTableSlot *slot;
	Tuplesortstate *sort = begin_sort(input, &slot);
	char *bytes = NULL;
	Size capacity = 0;
	uint64 done = 0;
	bool is_null;

	budget_charge(input->budget, input->memory);
	progress_phase(input->progress, "sorting the rows", "rows");
	spool_rewind(input->spool);
	for (const SpooledRow *row; (row = spool_next(input->spool));
		 progress_step(input->progress, done++))
	{
		const Datum *values = record_values(layout, spooled_record(row), input->room);

		ExecClearTuple(slot);
		for (int i = 0; i < count; i++)
		{
			slot->tts_values[i] = values[input->keys[i].ssup_attno];
			slot->tts_isnull[i] =
				record_nulls(layout, spooled_record(row))[input->keys[i].ssup_attno];
		}
		budget_reserve(input->budget, bytes, capacity, VARHDRSZ + row->size);
		SET_VARSIZE(bytes, VARHDRSZ + row->size);
		memcpy(VARDATA(bytes), row, row->size);
		slot->tts_values[count] = Int64GetDatum((int64) row->number);
		slot->tts_values[count + 1] = PointerGetDatum(bytes);
		slot->tts_isnull[count] = slot->tts_isnull[count + 1] = false;
		tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
	}
	spool_free(input->spool);
	input->spool = spool_create(input->budget, input->memory);
	tuplesort_performsort(sort);
	while (tuplesort_gettupleslot(sort, true, false, slot, NULL))
	{
		const char *row = DatumGetPointer(slot_getattr(slot, count + 2, &is_null));

		CHECK_FOR_INTERRUPTS();
		memcpy(spool_add(input->spool, VARSIZE_ANY_EXHDR(row)), VARDATA_ANY(row),
			   VARSIZE_ANY_EXHDR(row));
	}
	spool_finish(input->spool);
	ExecDropSingleTupleTableSlot(slot);
	tuplesort_end(sort);
	budget_free(input->budget, bytes);
	budget_refund(input->budget, input->memory);
}

static void
set_keys(Input *input)
{
	const InputRequest *request = input->request;

	input->key_count = list_length(request->order_fields);
	input->operators = palloc((input->key_count + 1) * sizeof(Oid));
	input->keys = palloc0(input->key_count * sizeof(SortSupportData));
	input->texts = palloc(input->key_count * sizeof(TextOrder));
	for (int i = 0; i < input->key_count; i++)
	{
		int field = list_nth_int(request->order_fields, i);
		const Attribute *key = list_nth(request->fields->attributes, field);
		Form_pg_attribute described = TupleDescAttr(request->plan->fields, field);

		input->operators[i] =
			event_order_operator(request->fields->source, key, described->atttypid);
		input->texts[i] = text_order_begin(request->fields->source, key, described->atttypid);
		input->keys[i].ssup_cxt = CurrentMemoryContext;
		input->keys[i].ssup_collation = described->attcollation;
		input->keys[i].ssup_attno = (AttrNumber) field;
		PrepareSortSupportFromOrderingOp(input->operators[i], &input->keys[i]);
	}
}

static void
report(const Input *input)
{
	const InputRequest *request = input->request;
	List *absent = NIL;

	for (int type = 0; type < list_length(request->types); type++)
		if (!input->is_type_seen[type])
			absent = lappend(absent, list_nth(request->types, type));
	if (absent != NIL && request->notes_absent_types)
		ereport(NOTICE,
				errmsg_plural("no row has the event type %s", "no row has the event types %s",
							  list_length(absent), names_for_message(absent)),
				errhint("A type is compared with activity exactly, in its case too."));
	if (input->untimed_rows > 0)
		ereport(WARNING,
				errmsg_plural("%llu row has no time, and was left out",
							  "%llu rows have no time, and were left out", input->untimed_rows,
							  (unsigned long long) input->untimed_rows),
				errdetail("Their ts is null, infinite or not a number."));
}

Spool *
input_read(const InputRequest *request, Budget *budget, Progress *progress)
{
	int types = list_length(request->types);
	Size memory = Max(Min((Size) work_mem * 1024, budget_remaining(budget) / 4), MIN_MEMORY);
	Input input = {
		.request = request,
		.budget = budget,
		.progress = progress,
		.memory = memory,
		.spool = spool_create(budget, memory),
		.per_row = AllocSetContextCreate(budget->context, "eventmine row", ALLOCSET_SMALL_SIZES),
		.types = palloc(types * sizeof(Value)),
		.is_type_seen = palloc0(types * sizeof(bool)),
		.room = palloc(request->layout->count * sizeof(Datum)),
		.is_sorted = true};

	for (int type = 0; type < types; type++)
		input.types[type] = value_of_string(list_nth(request->types, type));
	if (request->activity_field != NO_FIELD)
		canonical_type_init(&input.activity_type,
							TupleDescAttr(request->plan->fields, request->activity_field)->atttypid,
							CurrentMemoryContext);
	scratch_init(&input.scratch, budget, SCRATCH_BYTES);
	set_keys(&input);
	progress_phase(progress, "reading the source", "rows");
	reader_run(request->plan, add_row, &input);
	spool_finish(input.spool);
	report(&input);
	if (!input.is_sorted)
		sort_spool(&input);
	return input.spool;
}
