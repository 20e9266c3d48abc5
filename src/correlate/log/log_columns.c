#include "postgres.h"

#include "base/containers/member_set.h"
#include "correlate/log/event_places.h"
#include "correlate/log/log_columns.h"
#include "correlate/log/log_store.h"
#include "engine/source/attribute.h"

static inline uint32
count_bits_below(uint64 word, uint32 bit)
{
	return word_count(word & ((UINT64CONST(1) << bit) - 1));
}

/* The contents are valid until the next piece is fetched. */
static void *
fetch(const LogStore *store, const LogPiece *piece)
{
	CHECK_FOR_INTERRUPTS();
	return tape_store_fetch(&store->shared.stores[piece->writer], piece->place, piece->bytes);
}

#define for_each_piece(piece, store, series)                                                       \
	for (const LogPiece *(piece) = (store)->pieces + (store)->starts[series];                      \
		 (piece) < (store)->pieces + (store)->starts[(series) + 1]; (piece)++)

/* Returns where the events that the piece may have end, among those from `first` on. */
static uint32
end_of_events(const LogStore *store, const LogPiece *piece, uint32 most, const uint32 *events,
			  uint32 first, uint32 count)
{
	uint32 end = piece->first_event + most;

	if (piece + 1 < store->pieces + store->starts[piece->series + 1])
		end = Min(end, piece[1].first_event);
	while (first < count && events[first] < end)
		first++;
	return first;
}

void
encoded_log_cells(const EncodedLog *log, int column, uint32 *events, uint32 *ids)
{
	for_each_piece(piece, log->store, series_of_ids(column))
	{
		Stripe *stripe = fetch(log->store, piece);
		uint32 first_event = piece->first_event;
		uint32 cells = stripe->cells;

		if (cells == STRIPE_EVENTS)
			for (uint32 cell = 0; cell < STRIPE_EVENTS; cell++)
				events[cell] = first_event + cell;
		else
			stripe_events_from(stripe, first_event, events);
		memcpy(ids, stripe_ids(stripe), cells * sizeof(uint32));
		events += cells;
		ids += cells;
	}
}

void
encoded_log_all_ids(const EncodedLog *log, int column, uint32 *ids)
{
	memset(ids, 0xFF, log->events * sizeof(uint32));
	for_each_piece(piece, log->store, series_of_ids(column))
		stripe_spread(fetch(log->store, piece), ids + piece->first_event);
}

static void
look_up_ids(Stripe *stripe, uint32 first_event, const uint32 *events, uint32 count, uint32 *ids)
{
	const uint32 *cells = stripe_ids(stripe);
	const uint16 *before = cells_before_blocks(stripe);
	uint64 filled = stripe->filled_blocks;

	if (stripe->cells == STRIPE_EVENTS)
	{
		for (uint32 i = 0; i < count; i++)
			ids[i] = cells[events[i] - first_event];
		return;
	}
	for (uint32 i = 0; i < count; i++)
	{
		uint32 block = (events[i] - first_event) / BLOCK_EVENTS;
		uint32 bit = (events[i] - first_event) % BLOCK_EVENTS;

		if ((filled >> block & 1) == 0)
		{
			ids[i] = NO_VALUE;
			continue;
		}

		uint32 stored = filled == PG_UINT64_MAX ? block : count_bits_below(filled, block);
		uint64 present = stripe->present[stored];

		/* Nulls come as they please, so a branch would be mispredicted. A null reads some id. */
		ids[i] = cells[before[stored] + count_bits_below(present, bit)] |
				 ((uint32) (present >> bit & 1) - 1);
	}
}

void
encoded_log_ids(const EncodedLog *log, int column, const uint32 *events, uint32 count, uint32 *ids)
{
	uint32 done = 0;

	StaticAssertStmt(NO_VALUE == 0xFFFFFFFF, "setting all bits must give NO_VALUE");
	for_each_piece(piece, log->store, series_of_ids(column))
	{
		for (; done < count && events[done] < piece->first_event; done++)
			ids[done] = NO_VALUE;

		uint32 end = end_of_events(log->store, piece, STRIPE_EVENTS, events, done, count);

		if (end > done)
			look_up_ids(fetch(log->store, piece), piece->first_event, events + done, end - done,
						ids + done);
		done = end;
	}
	for (; done < count; done++)
		ids[done] = NO_VALUE;
}

static void
look_up_keys(const LogStore *store, int column, const uint32 *events, uint32 count, int64 *keys)
{
	uint32 done = 0;

	for_each_piece(piece, store, series_of_keys(column))
	{
		for (; done < count && events[done] < piece->first_event; done++)
			keys[done] = NO_SORT_KEY;

		uint32 end = end_of_events(store, piece, piece->bytes / sizeof(int64), events, done, count);
		const int64 *stored = end > done ? fetch(store, piece) : NULL;

		for (; done < end; done++)
			keys[done] = stored[events[done] - piece->first_event];
	}
	for (; done < count; done++)
		keys[done] = NO_SORT_KEY;
}

void
encoded_log_sort_keys(const EncodedLog *log, int column, const uint32 *events, uint32 count,
					  int64 *keys)
{
	if (column != REQUESTED_ORDER)
	{
		look_up_keys(log->store, column, events, count, keys);
		return;
	}
	for (uint32 i = 0; i < count; i++)
	{
		uint32 place = event_place(log->order, events[i]);

		allow_cancel(i);
		keys[i] = place == UNTIMED ? NO_SORT_KEY : place;
	}
}

uint32 *
encoded_log_events_in_order(const EncodedLog *log)
{
	const uint32 *places = log->order->of_event;
	uint32 *events = places ? budget_array(log->workers->budget, uint32, log->events) : NULL;
	uint32 next_untimed = log->timed_events;

	for (uint32 event = 0; places && event < log->events; event++)
	{
		allow_cancel(event);
		events[places[event] != UNTIMED ? places[event] : next_untimed++] = event;
	}
	return events;
}

bool
encoded_log_has_time(const EncodedLog *log, uint32 event)
{
	return event_place(log->order, event) != UNTIMED;
}

bool
encoded_log_is_undecided(const EncodedLog *log, uint32 a, uint32 b)
{
	const uint32 *ranks = log->order->ranks;

	return ranks ? ranks[a] == ranks[b] : log->order->all_tie;
}

static int
compare_with_column(const void *attribute, const void *column)
{
	return attribute_compare(attribute, ((const LogColumn *) column)->attribute);
}

int
encoded_log_column(const EncodedLog *log, const Attribute *attribute)
{
	const LogColumn *found =
		bsearch(attribute, log->columns, log->column_count, sizeof(LogColumn), compare_with_column);

	Assert(found != NULL);
	return (int) (found - log->columns);
}
