#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "base/text/names.h"
#include "engine/source/value_reader.h"
#include "pattern/run/input.h"
#include "pattern/run/partition_key.h"

#define SCRATCH_BYTES 8192
#define PIECE_BYTES ((Size) 16 * 1024)

/* A process keeps its first row with no time under this type, so that the error can name it. */
#define UNTIMED_TYPE (ANY_TYPE - 1)

struct Input
{
	const Search *search;
	Fold *fold; /* during the scan */
	MemoryContext per_row;
	RowFormat format;
	int *kept_fields; /* for each field of the record, that of the source */
	Values kept;      /* room for the record's values */

	PartitionKeyReader *key;
	bool is_one_group;
	List *key_fields; /* as InputRows has them */

	int activity_field; /* NO_FIELD if the pattern names no type */
	CanonicalType activity_type;
	Scratch scratch;
	const List *type_names;
	Value *types;
	bool *is_type_seen;
	bool needs_every_row; /* also those of types that the pattern does not name */

	int ts_field;
	int ts_place;           /* among the keys that order the rows */
	const char *time_user;  /* names what needs each row's time, if anything does */
	TimeReader *time;       /* NULL where the rows need no times */
	bool key_reads_time;    /* ts is text that orders the rows, and `time` is that key's reader */
	bool key_holds_time;    /* so the row needs no words of its own for it */
	bool watches_last_time; /* which decides what windows have closed */
	Moment last_time;
	uint64 untimed_rows;

	/* So far. It is watched only for integer keys, in a process that is alone. */
	bool came_in_order;
	int64 *previous_keys;
};

static int
type_of(Input *input, const TupleTableSlot *row)
{
	int field = input->activity_field;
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
	for (int type = 0; type < list_length(input->type_names); type++)
		if (input->types[type].length == activity.length &&
			memcmp(input->types[type].data, activity.data, activity.length) == 0)
		{
			input->is_type_seen[type] = true;
			return type;
		}
	return ANY_TYPE;
}

/* Returns NO_MOMENT if the row has no time, or none is needed. */
static inline Moment
read_time(Input *input, const TupleTableSlot *row)
{
	Moment time;

	if (input->time == NULL || row->tts_isnull[input->ts_field] ||
		!time_read(input->time, row->tts_values[input->ts_field], &time))
		return NO_MOMENT;
	return time;
}

static inline void
note_time(Input *input, Moment time)
{
	if (moment_is_before(input->last_time, time))
		input->last_time = time;
}

/* Says whether ts orders the rows and this one has none. The row's keys must have been read. */
static inline bool
lacks_place(const Input *input, const TupleTableSlot *row)
{
	const RowKeys *keys = input->format.keys;

	if (input->ts_place == NOT_IN_ORDER)
		return false;
	return order_key_is_missing(keys->are_integers
									? order_key_read(&keys->keys[input->ts_place],
													 row->tts_values[input->ts_field],
													 row->tts_isnull[input->ts_field])
									: keys->moments[input->ts_place]);
}

/* A null looks like the greatest integer, so a tie at that value leaves the order unknown. */
static inline void
watch_order(Input *input, const int64 *keys)
{
	int64 *previous = input->previous_keys;
	bool is_later = false;

	for (int i = 0; i < input->format.keys->count; i++)
	{
		if (!is_later && (keys[i] < previous[i] || previous[i] == PG_INT64_MAX))
			input->came_in_order = false;
		is_later |= keys[i] > previous[i];
		previous[i] = keys[i];
	}
}

static inline void
keep_row(Input *input, const TupleTableSlot *slot, Value key, Size key_bytes, int type, Moment time)
{
	const RowFormat *format = &input->format;
	Size head_bytes = format->fixed_head_bytes + key_bytes;
	Values kept = input->kept;
	ListCell *prev;

	for (int field = 0; field < format->layout.count; field++)
	{
		kept.datums[field] = slot->tts_values[input->kept_fields[field]];
		kept.nulls[field] = slot->tts_isnull[input->kept_fields[field]];
	}
	foreach(prev, format->prevs)
	{
		kept.datums[((PrevField *) lfirst(prev))->field] = 0;
		kept.nulls[((PrevField *) lfirst(prev))->field] = true;
	}

	KeyedRow *row = fold_add(input->fold, key,
							 head_bytes + record_size(&format->layout, kept.datums, kept.nulls));
	char *body = keyed_row_body(row);

	row_keys_write(format->keys, slot, row, format->fixed_head_bytes);
	if (input->came_in_order)
		watch_order(input, (const int64 *) body);
	*row_type(format, row) = type;
	if (!input->key_holds_time)
		row_set_time(format, row, time);
	row_set_head_bytes(format, row, head_bytes);
	record_write(&format->layout, kept.datums, kept.nulls, body + head_bytes);
}

/* The keys and the time of a row in no partition are read too: they decide what their text is. */
static inline void
add_usable_row(Input *input, const TupleTableSlot *slot, int type)
{
	Moment time = input->key_reads_time ? NO_MOMENT : read_time(input, slot);
	Size key_bytes = row_keys_read(input->format.keys, slot);
	bool is_untimed = lacks_place(input, slot);
	Value key = input->is_one_group
					? value_of_string("")
					: partition_key_read(input->key, (Values){slot->tts_values, slot->tts_isnull});

	if (input->key_reads_time && !is_untimed)
		time = input->format.keys->moments[input->ts_place];
	note_time(input, time);
	is_untimed |= input->time_user && moment_compare(time, NO_MOMENT) == 0;
	if (key.data == NULL)
		return;
	if (unlikely(is_untimed) ? input->untimed_rows++ == 0 : search_reads_time(input->search, time))
		keep_row(input, slot, key, key_bytes, is_untimed ? UNTIMED_TYPE : type, time);
}

bool
input_add_row(TupleTableSlot *slot, void *state)
{
	Input *input = state;

	slot_getallattrs(slot);

	int type = type_of(input, slot);

	if (type == ANY_TYPE && !input->needs_every_row)
	{
		if (input->watches_last_time)
			note_time(input, read_time(input, slot));
		return true;
	}

	MemoryContext caller = MemoryContextSwitchTo(input->per_row);

	add_usable_row(input, slot, type);
	MemoryContextSwitchTo(caller);
	reset_if_used(input->per_row);
	return true;
}

static List *
fields_of_roles(const List *fields, const List *roles)
{
	List *numbers = NIL;
	ListCell *role;

	foreach(role, roles)
		numbers = lappend_int(numbers, field_of_role(fields, lfirst(role)));
	return numbers;
}

static void
begin_types(Input *input, const List *fields)
{
	const SearchRequest *request = &input->search->request;
	Budget *budget = input->fold->budget;
	int types = list_length(request->pattern->types);

	input->needs_every_row =
		input->search->program->needs_every_row || input->search->kept.prevs != NIL;
	input->type_names = request->pattern->types;
	input->types = budget_array(budget, Value, types);
	input->is_type_seen = budget_array0(budget, bool, types);
	for (int type = 0; type < types; type++)
		input->types[type] = value_of_string(list_nth(input->type_names, type));
	input->activity_field = request->activity ? field_of_role(fields, request->activity) : NO_FIELD;
	if (request->activity)
		canonical_type_init(
			&input->activity_type,
			TupleDescAttr(input->fold->plan->fields, input->activity_field)->atttypid,
			budget->context);
	scratch_init(&input->scratch, budget, SCRATCH_BYTES);
}

static void
begin_order(Input *input, const List *fields)
{
	const SearchRequest *request = &input->search->request;
	const Fold *fold = input->fold;
	List *attributes = order_keys_with_ties(request->source, request->order_by);

	/* An error about the times then names the argument ts, even if order_by has it too. */
	input->ts_place = order_place_of(attributes, request->ts);
	if (input->ts_place != NOT_IN_ORDER)
		lfirst(list_nth_cell(attributes, input->ts_place)) = request->ts;
	input->format.keys = row_keys_create(
		order_keys_begin(request->source, attributes, input->ts_place, fold->plan->fields,
						 fields_of_roles(fields, attributes), fold->budget),
		list_length(attributes), fold->budget);
	input->format.fixed_head_bytes = input->format.keys->fixed_bytes;
	input->came_in_order = input->format.keys->are_integers && fold->workers->processes == 1;
	input->previous_keys = budget_array(fold->budget, int64, list_length(attributes));
	for (int i = 0; i < list_length(attributes); i++)
		input->previous_keys[i] = PG_INT64_MIN;
}

/* Where nothing measures time, instants are still read, to say when a match was decided. */
static void
begin_time(Input *input, const List *fields)
{
	const Search *search = input->search;
	const Fold *fold = input->fold;
	RowFormat *format = &input->format;
	OrderKey *key = input->ts_place == NOT_IN_ORDER ? NULL : &format->keys->keys[input->ts_place];

	input->ts_field = field_of_role(fields, search->request.ts);
	input->time_user = search->clock.has_window ? "WITHIN"
					   : search_is_poll(search) ? "a poll"
												: NULL;
	input->key_reads_time = key && key->time.is_written;

	TimeReader *time =
		input->key_reads_time ? &key->time : budget_alloc(fold->budget, sizeof(TimeReader));

	if (!input->key_reads_time)
		time_reader_init(time, fold->source, search->request.ts,
						 TupleDescAttr(fold->plan->fields, input->ts_field)->atttypid,
						 fold->budget);

	bool may_be_instant = time->is_written || time->kind == TIME_INSTANT;

	if (input->time_user == NULL && !may_be_instant)
		return;
	time->refuses_text |= input->time_user != NULL;
	time->measurer = input->time_user;
	input->time = time;
	input->watches_last_time = input->time_user && may_be_instant;

	/* A date's key counts days, and the key of a numeric or a float is its datum. */
	input->key_holds_time =
		input->key_reads_time || (key && key->integer_bytes > 0 && search->ts_type != DATEOID);
	format->time_words =
		(key && key->integer_bytes > 0) || instant_is_type(search->ts_type) ? 1 : 2;
	if (input->key_holds_time)
		format->time_offset = format->keys->words[input->ts_place] * sizeof(int64);
	else
	{
		format->time_offset = format->fixed_head_bytes;
		format->fixed_head_bytes += format->time_words * sizeof(int64);
	}
}

static List *
keep_all(Fields *kept, const List *attributes)
{
	List *numbers = NIL;
	ListCell *attribute;

	foreach(attribute, attributes)
		numbers = lappend_int(numbers, fields_add(kept, lfirst(attribute)));
	return numbers;
}

static void
begin_record(Input *input, const List *fields)
{
	const Search *search = input->search;
	const SearchRequest *request = &search->request;
	Budget *budget = input->fold->budget;
	Fields kept = {.source = request->source, .attributes = list_copy(search->kept.attributes)};

	if (input->is_one_group)
		input->key_fields = keep_all(&kept, search->keys.attributes);

	/* Two rows may tie only if they are the same in all that was read, so that is kept too. */
	if (!input->fold->plan->has_order)
	{
		(void) fields_add(&kept, request->ts);
		(void) keep_all(&kept, order_keys_with_ties(request->source, request->order_by));
		(void) keep_all(&kept, search->keys.attributes);
	}

	int count = list_length(kept.attributes);

	input->format.fields = search_describe(search, input->fold->plan, kept.attributes);
	input->format.layout = record_layout(input->format.fields, count);
	input->format.prevs = search->kept.prevs;
	input->kept = (Values){budget_array(budget, Datum, count), budget_array(budget, bool, count)};
	input->kept_fields = budget_array(budget, int, count);
	for (int field = 0; field < count; field++)
		input->kept_fields[field] = field_of_role(fields, list_nth(kept.attributes, field));
}

Input *
input_begin(Fold *fold, const Search *search)
{
	List *fields = search_source_fields(search);
	Input *input = budget_alloc(fold->budget, sizeof(Input));

	*input =
		(Input){.search = search,
				.fold = fold,
				.per_row = AllocSetContextCreate(fold->budget->context, "eventmine row",
												 ALLOCSET_SMALL_SIZES),
				.key = partition_key_create(fields_of_roles(fields, search->keys.attributes),
											fold->plan->fields, fold->budget),
				.is_one_group = search->keys.attributes == NIL || search->program->has_strict_edge,
				.last_time = NO_MOMENT};
	begin_types(input, fields);
	begin_order(input, fields);
	if (search->request.ts)
		begin_time(input, fields);
	if (!input->format.keys->are_integers)
		input->format.fixed_head_bytes += sizeof(uint64);
	begin_record(input, fields);
	return input;
}

/* Collective. A row's number is known only once it is read back from the batches. */
static uint64
find_first_untimed(const Input *input, const Fold *fold)
{
	uint64 own = PG_UINT64_MAX;
	uint64 first = PG_UINT64_MAX;
	ClaimedBatch batch;

	while (batch_queue_claim(fold->queue, WHOLE_BATCH, 0, &batch))
		for (const RowBlock *rows; (rows = batch_queue_read(fold->queue, PIECE_BYTES));)
			for_each_row(row, rows)
				if (*row_type(&input->format, row) == UNTIMED_TYPE)
					own = Min(own, row->number);

	Contribution *found = workers_gather(fold->workers, &own, sizeof(own));

	for (int process = 0; process < fold->workers->processes; process++)
		first = Min(first, *(const uint64 *) found[process].data);
	workers_free_gathered(fold->workers, found);
	return first;
}

static void
refuse_untimed(const Input *input, const Fold *fold)
{
	uint64 rows = input->untimed_rows;

	workers_sum(fold->workers, &rows, 1);
	if (rows == 0)
		return;

	uint64 first = find_first_untimed(input, fold);

	if (fold->workers->own != LEADER)
		workers_await_failure(fold->workers);
	time_refuse_missing(attribute_name(fold->source, input->search->request.ts), rows,
						psprintf("row " UINT64_FORMAT " of those read", first + 1),
						input->search->request.goal == GOAL_ALERT ? "delete them"
						: input->time_user
							? "pass an order_by, and do without WITHIN, since and as_of"
							: CURE_BY_ORDER_BY);
}

static void
note_absent_types(const Input *input, Workers *workers, bool is_reported)
{
	int types = list_length(input->type_names);
	Contribution *seen = workers_gather(workers, input->is_type_seen, types * sizeof(bool));
	List *absent = NIL;

	for (int type = 0; is_reported && type < types; type++)
	{
		bool is_seen = false;

		for (int process = 0; process < workers->processes; process++)
			is_seen |= ((const bool *) seen[process].data)[type];
		if (!is_seen)
			absent = lappend(absent, list_nth(input->type_names, type));
	}
	workers_free_gathered(workers, seen);
	if (absent != NIL)
		ereport(NOTICE,
				errmsg_plural("no row has the event type %s", "no row has the event types %s",
							  list_length(absent), names_for_message(absent)),
				errhint("A type is compared with activity exactly, in its case too."));
}

static Moment
gather_last_time(Moment own, Workers *workers)
{
	Contribution *times = workers_gather(workers, &own, sizeof(own));
	Moment last = NO_MOMENT;

	for (int process = 0; process < workers->processes; process++)
		if (moment_is_before(last, *(const Moment *) times[process].data))
			last = *(const Moment *) times[process].data;
	workers_free_gathered(workers, times);
	return last;
}

InputRows
input_settle(Input *input, const Fold *fold, bool *has_given_notices)
{
	Workers *workers = fold->workers;
	TimeReader *time = input->time;

	if (time && time->is_written && !input->key_reads_time)
		row_keys_settle_time(time, workers);
	refuse_untimed(input, fold);
	note_absent_types(input, workers,
					  workers->own == LEADER && !*has_given_notices &&
						  !search_has_since(input->search));
	*has_given_notices = true;

	RowComparison order = row_keys_settle(input->format.keys, workers);

	return (InputRows){.format = &input->format,
					   .order = order,
					   .came_in_order = input->came_in_order,
					   .is_one_group = input->is_one_group,
					   .key_fields = input->key_fields,
					   .is_kind_known = time && time->is_written && time->has_value,
					   .kind = time ? time->kind : TIME_NONE,
					   .last_time = gather_last_time(input->last_time, workers)};
}
