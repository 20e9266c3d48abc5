#include "postgres.h"

#include "base/text/excerpt.h"
#include "correlate/objects/link_ties.h"
#include "engine/exec/row_sort.h"

/* The body of a row whose key is the object's id. The event's texts follow it. */
typedef struct TiedLink
{
	int64 run; /* of rows that the order does not tell apart */
	Moment time;
	uint32 type;
	bool has_id;
	bool has_activity;
} TiedLink;

struct LinkTies
{
	const IdScan *scan;
	const RowComparison *order;
	Budget *budget;
	Workers *alone;
	RowSort *links;
	RowBlock last; /* a copy of one row */
	bool has_added_last;
	int64 run;
};

static int
compare_links(const KeyedRow *x, const KeyedRow *y, void *unused)
{
	const TiedLink *a = keyed_row_body(x);
	const TiedLink *b = keyed_row_body(y);
	int order = moment_compare(a->time, b->time);

	if (order == 0 && a->type != b->type)
		return a->type < b->type ? -1 : 1;
	return order != 0 ? order : value_compare(keyed_row_key(x), keyed_row_key(y));
}

static const RowComparison link_order = {.has_lead = true, .compare = compare_links};

LinkTies *
link_ties_create(const IdScan *scan, const RowComparison *order, const Fold *fold, Size memory)
{
	LinkTies *ties = budget_alloc(fold->budget, sizeof(LinkTies));

	*ties = (LinkTies){scan, order, fold->budget,
					   .alone = workers_alone(fold->budget, fold->workers->progress)};
	ties->links = row_sort_create(ties->alone, link_order, memory);
	return ties;
}

static void
add_links(LinkTies *ties, const KeyedRow *row)
{
	const ScannedEvent *event = id_scan_event(ties->scan, row);
	LinkReader reader = link_reader(ties->scan, row);
	Value texts = keyed_row_key(row);
	Size text_bytes = reader.next - texts.data;
	Size bytes = ROW_ALIGN(sizeof(TiedLink) + text_bytes);

	/* Whatever orders by ts refuses such an event. */
	if (ties->scan->request->ts && order_key_is_missing(event->time))
		return;
	while (link_reader_next(&reader))
	{
		TiedLink *link =
			memset(keyed_row_body(row_sort_add(ties->links, reader.object_id, bytes, row->number)),
				   0, bytes);

		CHECK_FOR_INTERRUPTS();
		link->run = ties->run;
		link->time = event->time;
		link->type = reader.type;
		link->has_id = event->has_id;
		link->has_activity = event->has_activity;
		memcpy(link + 1, texts.data, text_bytes);
	}
}

static void
remember(LinkTies *ties, const KeyedRow *row)
{
	row_block_clear(&ties->last);
	(void) row_block_add_copy(&ties->last, ties->budget, row);
}

/* Only rows that tie with a neighbour are sorted by object, so a unique id costs nothing here. */
void
link_ties_add(LinkTies *ties, const KeyedRow *row)
{
	const KeyedRow *last = (const KeyedRow *) ties->last.data;
	bool is_tied = last && rows_compare_keys(ties->order, last, row) == 0;

	if (is_tied && !ties->has_added_last)
		add_links(ties, last);
	if (is_tied)
		add_links(ties, row);
	else
		ties->run++;
	ties->has_added_last = is_tied;
	remember(ties, row);
}

static LinkReader
event_of(const KeyedRow *row)
{
	const TiedLink *link = keyed_row_body(row);
	LinkReader event = {.next = (const char *) (link + 1)};

	if (link->has_id)
		event.next = value_unpack(event.next, &event.event_id);
	if (link->has_activity)
		value_unpack(event.next, &event.activity);
	return event;
}

/* Rows with one id are one event, as when a join gives it a row for each of its items. */
static void
check_pair(const KeyedRow *x, const KeyedRow *y, const List *type_names)
{
	LinkReader a = event_of(x);
	LinkReader b = event_of(y);
	uint32 type = ((const TiedLink *) keyed_row_body(x))->type;

	if (a.event_id.data && value_compare_null_last(a.event_id, b.event_id) == 0)
		return;
	order_refuse_tie(excerpt_quoted(a.activity), excerpt_quoted(b.activity),
					 psprintf(" of %s %s",
							  excerpt_quoted(value_of_string(list_nth(type_names, (int) type))),
							  excerpt_quoted(keyed_row_key(x))),
					 "Make ts tell them apart");
}

void
link_ties_check(LinkTies *ties, const List *type_names)
{
	(void) row_sort_finish(ties->links);
	row_block_free(&ties->last, ties->budget);
	for (const KeyedRow *row; (row = row_sort_next(ties->links));)
	{
		const KeyedRow *last = (const KeyedRow *) ties->last.data;

		CHECK_FOR_INTERRUPTS();
		if (last && rows_compare_keys(&link_order, last, row) == 0)
			check_pair(last, row, type_names);
		remember(ties, row);
	}
	row_sort_free(ties->links);
	row_block_free(&ties->last, ties->budget);
	workers_free_alone(ties->alone);
	budget_free(ties->budget, ties);
}
