/*
 * A packed row is a number with its activity and its two flags, the differences of its beginning
 * and its seq from those of the row before, and for a row with a started, the time to its ts.
 *
 * A written bag is its rows, with the activities numbered anew as they first occur. The first row
 * of each activity is followed by its name.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "process/trace_agg/event_bag.h"

#define HAS_STARTED 1
#define HAS_SEQ 2
#define FLAG_BITS 2

#define MAX_ROW_BYTES (4 * MAX_VARINT_BYTES)
#define FIRST_BYTES 128

/* A smaller bag is far below any limit on memory. */
#define LARGE_BAG_BYTES 8192

#define WHAT "part of a trace"

BagNames *
bag_names_create(MemoryContext context)
{
	BagNames *names = MemoryContextAllocZero(context, sizeof(BagNames));

	budget_init(&names->budget, context);
	name_set_init(&names->set, &names->budget);
	names->builder.budget = &names->budget;
	return names;
}

EventBag *
event_bag_create(BagNames *names)
{
	EventBag *bag = MemoryContextAlloc(names->budget.context, sizeof(EventBag));

	*bag = (EventBag){.names = names,
					  .packed = MemoryContextAlloc(names->budget.context, FIRST_BYTES),
					  .capacity = FIRST_BYTES};
	return bag;
}

/* The limit on memory is for one bag with the names, so it is tried on a copy of their budget. */
static pg_noinline void
grow(EventBag *bag)
{
	bag->capacity *= 2;
	if (bag->capacity > LARGE_BAG_BYTES)
	{
		Budget budget = bag->names->budget;

		budget_charge(&budget, bag->capacity + bag->count * sizeof(BagRow));
	}
	bag->packed = repalloc_huge(bag->packed, bag->capacity);
}

/* Differences wrap around, so that any two values have one. */
static inline uint8 *
put_difference(uint8 *to, int64 value, int64 from)
{
	return varint_put(to, varint_of_signed((int64) ((uint64) value - (uint64) from)));
}

static inline int64
get_difference(ByteReader *in, int64 from)
{
	return (int64) ((uint64) from + (uint64) varint_as_signed(varint_get(in)));
}

static inline uint8 *
put_row(uint8 *to, const BagRow *row, TimestampTz last_begins, int64 last_seq)
{
	to = varint_put(to, (uint64) row->activity << FLAG_BITS | row->has_started * HAS_STARTED |
							row->has_seq * HAS_SEQ);
	to = put_difference(to, row->begins, last_begins);
	to = put_difference(to, row->seq, last_seq);
	return row->has_started ? put_difference(to, row->ts, row->begins) : to;
}

static inline void
pack_row(EventBag *bag, const BagRow *row)
{
	if (unlikely(bag->count == MAX_TRACE_EVENTS))
		trace_check_length(bag->count + 1);
	if (unlikely(bag->bytes + MAX_ROW_BYTES > bag->capacity))
		grow(bag);

	uint8 *end = put_row(bag->packed + bag->bytes, row, bag->last_begins, bag->last_seq);

	bag->bytes = (uint32) (end - bag->packed);
	bag->count++;
	bag->last_begins = row->begins;
	bag->last_seq = row->seq;
}

/* `row` must hold the row before, or zeros for the first, since the differences are from that. */
static pg_attribute_always_inline void
unpack_row(ByteReader *in, BagRow *row)
{
	uint64 head = varint_get(in);

	row->activity = (uint32) (head >> FLAG_BITS);
	row->has_started = (head & HAS_STARTED) != 0;
	row->has_seq = (head & HAS_SEQ) != 0;
	row->begins = get_difference(in, row->begins);
	row->seq = get_difference(in, row->seq);
	row->ts = row->has_started ? get_difference(in, row->begins) : row->begins;
}

void
event_bag_add(EventBag *bag, BagRow *row, Value activity)
{
	TraceEvent times = bag_row_event(row);

	trace_check_times(&times, activity);
	row->activity = name_set_add(&bag->names->set, activity);
	pack_row(bag, row);
}

static ByteReader
open_rows(const EventBag *bag)
{
	return (ByteReader){bag->packed, bag->packed + bag->bytes, WHAT};
}

BagRow *
event_bag_rows(const EventBag *bag)
{
	BagNames *names = bag->names;
	ByteReader in = open_rows(bag);
	BagRow row = {0};

	budget_reserve(&names->budget, names->rows, names->row_capacity, Max(bag->count, 1));
	for (uint32 i = 0; i < bag->count; i++)
	{
		allow_cancel(i + 1);
		unpack_row(&in, &row);
		names->rows[i] = row;
	}
	return names->rows;
}

static inline NameMark *
mark_of(BagNames *names, uint32 activity)
{
	Size known = names->mark_capacity;

	if (unlikely(activity >= known))
	{
		budget_reserve(&names->budget, names->marks, names->mark_capacity, (Size) activity + 1);
		memset(names->marks + known, 0, (names->mark_capacity - known) * sizeof(NameMark));
	}
	return &names->marks[activity];
}

bytea *
event_bag_write(const EventBag *bag)
{
	BagNames *names = bag->names;
	ByteReader in = open_rows(bag);
	uint32 written_names = 0;
	StringInfoData out;
	BagRow row = {0};

	initStringInfo(&out);
	appendStringInfoSpaces(&out, VARHDRSZ);
	names->bags_written++;
	for (uint32 i = 0; i < bag->count; i++)
	{
		BagRow before = row;

		allow_cancel(i + 1);
		unpack_row(&in, &row);

		NameMark *mark = mark_of(names, row.activity);
		bool is_new = mark->bag != names->bags_written;
		Value name = is_new ? bag_row_name(names, &row) : (Value){0};

		if (is_new)
			*mark = (NameMark){names->bags_written, written_names++};
		row.activity = mark->number;
		enlargeStringInfo(&out, (int) (MAX_ROW_BYTES + MAX_VARINT_BYTES + name.length));

		uint8 *to = put_row((uint8 *) out.data + out.len, &row, before.begins, before.seq);

		out.len = (int) ((char *) (is_new ? varint_put_name(to, name) : to) - out.data);
	}
	SET_VARSIZE(out.data, out.len);
	return (bytea *) out.data;
}

void
event_bag_add_written(EventBag *bag, Value written)
{
	BagNames *names = bag->names;
	ByteReader in = bytes_open(written, WHAT);
	uint32 read_names = 0;

	for (BagRow row = {0}; bytes_left(&in) > 0;)
	{
		allow_cancel(bag->count + 1);
		unpack_row(&in, &row);
		if (row.activity == read_names)
			*mark_of(names, read_names++) =
				(NameMark){.number = name_set_add(&names->set, varint_get_name(&in))};
		row.activity = names->marks[row.activity].number;
		pack_row(bag, &row);
	}
}
