#include "postgres.h"

#include "utils/builtins.h"

#include "engine/exec/row_sort.h"
#include "pattern/run/match_output.h"
#include "pattern/run/returning.h"

#define SCRATCH_BYTES 8192

struct MatchOutput
{
	const Search *search;
	const RowFormat *format;
	RowComparison event_order;
	MatchReceiver receiver;
	Workers *workers;
	Size memory;

	/*
	 * A row of the sort has the head and the number of the match's last row, and then the match's
	 * values. Its key counts the matches. A leader that is alone with one group needs no sort.
	 */
	bool needs_sort;
	RowSort *sort;
	uint64 matches;

	RowBlock values; /* of the match at hand */

	/* For GOAL_EVENTS. */
	Datum *room; /* for the fields of one row */
	CanonicalType id_type;
	Scratch scratch;

	/* For GOAL_RETURNED. */
	Returning *returning;
	RecordLayout layout;
};

MatchOutput *
match_output_create(const Search *search, const InputRows *rows, MatchReceiver receiver,
					Workers *workers, Size memory)
{
	Budget *budget = workers->budget;
	MatchOutput *output = budget_alloc(budget, sizeof(MatchOutput));
	TupleDesc columns = search->request.returned;

	*output = (MatchOutput){.search = search,
							.format = rows->format,
							.event_order = rows->order,
							.receiver = receiver,
							.workers = workers,
							.memory = memory,
							.needs_sort = !rows->is_one_group || workers->processes > 1,
							.room = budget_array(budget, Datum, rows->format->layout.count)};
	scratch_init(&output->scratch, budget, SCRATCH_BYTES);
	if (search->id_field != NO_FIELD)
		canonical_type_init(&output->id_type,
							TupleDescAttr(rows->format->fields, search->id_field)->atttypid,
							budget->context);
	if (search->request.goal == GOAL_RETURNED)
	{
		output->returning = returning_create(search, rows->format, budget);
		output->layout = record_layout(columns, columns->natts);
	}
	return output;
}

static int
compare_matches(const KeyedRow *a, const KeyedRow *b, void *event_order)
{
	if (a->number != b->number)
		return rows_compare(event_order, a, b);

	uint64 of_a = load_word(keyed_row_key(a).data);
	uint64 of_b = load_word(keyed_row_key(b).data);

	return (of_a > of_b) - (of_a < of_b);
}

void
match_output_begin(MatchOutput *output)
{
	RowComparison order = {output->event_order.has_lead, compare_matches, &output->event_order};

	if (output->workers->own == LEADER)
		output->receiver.start_again(output->receiver.state);
	if (output->sort)
		row_sort_free(output->sort);
	if (output->needs_sort)
		output->sort = row_sort_create(output->workers, order, output->memory);
}

static inline char *
append(MatchOutput *output, Size bytes)
{
	return row_block_append(&output->values, output->workers->budget, bytes);
}

static void
write_event(MatchOutput *output, const Chain *bound)
{
	const KeyedRow *row = &bound->row->keyed;
	int field = output->search->id_field;
	char number[MAXINT8LEN + 1];
	Value id = {.data = number};
	bool has_id = true;

	if (field == NO_FIELD)
		id.length = pg_ulltoa_n(row->number + 1, number);
	else
	{
		Values values = row_values(output->format, row, output->room);

		scratch_reset(&output->scratch);
		has_id = !values.nulls[field] &&
				 canonical_value(&output->id_type, values.datums[field], &output->scratch, &id);
	}

	Size id_bytes = has_id ? INTALIGN(VARHDRSZ + id.length) : 0;
	ListedEvent *event = (ListedEvent *) append(output, sizeof(ListedEvent) + id_bytes);
	text *written = (text *) (event + 1);

	*event = (ListedEvent){(int16) bound->variable, has_id};
	if (!has_id)
		return;
	memset((char *) written + id_bytes - sizeof(int32), 0, sizeof(int32));
	SET_VARSIZE(written, VARHDRSZ + id.length);
	memcpy(VARDATA(written), id.data, id.length);
}

static void
write_events(MatchOutput *output, const Match *match)
{
	ListedMatch *listed = memset(append(output, sizeof(ListedMatch)), 0, sizeof(ListedMatch));

	listed->decided_at = match->decided_at.whole;
	listed->event_count = (uint32) match->chain->length;
	listed->has_time = output->search->clock.is_time && IS_VALID_TIMESTAMP(listed->decided_at);
	listed->is_complete = match->is_complete;
	for (const Chain *chain = match->chain; chain; chain = chain->next)
	{
		CHECK_FOR_INTERRUPTS();
		write_event(output, chain);
	}
	if (output->values.bytes != ROW_ALIGN(output->values.bytes))
		memset(append(output, sizeof(int32)), 0, sizeof(int32));
}

static void
write_returned(MatchOutput *output, const Match *match)
{
	Values returned = returning_values(output->returning, match->chain);
	MemoryContext caller =
		MemoryContextSwitchTo(output->search->return_slots->context->ecxt_per_tuple_memory);
	Size bytes = record_size(&output->layout, returned.datums, returned.nulls);

	MemoryContextSwitchTo(caller);
	record_write(&output->layout, returned.datums, returned.nulls, append(output, bytes));
}

void
match_output_add(void *state, const Match *match)
{
	MatchOutput *output = state;
	RowBlock *values = &output->values;

	row_block_clear(values);
	if (output->search->request.goal == GOAL_RETURNED)
		write_returned(output, match);
	else
		write_events(output, match);
	if (!output->needs_sort)
	{
		output->receiver.give(output->receiver.state, values->data);
		return;
	}

	const KeyedRow *last = &match->chain->last->keyed;
	Size head_bytes = row_head_bytes(output->format, last);
	Value count = {.data = (const char *) &output->matches, .length = sizeof(output->matches)};
	char *body =
		keyed_row_body(row_sort_add(output->sort, count, head_bytes + values->bytes, last->number));

	memcpy(body, keyed_row_body(last), head_bytes);
	memcpy(body + head_bytes, values->data, values->bytes);
	output->matches++;
}

void
match_output_finish(MatchOutput *output)
{
	if (!output->needs_sort)
		return;
	(void) row_sort_finish(output->sort);
	for (const KeyedRow *row; (row = row_sort_next(output->sort));)
		output->receiver.give(output->receiver.state, row_record(output->format, row));
	row_sort_free(output->sort);
}
