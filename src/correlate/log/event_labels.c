#include "postgres.h"

#include "utils/builtins.h"

#include "base/datum/canonical.h"
#include "correlate/log/event_labels.h"
#include "correlate/log/own_rows.h"
#include "engine/exec/row_sort.h"

#define SCRATCH_BYTES 1024
#define LEAST_SORT_MEMORY ((Size) 128 * 1024)

/* The sort leaves the rest for what the leader makes of the labels. */
#define SHARE_OF_SORT 2

/* Labels are not sorted but looked up, if the memory would hold them so many times over. */
#define ROOM_FOR_LOOKING_UP 4

#define PREFETCHED_LABELS 8

#define NOT_WANTED PG_UINT32_MAX

/*
 * A label is its row's key. The body is one word, whose lowest bit says that the label is null. For
 * the sort, its other bits have the label's turn.
 */
#define IS_NULL 1

/* What the leader tells the workers. */
typedef enum LabelDemand
{
	NO_LABELS,
	ALL_LABELS,
	LISTED_LABELS
} LabelDemand;

struct EventLabels
{
	const Driver *driver;
	const EventSpans *spans;
	int field;
	CanonicalType type;
	Scratch scratch;
	OwnRows rows;

	bool is_open;
	const uint32 *events;
	uint32 count;
	uint32 given;

	/* With neither a sort nor `of_event`, the rows can be read as they are. */
	RowSort *sort;
	char *unpacked;
	Contribution *gathered;
	const KeyedRow **of_event;

	char digits[MAXINT8LEN + 1];
};

EventLabels *
event_labels_create(const Driver *driver, int field, const EventSpans *spans, Size memory)
{
	Budget *budget = driver->workers->budget;
	EventLabels *labels = budget_alloc(budget, sizeof(EventLabels));

	*labels = (EventLabels){.driver = driver, .spans = spans, .field = field};
	if (field == NO_LABEL_FIELD)
		return labels;
	canonical_type_init(&labels->type, TupleDescAttr(driver->plan->fields, field)->atttypid,
						budget->context);
	scratch_init(&labels->scratch, budget, SCRATCH_BYTES);
	own_rows_init(&labels->rows, budget, memory);
	return labels;
}

void
event_labels_add(EventLabels *labels, const TupleTableSlot *row)
{
	Value label;
	bool is_null =
		row->tts_isnull[labels->field] ||
		!canonical_value(&labels->type, row->tts_values[labels->field], &labels->scratch, &label);
	KeyedRow *kept = own_rows_add(&labels->rows, is_null ? (Value){0} : label, sizeof(uint64));

	*(uint64 *) keyed_row_body(kept) = is_null ? IS_NULL : 0;
	scratch_reset(&labels->scratch);
}

Size
event_labels_growth(const EventLabels *labels)
{
	return labels->field == NO_LABEL_FIELD ? 0 : own_rows_growth(&labels->rows);
}

/*
 * Collective. An event's turn is its place in the order in which the leader wants the labels. The
 * leader gives the turns by event, up to the last event that it wants, and a worker gives none.
 */
static void
sort_labels(EventLabels *labels, LabelDemand demand, uint32 *leaders_turns, uint32 turn_count)
{
	Workers *workers = labels->driver->workers;
	Contribution *shared = workers_gather(workers, leaders_turns, turn_count * sizeof(uint32));
	const uint32 *turns = (const uint32 *) shared[LEADER].data;
	Size listed = shared[LEADER].bytes / sizeof(uint32);
	Size memory = budget_remaining(workers->budget) / workers->processes / SHARE_OF_SORT;

	labels->sort =
		row_sort_create(workers, (RowComparison){.has_lead = true}, Max(memory, LEAST_SORT_MEMORY));
	for (const KeyedRow *row; (row = own_rows_next(&labels->rows));)
	{
		uint64 turn = demand == ALL_LABELS   ? row->number
					  : row->number < listed ? turns[row->number]
											 : NOT_WANTED;

		if (turn != NOT_WANTED)
			*(uint64 *) keyed_row_body(
				row_sort_add(labels->sort, keyed_row_key(row), sizeof(uint64), 0)) =
				turn << 1 | *(const uint64 *) keyed_row_body(row);
	}
	workers_free_gathered(workers, shared);
	(void) row_sort_finish(labels->sort);
}

/* Collective. Gives the leader every label by its event, unless they would not fit. */
static bool
gather_labels(EventLabels *labels)
{
	Workers *workers = labels->driver->workers;
	const Tape *tape = &labels->rows.tape;
	uint64 totals[] = {tape->rows, tape->bytes};

	workers_sum(workers, totals, lengthof(totals));
	if (workers_max(workers, totals[1] > budget_remaining(workers->budget) / ROOM_FOR_LOOKING_UP))
		return false;

	char *next = labels->unpacked = budget_alloc(workers->budget, tape->bytes);

	for (const KeyedRow *row; (row = own_rows_next(&labels->rows)); next += row->size)
		memcpy(next, row, row->size);
	labels->gathered = workers_gather(workers, labels->unpacked, tape->bytes);
	if (workers->own != LEADER)
		return true;
	labels->of_event = budget_array(workers->budget, const KeyedRow *, totals[0]);
	for (const Contribution *part = labels->gathered; part < labels->gathered + workers->processes;
		 part++)
		for (Size at = 0; at < part->bytes;)
		{
			const KeyedRow *row = (const KeyedRow *) (part->data + at);

			allow_cancel(row->number);
			labels->of_event[row->number] = row;
			at += row->size;
		}
	return true;
}

/* Collective. Returns the leader's demand. */
static LabelDemand
agree_on(EventLabels *labels, LabelDemand demand)
{
	labels->is_open = true;
	own_rows_rewind(&labels->rows, labels->spans);
	return (LabelDemand) workers_max(labels->driver->workers, demand);
}

static void
sort_listed_labels(EventLabels *labels, const uint32 *events, uint32 count)
{
	Budget *budget = labels->driver->workers->budget;
	uint32 end = 0;

	for (uint32 turn = 0; turn < count; turn++)
		end = Max(end, events[turn] + 1);

	uint32 *turns = memset(budget_array(budget, uint32, end), 0xFF, end * sizeof(uint32));

	StaticAssertStmt(NOT_WANTED == 0xFFFFFFFF, "memset() must give NOT_WANTED");
	for (uint32 turn = 0; turn < count; turn++)
	{
		allow_cancel(turn);
		turns[events[turn]] = turn;
	}
	sort_labels(labels, LISTED_LABELS, turns, end);
	budget_free(budget, turns);
}

void
event_labels_open(EventLabels *labels, const uint32 *events, uint32 count)
{
	Assert(!labels->is_open);
	labels->events = events;
	labels->count = count;
	if (labels->field == NO_LABEL_FIELD)
		return;
	(void) agree_on(labels, events ? LISTED_LABELS : ALL_LABELS);
	if ((events == NULL && labels->driver->workers->processes == 1) || gather_labels(labels))
		return;
	if (events)
		sort_listed_labels(labels, events, count);
	else
		sort_labels(labels, ALL_LABELS, NULL, 0);
}

Value
event_labels_next(EventLabels *labels)
{
	const uint32 *events = labels->events;
	uint32 turn = labels->given++;
	uint32 event = events ? events[turn] : turn;

	if (labels->field == NO_LABEL_FIELD)
		return (Value){.data = labels->digits,
					   .length = pg_lltoa((int64) event + 1, labels->digits)};
	if (labels->of_event && events && turn + PREFETCHED_LABELS < labels->count)
		__builtin_prefetch(labels->of_event[events[turn + PREFETCHED_LABELS]]);

	const KeyedRow *row = labels->of_event ? labels->of_event[event]
						  : labels->sort   ? row_sort_next(labels->sort)
										   : own_rows_next(&labels->rows);

	return *(const uint64 *) keyed_row_body(row) & IS_NULL ? (Value){0} : keyed_row_key(row);
}

void
event_labels_free(EventLabels *labels)
{
	if (labels->field == NO_LABEL_FIELD)
		return;

	LabelDemand demand = labels->is_open ? NO_LABELS : agree_on(labels, NO_LABELS);
	Workers *workers = labels->driver->workers;

	if (demand != NO_LABELS && !gather_labels(labels))
		sort_labels(labels, demand, NULL, 0);
	if (labels->gathered)
		workers_free_gathered(workers, labels->gathered);
	budget_free(workers->budget, labels->unpacked);
	budget_free(workers->budget, labels->of_event);
	if (labels->sort)
		row_sort_free(labels->sort);
	own_rows_free(&labels->rows);
}
