#include "postgres.h"

#include "episode/stream/kept_events.h"

/* Numbers the pairs as they come. */
static uint32
number_pair(pairs_hash *table, uint32 first, uint32 second, bool *is_known)
{
	PairEntry *entry = pairs_insert(table, pair_key(first, second), is_known);

	if (!*is_known)
		entry->value = table->members - 1;
	return entry->value;
}

KeptEvents *
kept_events_create(const Stream *stream, Budget *budget)
{
	EpisodeRequest request = stream_read_request(stream);
	KeptEvents *kept = budget_alloc(budget, sizeof(KeptEvents));

	*kept = (KeptEvents){.budget = budget,
						 .shape = stream->shape,
						 .chain_of = pair_table_create(budget),
						 .lane_of = pair_table_create(budget),
						 .message_of = pair_table_create(budget)};
	kept->rules = request_rules(&request, stream->shape, budget);
	name_set_init(&kept->activities, budget);
	name_set_init(&kept->origins, budget);
	name_set_init(&kept->case_names, budget);
	name_set_init(&kept->message_names, budget);
	budget_reserve(budget, kept->clocks, kept->clock_capacity, 1);
	kept->clocks[kept->clock_entries++] = 0;
	return kept;
}

uint32
kept_events_origin(KeptEvents *kept, const EventRows *rows, uint32 origin)
{
	return name_set_add(&kept->origins, rows_name(rows, origin));
}

static uint32
case_named(KeptEvents *kept, const EventRows *rows, uint32 case_id)
{
	uint32 known = name_set_count(&kept->case_names);

	if (known > 0 && !kept->shape.has_cases)
		return 0;

	uint32 number = name_set_add(&kept->case_names, rows_name(rows, case_id));

	budget_reserve(kept->budget, kept->cases, kept->case_capacity, (Size) number + 1);
	if (number == known)
		kept->cases[number] = (KeptCase){.events = 0};
	return number;
}

static uint32
chain_in_case(KeptEvents *kept, uint32 case_id, uint32 origin)
{
	bool is_known;
	uint32 chain = number_pair(kept->chain_of, case_id, origin, &is_known);

	budget_reserve(kept->budget, kept->chains, kept->chain_capacity, (Size) chain + 1);
	if (!is_known)
		kept->chains[chain] = (KeptChain){.named_seq = PG_INT64_MIN,
										  .case_id = case_id,
										  .origin = origin,
										  .column = NO_VALUE,
										  .last_lane = NO_VALUE};
	return chain;
}

uint32
kept_events_chain(KeptEvents *kept, const EventRows *rows, uint32 case_id, uint32 origin)
{
	return chain_in_case(kept, case_named(kept, rows, case_id),
						 kept_events_origin(kept, rows, origin));
}

static uint32
message_in_case(KeptEvents *kept, uint32 case_id, Value name)
{
	bool is_known;
	uint32 message =
		number_pair(kept->message_of, case_id, name_set_add(&kept->message_names, name), &is_known);

	budget_reserve(kept->budget, kept->messages, kept->message_capacity, (Size) message + 1);
	if (!is_known)
		kept->messages[message] = (KeptMessage){NO_KEPT_EVENT, NO_KEPT_EVENT};
	return message;
}

uint32
kept_events_message(KeptEvents *kept, const EventRows *rows, uint32 case_id, uint32 message)
{
	return message_in_case(kept, case_named(kept, rows, case_id), rows_name(rows, message));
}

typedef struct ChainLimit
{
	const KeptEvents *kept;
	int64 seq;
	Moment time;
} ChainLimit;

static inline bool
is_past_seq(const void *state, uint32 event)
{
	const ChainLimit *limit = state;

	return event >= limit->kept->first && limit->kept->events[event].seq > limit->seq;
}

static inline bool
is_within_skew(const void *state, uint32 event)
{
	const ChainLimit *limit = state;
	const KeptEvents *kept = limit->kept;

	return event >= kept->first &&
		   !moment_is_before(moment_add(kept->events[event].time, kept->rules.max_skew),
							 limit->time);
}

uint32
kept_events_up_to(KeptEvents *kept, uint32 chain, int64 seq)
{
	EventList *list = &kept->chains[chain].events;
	ChainLimit limit = {.kept = kept, .seq = seq};
	uint32 event = event_list_at(list, event_list_find(list, is_past_seq, &limit) - 1);

	return kept_events_is_live(kept, event) ? event : NO_KEPT_EVENT;
}

static void
add_edge(KeptEvents *kept, uint32 cause, uint32 effect)
{
	if (unlikely(kept->edge_count == NO_EDGE))
		causality_refuse_too_many();
	budget_reserve(kept->budget, kept->edges, kept->edge_capacity, (Size) kept->edge_count + 1);
	kept->edges[kept->edge_count] = (KeptEdge){cause, effect, kept->events[cause].last_effect};
	kept->events[cause].last_effect = kept->edge_count++;
}

/* The event shares the clock of its chain's previous one until a cause adds to that. */
static uint32 *
own_clock(KeptEvents *kept, uint32 event, Size place)
{
	uint32 columns = kept_case_of(kept, event)->chains.count;

	if (kept->events[event].clock == place)
		return kept->clocks + place + 1;
	kept->clock_entries += 1 + columns;
	budget_reserve(kept->budget, kept->clocks, kept->clock_capacity, kept->clock_entries);
	kept->clocks[place] = columns;
	for (uint32 column = 0; column < columns; column++)
		kept->clocks[place + 1 + column] = kept_clock_at(kept, event, column);
	kept->events[event].clock = place;
	return kept->clocks + place + 1;
}

/* `place` is where the event's clock goes if it needs one of its own. */
static void
add_cause(KeptEvents *kept, uint32 event, uint32 cause, Size place)
{
	if (!kept_events_is_live(kept, cause) || kept->events[cause].chain == kept->events[event].chain)
		return;

	uint32 its_column = kept_chain_of(kept, cause)->column;

	if (kept_clock_at(kept, event, its_column) > cause)
		return;

	uint32 *clock = own_clock(kept, event, place);
	const uint32 *known = kept->clocks + kept->events[cause].clock;

	for (uint32 column = 0; column < known[0]; column++)
		clock[column] = Max(clock[column], known[1 + column]);
	clock[its_column] = cause + 1;
	add_edge(kept, cause, event);
}

static void
link_causes(KeptEvents *kept, uint32 event, const EventRows *rows, const EventRow *row)
{
	uint32 case_id = kept_chain_of(kept, event)->case_id;
	const EventList *chains = &kept->cases[case_id].chains;
	Size place = kept->clock_entries;

	if (row->received != NO_VALUE)
	{
		uint32 message = message_in_case(kept, case_id, rows_name(rows, row->received));

		kept->messages[message].last_receiver = event;
		add_cause(kept, event, kept->messages[message].sender, place);
	}
	for (uint32 i = 0; i < row->entry_count; i++)
	{
		const ClockEntry *entry = &rows->entries[row->first_entry + i];
		uint32 chain = chain_in_case(kept, case_id, kept_events_origin(kept, rows, entry->origin));

		CHECK_FOR_INTERRUPTS();
		if (entry->origin == row->origin)
			continue;
		kept->chains[chain].named_seq = Max(kept->chains[chain].named_seq, entry->seq);
		add_cause(kept, event, kept_events_up_to(kept, chain, entry->seq), place);
	}
	for (uint32 column = 0; kept->rules.has_skew && column < chains->count; column++)
	{
		EventList *list = &kept->chains[chains->items[column]].events;
		ChainLimit limit = {.kept = kept, .time = row->time};

		CHECK_FOR_INTERRUPTS();
		add_cause(kept, event,
				  event_list_at(list, event_list_find(list, is_within_skew, &limit) - 1), place);
	}
}

static void
add_to_lane(KeptEvents *kept, uint32 event)
{
	LinkedEvent *its = &kept->events[event];
	KeptChain *chain = kept_chain_of(kept, event);
	bool is_known;

	if (its->activity == NO_EPISODE_ACTIVITY)
		return;
	its->lane = number_pair(kept->lane_of, its->chain, its->activity, &is_known);
	budget_reserve(kept->budget, kept->lanes, kept->lane_capacity, (Size) its->lane + 1);
	if (!is_known)
	{
		kept->lanes[its->lane] = (Lane){.activity = its->activity, .earlier = chain->last_lane};
		chain->last_lane = its->lane;
	}
	event_list_add(&kept->lanes[its->lane].events, event, kept->budget);
}

static void
make_lanes(KeptEvents *kept, KeptCase *one)
{
	one->has_lanes = true;
	for (uint32 column = 0; column < one->chains.count; column++)
	{
		const EventList *events = &kept->chains[one->chains.items[column]].events;

		for (uint32 place = 0; place < events->count; place++)
		{
			allow_cancel(place);
			add_to_lane(kept, events->items[place]);
		}
	}
}

void
kept_events_push(KeptEvents *kept, const EventRows *rows, const EventRow *row,
				 const StreamRow *state)
{
	uint32 chain = kept_events_chain(kept, rows, row->case_id, row->origin);
	uint32 case_id = kept->chains[chain].case_id;
	KeptCase *one = &kept->cases[case_id];
	uint32 previous =
		event_list_at(&kept->chains[chain].events, kept->chains[chain].events.count - 1);
	uint32 event = kept->end++;

	budget_reserve(kept->budget, kept->events, kept->event_capacity, kept->end);
	kept->events[event] = (LinkedEvent){.stamp = state->stamp,
										.time = row->time,
										.seq = row->seq,
										.place = state->place,
										.clock = EMPTY_CLOCK,
										.chain = chain,
										.activity = NO_EPISODE_ACTIVITY,
										.sent = NO_VALUE,
										.lane = NO_VALUE,
										.first_cause = kept->edge_count,
										.last_effect = NO_EDGE};
	if (row->activity != NO_EPISODE_ACTIVITY)
		kept->events[event].activity = name_set_add(&kept->activities, rows_activity(rows, row));
	if (kept->chains[chain].column == NO_VALUE)
	{
		kept->chains[chain].column = one->chains.count;
		event_list_add(&one->chains, chain, kept->budget);
	}
	if (kept_events_is_live(kept, previous))
	{
		kept->events[event].clock = kept->events[previous].clock;
		add_edge(kept, previous, event);
	}
	link_causes(kept, event, rows, row);
	if (row->sent != NO_VALUE)
	{
		kept->events[event].sent = message_in_case(kept, case_id, rows_name(rows, row->sent));
		kept->messages[kept->events[event].sent].sender = event;
	}
	event_list_add(&kept->chains[chain].events, event, kept->budget);
	one->events++;
	if (one->has_lanes)
		add_to_lane(kept, event);
	else if (one->events >= LARGE_CASE_EVENTS && one->chains.count > 1)
		make_lanes(kept, one);
}

void
kept_events_pop(KeptEvents *kept)
{
	uint32 event = --kept->end;
	const LinkedEvent *its = &kept->events[event];

	Assert(event >= kept->first);

	/* Only an edge from another chain gives it a clock of its own, and such edges come last. */
	if (kept->edge_count > its->first_cause &&
		kept->events[kept->edges[kept->edge_count - 1].cause].chain != its->chain)
		kept->clock_entries = its->clock;
	while (kept->edge_count > its->first_cause)
	{
		const KeptEdge *edge = &kept->edges[--kept->edge_count];

		kept->events[edge->cause].last_effect = edge->earlier;
	}
	if (its->sent != NO_VALUE)
		kept->messages[its->sent].sender = NO_KEPT_EVENT;
	if (its->lane != NO_VALUE)
		kept->lanes[its->lane].events.count--;
	kept_chain_of(kept, event)->events.count--;
	kept_case_of(kept, event)->events--;
}

static LamportKey
key_of(const KeptEvents *kept, uint32 event)
{
	const KeptChain *chain = kept_chain_of(kept, event);

	return (LamportKey){.stamp = kept->events[event].stamp,
						.origin = dictionary_value(&kept->origins.dictionary, chain->origin),
						.seq = kept->shape.has_seq ? kept->events[event].seq : 0,
						.case_id = dictionary_value(&kept->case_names.dictionary, chain->case_id)};
}

uint32
kept_events_after(const KeptEvents *kept, const EventRows *rows, const EventRow *row, Moment stamp)
{
	LamportKey key = lamport_key(rows, row, stamp);
	uint32 low = kept->first;

	for (uint32 high = kept->end; low < high;)
	{
		uint32 middle = low + (high - low) / 2;

		if (lamport_compare_keys(key_of(kept, middle), key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool
kept_events_are_before(const KeptEvents *kept, const EventRows *rows, const EventRow *row,
					   Moment stamp)
{
	return lamport_compare_keys(key_of(kept, kept->end - 1), lamport_key(rows, row, stamp)) < 0;
}

uint32
kept_events_since(const KeptEvents *kept, Moment time, Moment reach)
{
	uint32 event = kept->end;

	for (; event > kept->first &&
		   moment_is_before(time, moment_add(kept->events[event - 1].stamp, reach));
		 event--)
		allow_cancel(event);
	return event;
}
