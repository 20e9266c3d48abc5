#include "postgres.h"

#include "base/text/excerpt.h"
#include "episode/order/causality.h"
#include "episode/order/skew.h"

/*
 * How many rows of another chain the clocks have put before the current row. Along a chain this
 * only grows.
 */
typedef struct Reach
{
	uint32 of_chain; /* the chain that this was last used for, plus 1 */
	uint32 end;      /* among the chains' rows */
} Reach;

typedef struct Linker
{
	Causality *causality;
	const EventRow *rows;
	const Chains *chains;
	SkewLine line; /* zeros without max_skew */
	Effort *effort;
	uint32 cause_count;
	Size cause_capacity;

	/*
	 * By name: the row that sent the message, and the chain of the origin, each plus 1. They are
	 * not cleared between cases, so a reader must check that the entry is of its own case.
	 */
	uint32 *sender;
	uint32 *chain_of_origin;

	Reach *reach; /* by chain */
} Linker;

void
causality_refuse_too_many(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the events can have at most %u causes in all", PG_UINT32_MAX),
			errhint("Give a case_id, leave max_skew out, or read fewer events."));
}

static inline void
reserve_causes(Linker *linker, uint32 more)
{
	Causality *causality = linker->causality;

	if (unlikely(more > PG_UINT32_MAX - linker->cause_count))
		causality_refuse_too_many();
	budget_reserve(causality->rows->budget, causality->causes, linker->cause_capacity,
				   (Size) linker->cause_count + more);
}

static inline void
add_cause(Linker *linker, uint32 row, uint32 cause)
{
	Assert(cause != row && linker->rows[cause].case_id == linker->rows[row].case_id);
	reserve_causes(linker, 1);
	linker->causality->causes[linker->cause_count++] = cause;
}

static inline uint32
sender_in_case(const Linker *linker, uint32 message, uint32 case_id)
{
	uint32 row = linker->sender[message] - 1;

	return row != NO_ROW && linker->rows[row].case_id == case_id ? row : NO_ROW;
}

static uint32
first_row_of_case(const EventRows *rows, uint32 case_id)
{
	uint32 row = 0;

	while (rows->rows[row].case_id != case_id)
		row++;
	return row;
}

static void
note_chain(Linker *linker, uint32 chain)
{
	const Buckets *members = &linker->chains->rows;
	const EventRows *rows = linker->causality->rows;

	linker->chain_of_origin[linker->rows[members->items[members->starts[chain]]].origin] =
		chain + 1;
	for (uint32 at = members->starts[chain]; at < members->starts[chain + 1]; at++)
	{
		const EventRow *row = &linker->rows[members->items[at]];

		allow_cancel(at);
		chains_prefetch(linker->rows, members->items + at, members->starts[chain + 1] - at);
		if (row->sent == NO_VALUE)
			continue;

		uint32 other = sender_in_case(linker, row->sent, row->case_id);

		if (other != NO_ROW &&
			rows_defer_fault(rows, FAULT_MESSAGE, first_row_of_case(rows, row->case_id)))
			return;
		if (other != NO_ROW)
			ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
					errmsg("two events send the message %s",
						   excerpt_quoted(rows_name(rows, row->sent))),
					errdetail("They are %s and %s.", rows_describe(rows, other),
							  rows_describe(rows, members->items[at])),
					errhint("Each message needs an id of its own. Several rows may receive it."));
		linker->sender[row->sent] = members->items[at] + 1;
	}
}

static void
link_by_clock(Linker *linker, uint32 chain, uint32 row, const ClockEntry *entry)
{
	const Buckets *members = &linker->chains->rows;
	uint32 other = linker->chain_of_origin[entry->origin] - 1;
	bool *is_ahead = &linker->causality->links[row].clock_is_ahead;

	if (other == chain)
		return;
	if (other == NO_VALUE || linker->chains->case_of[other] != linker->chains->case_of[chain])
	{
		*is_ahead |= entry->seq > 0;
		return;
	}

	Reach *reach = &linker->reach[other];

	if (reach->of_chain != chain + 1)
		*reach = (Reach){chain + 1, members->starts[other]};

	uint32 low = reach->end;
	uint32 high = members->starts[other + 1];

	*is_ahead |= entry->seq > Max(linker->rows[members->items[high - 1]].seq, 0);

	/* An entry is usually close to the last one, so this is a galloping search from there. */
	for (uint32 stride = 1; low < high; stride *= 2)
	{
		uint32 probe = low + Min(stride - 1, (high - low) / 2);

		if (linker->rows[members->items[probe]].seq <= entry->seq)
			low = probe + 1;
		else
			high = probe;
		stride = Min(stride, high - low);
	}

	/* A cause adds nothing unless it is later on its chain than those of the earlier rows. */
	if (low > reach->end)
		add_cause(linker, row, members->items[low - 1]);
	reach->end = low;
}

/*
 * Of the rows that the skew puts before this one, the last of each other chain is a cause. It adds
 * nothing if the skew puts it before the chain's previous row too, or before the very last of those
 * rows. A stream cannot rely on that last row, which it may have discarded.
 */
static void
link_by_skew(Linker *linker, uint32 chain, uint32 row, uint32 previous)
{
	const SkewLine *line = &linker->line;
	uint32 end = line->passed_end[row];
	uint32 first = previous == NO_ROW ? line->case_starts[linker->chains->case_of[chain]]
									  : line->passed_end[previous];

	if (first == end)
		return;
	if (!linker->causality->rows->is_of_stream)
		first = Max(first, line->passed_end[line->rows[end - 1].row]);
	effort_spend(linker->effort, end - first);
	reserve_causes(linker, Min(end - first, linker->chains->count));

	uint32 *causes = linker->causality->causes;
	uint32 count = linker->cause_count;

	/* A branch could not predict which are causes, so the next overwrites one that is not. */
	for (const LinedRow *lined = line->rows + first; lined < line->rows + end; lined++)
	{
		causes[count] = lined->row;
		count += (lined->next >= end) & (lined->chain != chain);
	}
	linker->cause_count = count;
}

static void
link_chain(Linker *linker, uint32 chain)
{
	const Buckets *members = &linker->chains->rows;
	const ClockEntry *entries = linker->causality->rows->entries;
	uint32 previous = NO_ROW;

	for (uint32 at = members->starts[chain]; at < members->starts[chain + 1]; at++)
	{
		uint32 row = members->items[at];
		const EventRow *event = &linker->rows[row];
		RowLinks *links = &linker->causality->links[row];

		chains_prefetch(linker->rows, members->items + at, members->starts[chain + 1] - at);
		if (members->starts[chain + 1] - at > CHAIN_PREFETCH_DISTANCE)
			__builtin_prefetch(
				&linker->causality->links[members->items[at + CHAIN_PREFETCH_DISTANCE]], 1);
		*links = (RowLinks){.previous = previous, .first_cause = linker->cause_count};
		previous = row;
		if (event->received != NO_VALUE)
		{
			uint32 sender = sender_in_case(linker, event->received, event->case_id);

			links->lacks_sender = sender == NO_ROW;
			if (sender != NO_ROW && sender != row)
				add_cause(linker, row, sender);
		}
		for (uint32 i = 0; i < event->entry_count; i++)
			link_by_clock(linker, chain, row, &entries[event->first_entry + i]);
		if (linker->line.rows)
			link_by_skew(linker, chain, row, links->previous);
		links->cause_count = linker->cause_count - links->first_cause;
		linker->effort->events_done++;
		effort_spend(linker->effort, event->entry_count + 1);
	}
}

Causality *
causality_find(EventRows *rows, const Chains *found, const Moment *max_skew, Effort *effort)
{
	Budget *budget = rows->budget;
	Causality *causality = budget_alloc(budget, sizeof(Causality));

	*causality = (Causality){
		.rows = rows, .chains = *found, .links = budget_array(budget, RowLinks, rows->count)};

	const Chains *chains = &causality->chains;
	Linker linker = {.causality = causality,
					 .rows = rows->rows,
					 .chains = chains,
					 .effort = effort,
					 .sender = budget_array0(budget, uint32, name_set_count(&rows->names)),
					 .chain_of_origin = budget_array0(budget, uint32, name_set_count(&rows->names)),
					 .reach = budget_array0(budget, Reach, chains->count)};

	if (max_skew)
		linker.line = skew_line_up(rows, chains, *max_skew);
	for (const uint32 *starts = chains->of_case.starts;
		 starts < chains->of_case.starts + chains->case_count && !rows_have_fault(rows); starts++)
	{
		for (uint32 at = starts[0]; at < starts[1] && !rows_have_fault(rows); at++)
			note_chain(&linker, chains->of_case.items[at]);
		for (uint32 at = starts[0]; at < starts[1]; at++)
			link_chain(&linker, chains->of_case.items[at]);
	}
	budget_free(budget, linker.sender);
	budget_free(budget, linker.chain_of_origin);
	budget_free(budget, linker.reach);
	skew_line_free(&linker.line, budget);
	return causality;
}
