#include "postgres.h"

#include "base/text/excerpt.h"
#include "pattern/run/order_faults.h"

#define CURE_TIE_BY_KEY "If they are of different cases, give the pattern a key such as [case_id]"

/* Each match of such a pattern is one row, whatever lies around it. */
static bool
ignores_order(const Pattern *pattern)
{
	ListCell *cell;

	foreach(cell, pattern->parts)
	{
		const Part *part = lfirst(cell);

		if (part->most > 1 || part->is_negated ||
			(part->kind == PART_SEQUENCE && list_length(part->children) > 1))
			return false;
	}
	return true;
}

OrderFaults
order_faults_create(const Search *search, const InputRows *rows, const Fold *fold)
{
	const RowFormat *format = rows->format;
	bool needs_order = format->prevs != NIL || !ignores_order(search->request.pattern);

	return (OrderFaults){.request = &search->request,
						 .format = format,
						 .order = rows->order,
						 .workers = fold->workers,
						 .refuses_ties = needs_order && !fold->plan->has_order,
						 .rooms = {budget_array(fold->budget, Datum, format->layout.count),
								   budget_array(fold->budget, Datum, format->layout.count)}};
}

static bool
are_alike(const OrderFaults *faults, const KeyedRow *first, const KeyedRow *second)
{
	const RowFormat *format = faults->format;
	Values a = row_values(format, first, faults->rooms[0]);
	Values b = row_values(format, second, faults->rooms[1]);

	return *row_type(format, first) == *row_type(format, second) &&
		   order_rows_are_same(format->fields, format->layout.count, a.datums, a.nulls, b.datums,
							   b.nulls);
}

/* Returns false, and keeps the fault that it has, if that is earlier. */
static bool
note_if_earliest(const OrderFaults *faults, RowBlock *fault, const KeyedRow *row)
{
	if (fault->count > 0 && rows_compare(&faults->order, (const KeyedRow *) fault->data, row) < 0)
		return false;
	row_block_clear(fault);
	(void) row_append_copy(fault, faults->workers->budget, row,
						   row_head_bytes(faults->format, row));
	return true;
}

bool
order_faults_check_tie(OrderFaults *faults, const KeyedRow *row)
{
	const KeyedRow *leader = (const KeyedRow *) faults->leader.data;
	Budget *budget = faults->workers->budget;

	Assert(faults->refuses_ties);
	Assert(faults->leader.count == 0 || rows_compare(&faults->order, leader, row) < 0);
	if (faults->leader.count == 0 || rows_compare_keys(&faults->order, leader, row) != 0)
	{
		row_block_clear(&faults->leader);
		(void) row_append_copy(&faults->leader, budget, row, keyed_row_body_bytes(row));
		return true;
	}
	if (are_alike(faults, leader, row))
		return true;
	if (note_if_earliest(faults, &faults->tie, row))
		(void) row_append_copy(&faults->tie, budget, leader,
							   row_head_bytes(faults->format, leader));
	return false;
}

void
order_faults_note_time_going_back(OrderFaults *faults, const KeyedRow *row)
{
	(void) note_if_earliest(faults, &faults->going_back, row);
}

static const char *
describe(const OrderFaults *faults, const KeyedRow *row)
{
	const char *place = psprintf("in row %llu", (unsigned long long) row->number + 1);
	int type = *row_type(faults->format, row);

	if (type == ANY_TYPE)
		return place;
	return psprintf(
		"%s %s", excerpt_quoted(value_of_string(list_nth(faults->request->pattern->types, type))),
		place);
}

static void
refuse_tie(const OrderFaults *faults, const KeyedRow *row)
{
	order_refuse_tie(describe(faults, (const KeyedRow *) ((const char *) row + row->size)),
					 describe(faults, row), "",
					 faults->request->goal == GOAL_ALERT ? CURE_TIE_BY_KEY
														 : CURE_TIE_BY_KEY
						 ". " CURE_TIE_BY_ORDER_BY);
}

static void
refuse_time_going_back(const OrderFaults *faults, const KeyedRow *row)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("ts goes back at row %llu of the source, in the order of order_by",
				   (unsigned long long) row->number + 1),
			errdetail("With WITHIN, time must not go back within a partition."),
			errhint("Begin order_by with ts, or give the pattern a key such as [case_id]."));
}

static void
raise_earliest(const OrderFaults *faults, const RowBlock *own,
			   void (*refuse)(const OrderFaults *faults, const KeyedRow *row))
{
	Workers *workers = faults->workers;
	Contribution *met = workers_gather(workers, own->data, own->bytes);
	const KeyedRow *earliest = NULL;

	for (int process = 0; process < workers->processes; process++)
	{
		const KeyedRow *row = (const KeyedRow *) met[process].data;

		if (met[process].bytes > 0 &&
			(earliest == NULL || rows_compare(&faults->order, row, earliest) < 0))
			earliest = row;
	}
	if (earliest && workers->own != LEADER)
		workers_await_failure(workers);
	if (earliest)
		refuse(faults, earliest);
	workers_free_gathered(workers, met);
}

void
order_faults_raise(OrderFaults *faults)
{
	raise_earliest(faults, &faults->tie, refuse_tie);
	raise_earliest(faults, &faults->going_back, refuse_time_going_back);
}
