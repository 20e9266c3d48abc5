/*
 * How a batch goes into a stream. Its rows come first, and some or all of the stored rows follow.
 *
 * 1. The append drops the rows that the stream has had before (stream_repeats.h).
 *
 * 2. It orders all the rows as episodes() would (ordering.c), and gives them Lamport timestamps. A
 *    stored stamp is a floor for the new one, and so stands in for the causes that are gone.
 *
 * 3. admit() lets a row into the window once its causes have come, or it has waited for max_wait
 *    rows. A row that comes after a waiting one waits with it.
 *
 * 4. The horizon is the last discarded row in the Lamport order. discard_late() counts a new row
 *    that falls before it as late, since the window can no longer take it.
 *
 * 5. slide() finds the window, with drift if that is asked for, and discards the rows before it.
 *
 * 6. forget_discarded() lets go of the discarded rows that no later row can depend on, and the rows
 *    that have changed are stored.
 *
 * Two discoveries make an append revise what the stream had decided. A ts with more decimals makes
 * the unit of the stamps finer (refine_stamps). And a seq that starts again in each case shows that
 * some clocks were met only by rows of other cases (begin_renumbering). Where the discarded rows
 * would be needed to put that right, the append counts rows as unmatched.
 */
#include "postgres.h"

#include "episode/order/lamport_order.h"
#include "episode/stream/stream_batch.h"
#include "episode/stream/stream_repeats.h"

/*
 * However small the window is, the stream may keep so many discarded rows that are near the
 * horizon, and the last discarded row of so many origins.
 */
#define LEAST_BORDER_ROWS 64
#define LEAST_ORIGINS 1000

typedef struct Appending
{
	Stream *stream;
	const Nearby *nearby; /* NULL if it has all the stored rows */
	OrderedEvents *ordered;
	const EventRows *rows;
	StreamRow *states;
	const OriginProgress *origins;
	uint32 *order;    /* the Lamport order */
	Moment *ceilings; /* the most that each stamp can be, in an append that makes the unit finer */
	StreamCounts counts;
} Appending;

static void
set_state(StreamRow *row, RowState state)
{
	row->has_changed |= row->state != state;
	row->state = state;
}

/*
 * Returns the rows in the Lamport order. While the unit stays the same, more rows can only raise a
 * stamp. So a stored stamp is a floor, which carries the effect of the causes that are gone.
 */
static uint32 *
stamp_and_sort(const Stream *stream, const OrderedEvents *ordered, StreamRow *states)
{
	const EventRows *rows = ordered->rows;
	Moment *stamps = budget_array(rows->budget, Moment, rows->count);

	for (uint32 row = 0; row < rows->count; row++)
		stamps[row] = states[row].stamp;
	(void) lamport_stamps(ordered->causality, lamport_unit(stream->decimals), stamps);
	for (uint32 row = 0; row < rows->count; row++)
	{
		allow_cancel(row);
		if (row_state_is_discarded(states[row].state))
			continue;
		states[row].has_changed |= moment_compare(states[row].stamp, stamps[row]) != 0;
		states[row].stamp = stamps[row];
	}
	return lamport_sort(ordered->causality, stamps);
}

static bool
lacks_a_cause(const Appending *append, uint32 row, bool renumbers)
{
	const RowLinks *links = &append->ordered->causality->links[row];
	const EventRow *event = &append->rows->rows[row];

	/*
	 * A clock may name a seq that its own case has not reached. If seq counts through all the
	 * cases, it is enough that the origin has come that far in any case.
	 */
	for (uint32 i = 0; links->clock_is_ahead && i < event->entry_count; i++)
	{
		const ClockEntry *entry = &append->rows->entries[event->first_entry + i];
		const OriginProgress *origin = &append->origins[entry->origin];

		if (entry->origin != event->origin && entry->seq > 0 &&
			(renumbers || origin->last_seq < entry->seq))
			return true;
	}
	return links->lacks_sender;
}

/*
 * Says whether the row has its causes only on the presumption that seq counts through all the
 * cases.
 */
static bool
presumes_numbering(const Appending *append, uint32 row)
{
	return lacks_a_cause(append, row, true) && !lacks_a_cause(append, row, false);
}

/*
 * That presumption has proved wrong, so the rows that it let through wait again. Those that have
 * been discarded cannot. The stream stores only whether there were any, so they count as one
 * unmatched row.
 */
static void
begin_renumbering(Appending *append)
{
	append->stream->renumbers = true;
	append->counts.unmatched += append->stream->has_presumed;
	for (uint32 row = 0; row < append->rows->count; row++)
	{
		allow_cancel(row);
		if (!row_state_is_discarded(append->states[row].state) && presumes_numbering(append, row))
			set_state(&append->states[row], ROW_WAITING);
	}
}

static bool
is_behind(const Appending *append, uint32 row)
{
	const Causality *causality = append->ordered->causality;

	for (uint32 nth = 0; nth < causality_count(causality, row); nth++)
	{
		RowState state = append->states[causality_nth(causality, row, nth)].state;

		if (state == ROW_WAITING || state == ROW_BEHIND)
			return true;
	}
	return false;
}

static void
admit(Appending *append)
{
	const Stream *stream = append->stream;

	for (uint32 place = 0; place < append->rows->count; place++)
	{
		uint32 row = append->order[place];
		StreamRow *state = &append->states[row];
		bool lacks_cause =
			state->state == ROW_WAITING && lacks_a_cause(append, row, stream->renumbers);

		allow_cancel(place);
		if (row_state_is_discarded(state->state))
			continue;
		if (!lacks_cause || stream->totals.accepted - state->arrival >= stream->max_wait)
		{
			append->counts.unmatched += lacks_cause;
			set_state(state, is_behind(append, row) ? ROW_BEHIND : ROW_KEPT);
		}
		append->counts.waiting += state->state != ROW_KEPT;
	}
}

/* Returns the last discarded row in the Lamport order, or NO_ROW as its row if there is none. */
static StampedRow
find_horizon(const Appending *append)
{
	StampedRow horizon = {.row = NO_ROW};

	for (uint32 row = 0; row < append->rows->count; row++)
	{
		StampedRow this = {append->states[row].stamp, row};

		allow_cancel(row);
		if (row_state_is_discarded(append->states[row].state) &&
			(horizon.row == NO_ROW || lamport_compare(append->rows, &this, &horizon) > 0))
			horizon = this;
	}
	return horizon;
}

/*
 * A time with more decimals makes the unit finer, and so lowers stamps that have been stored. They
 * are found again from the rows that are left, which may be too low where a forgotten row raised
 * them. No forgotten row's stamp is past the horizon, which gives each stamp a ceiling.
 */
static void
refine_stamps(Appending *append, int decimals)
{
	const EventRows *rows = append->rows;
	const Causality *causality = append->ordered->causality;
	StampedRow horizon = find_horizon(append);
	Moment unit = lamport_unit(decimals);
	Moment reach = moment_add(horizon.stamp, unit);
	Moment *stamps = lamport_stamps(causality, unit, NULL);

	append->stream->decimals = decimals;
	for (uint32 row = 0; row < rows->count; row++)
	{
		StreamRow *state = &append->states[row];
		Moment stored = state->stamp;

		allow_cancel(row);
		state->has_changed |= moment_compare(stored, stamps[row]) != 0;
		state->stamp = stamps[row];
		stamps[row] = moment_is_before(stored, reach) ? stored : reach;
	}

	/*
	 * The rows of a single chain keep their order whatever their stamps are, so none is in doubt.
	 */
	if (horizon.row != NO_ROW && causality->chains.count > 1)
		append->ceilings = lamport_stamps(causality, unit, stamps);
}

/*
 * A stamp is in doubt if it is below its ceiling, since a forgotten row may have raised it. Such a
 * row counts as unmatched, unless even its ceiling is well before the horizon. So does each row of
 * the reference block, because the old stamps chose that block.
 */
static void
count_doubtful_stamps(Appending *append)
{
	StampedRow horizon = find_horizon(append);
	Moment unit = lamport_unit(append->stream->decimals);

	for (uint32 row = 0; row < append->rows->count; row++)
	{
		const StreamRow *state = &append->states[row];

		allow_cancel(row);
		append->counts.unmatched +=
			state->state == ROW_REFERENCE ||
			(moment_is_before(state->stamp, append->ceilings[row]) &&
			 !moment_is_before(moment_add(append->ceilings[row], unit), horizon.stamp));
	}
}

static void
discard_late(Appending *append)
{
	StampedRow horizon = find_horizon(append);

	for (uint32 row = 0; horizon.row != NO_ROW && row < append->rows->count; row++)
	{
		StampedRow this = {append->states[row].stamp, row};

		allow_cancel(row);
		if (append->states[row].state != ROW_KEPT ||
			lamport_compare(append->rows, &this, &horizon) > 0)
			continue;
		set_state(&append->states[row], ROW_DISCARDED);
		append->counts.late++;
	}
}

static uint32
select_rows(const uint32 *order, uint32 count, const StreamRow *states, RowState state, uint32 *to)
{
	uint32 selected = 0;

	for (uint32 place = 0; place < count; place++)
	{
		allow_cancel(place);
		if (states[order[place]].state == state)
			to[selected++] = order[place];
	}
	return selected;
}

/*
 * Finds the window with drift, from a line that lacks some rows of its complete blocks. Returns
 * false unless those blocks are as they were, and none is complete or discarded now that was not
 * before.
 */
static bool
find_within_block(const Appending *append, const uint32 *line, uint32 count, uint32 referred,
				  Window *window)
{
	const Stream *stream = append->stream;
	const Nearby *nearby = append->nearby;
	uint64 last_events = stream->request.window.last_events;
	uint32 block = stream->request.window.drift_block;
	uint32 before = referred + nearby->kept;
	uint32 now = nearby->unread + count;
	uint32 slid = now - Min(now, last_events);

	if (now < before || now / block != before / block || slid - slid % block != referred ||
		now % block >= count ||
		append->states[line[count - now % block - 1]].place != nearby->block_end)
		return false;
	*window =
		(Window){.start = now - Min((uint64) stream->window_events + now - before, last_events),
				 .latest_drift = stream->latest_drift,
				 .settled = referred};
	return true;
}

/*
 * The reference block followed by the kept rows gives the same window as the whole history would.
 * Returns false if that needs rows which were not read.
 */
static bool
slide(Appending *append)
{
	const EpisodeRequest *request = &append->stream->request;
	uint32 all = append->rows->count;
	uint32 *line = budget_array(append->rows->budget, uint32, all);
	uint32 referred = select_rows(append->order, all, append->states, ROW_REFERENCE, line);
	uint32 count =
		referred + select_rows(append->order, all, append->states, ROW_KEPT, line + referred);
	uint32 unread = append->nearby ? append->nearby->unread : 0;
	WindowRule rule = request->window;
	Window window;

	/* A block of both kinds of row might not be in a topological order. */
	if (referred != 0 && referred != rule.drift_block)
		stream_refuse_damaged(append->stream, "has a reference block of the wrong size");

	/* The unread rows stay in the window, which leaves that much less room for the others. */
	rule.last_events -= rule.drift_block == 0 ? unread : 0;
	if (rule.drift_block == 0 || unread == 0)
		window = window_find(append->ordered->maker, line, count, rule, request->wanted);
	else if (!find_within_block(append, line, count, referred, &window))
		return false;
	for (uint32 place = 0; place < window.settled; place++)
	{
		bool is_reference =
			place >= window.reference && place - window.reference < request->window.drift_block;

		allow_cancel(place);
		if (append->rows->shape.has_cases && !append->stream->renumbers)
			append->stream->has_presumed |= presumes_numbering(append, line[place]);
		set_state(&append->states[line[place]], is_reference ? ROW_REFERENCE : ROW_DISCARDED);
	}

	/*
	 * If kept rows have gone back to waiting, the window shrinks. It must not reach into the
	 * reference block instead.
	 */
	append->stream->window_events = unread + count - Max(window.start, referred);
	append->stream->latest_drift = window.latest_drift;
	return true;
}

/*
 * A discarded row can raise the stamp of a later one past the horizon only if its own stamp is
 * within one unit of the horizon's, so only those are kept. Each origin's last discarded row is
 * kept too, to recognize a retry, and time that goes back.
 */
static void
forget_discarded(Appending *append)
{
	const EventRows *rows = append->rows;
	StampedRow horizon = find_horizon(append);
	Moment unit = lamport_unit(append->stream->decimals);
	uint32 *last = budget_array0(rows->budget, uint32, name_set_count(&rows->names)); /* plus 1 */
	uint64 room = Max(append->stream->request.window.last_events, LEAST_BORDER_ROWS);
	uint64 origin_room = Max(append->stream->request.window.last_events, LEAST_ORIGINS);

	for (uint32 place = 0; place < rows->count; place++)
	{
		uint32 row = append->order[place];
		uint32 *origins = &last[rows->rows[row].origin];

		allow_cancel(place);
		if (row_state_is_discarded(append->states[row].state) &&
			(*origins == 0 || !rows->shape.has_seq ||
			 rows->rows[*origins - 1].seq <= rows->rows[row].seq))
			*origins = row + 1;
	}
	for (uint32 place = rows->count; place-- > 0;)
	{
		uint32 row = append->order[place];
		StreamRow *state = &append->states[row];

		allow_cancel(place);
		if (state->state != ROW_DISCARDED || row == horizon.row)
			continue;
		if (origin_room > 0 && last[rows->rows[row].origin] == row + 1)
			origin_room--;
		else if (room > 0 && !moment_is_before(moment_add(state->stamp, unit), horizon.stamp))
			room--;
		else
			state->state = ROW_GONE;
	}
}

/* A stamp could then rise by way of that row, in rows that were not read. */
static bool
has_cause_of_discarded(const Appending *append)
{
	const Causality *causality = append->ordered->causality;

	for (uint32 row = 0; row < append->rows->count; row++)
	{
		allow_cancel(row);
		if (!row_state_is_discarded(append->states[row].state))
			continue;
		for (uint32 nth = 0; nth < causality_count(causality, row); nth++)
			if (!row_state_is_discarded(append->states[causality_nth(causality, row, nth)].state))
				return true;
	}
	return false;
}

static bool
take_steps(Appending *append, LoadedRows *stored)
{
	Stream *stream = append->stream;
	const Nearby *nearby = append->nearby;
	EventRows *rows = stored->rows;
	Repeats repeats = stream_skip_repeats(stream, rows, stored->states);
	int decimals = lamport_decimals(rows);
	bool begins_renumbering = repeats.renumbers && !stream->renumbers;

	append->rows = rows;
	append->states = stored->states;
	append->origins = repeats.origins;
	append->counts.late = repeats.unproven;
	for (uint32 row = 0; row < rows->count && rows->rows[row].number > 0; row++)
		append->states[row].arrival = stream->totals.accepted + ++append->counts.accepted;
	if (append->counts.accepted == 0)
		return true;
	stream->totals.accepted += append->counts.accepted;
	append->ordered = request_order(&stream->request, rows);
	if (nearby &&
		(decimals > stream->decimals || begins_renumbering || has_cause_of_discarded(append)))
		return false;
	if (decimals > stream->decimals)
		refine_stamps(append, decimals);
	if (begins_renumbering)
		begin_renumbering(append);
	append->order = stamp_and_sort(stream, append->ordered, append->states);
	admit(append);
	discard_late(append);
	if (!slide(append))
		return false;
	if (append->ceilings)
		count_doubtful_stamps(append);
	forget_discarded(append);

	int64 oldest = nearby ? nearby->oldest_place : stream_rows_oldest_place(stream, rows->count);
	int64 first_place = stream_rows_save(stream, stored, oldest);

	stream->first_place = nearby ? oldest : first_place;
	stream->totals.waiting = append->counts.waiting;
	return true;
}

bool
stream_batch_take(Stream *stream, LoadedRows *stored, const Nearby *nearby, StreamCounts *counts)
{
	Stream changed = *stream;
	Appending append = {.stream = &changed, .nearby = nearby};

	if (!take_steps(&append, stored))
		return false;
	*stream = changed;
	*counts = append.counts;
	return true;
}
