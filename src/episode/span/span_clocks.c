/*
 * How an order becomes origins and clocks.
 *
 * An origin is a chain of one host's events: each is before the next, and their times never go
 * back. Mining takes time and memory for each origin of a case, so an event continues a chain
 * wherever one has ended before it. A host whose times all differ, and agree with the parents, is
 * then one chain.
 *
 * A clock names only the event's direct causes on other chains, since episodes find the rest by
 * transitivity. So the clocks do not grow with the number of hosts. Of the prefix that its host's
 * times put before an event (span_order.c), it needs only the "frontier": the members that are not
 * known to be before another member. That is one event unless times tie. If k events of one time
 * are followed by m of the next, k * m entries cannot be avoided, which is why there is a limit.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "base/datum/json_string.h"
#include "base/memory/progress.h"
#include "base/text/excerpt.h"
#include "episode/span/span_clocks.h"

/* For '#' and a number, which pg_ultoa_n() does not terminate. */
#define SUFFIX_BYTES 11

typedef struct SpanChain
{
	Value origin;
	uint32 last;   /* event */
	uint32 wanted; /* the seq for the clock that is being made, or 0 */
} SpanChain;

typedef struct ChainPosition
{
	uint32 chain;
	uint32 seq;
} ChainPosition;

typedef struct HostChains
{
	uint32 count;
	uint32 oldest; /* no chain ends at an earlier place */
} HostChains;

typedef struct ChainBuilder
{
	const SpanOrder *order;
	Arena *arena;

	/* By cut. A frontier is empty if no event has that cut. */
	uint32 *frontier_starts;
	uint32 *frontiers;

	ChainPosition *positions; /* by event */
	HostChains *hosts;        /* by their first places */
	SpanChain *chains;
	uint32 chain_count;

	uint32 *causes; /* of the current event */
	uint32 cause_count;
} ChainBuilder;

/* Goes through the causes that rules 1 and 3 give an event. */
static inline uint32
first_link(const SpanEvent *event)
{
	return event->opener != NO_SPAN_EVENT ? event->opener : event->first_reply;
}

static inline uint32
next_link(const SpanOrder *order, const SpanEvent *event, uint32 link)
{
	return link == event->opener ? event->first_reply : order->events[link].next_reply;
}

#define for_each_link(link, order, event)                                                          \
	for (uint32(link) = first_link(event); (link) != NO_SPAN_EVENT;                                \
		 (link) = next_link(order, event, link))

/* Says whether a cause by another rule is already after all of the event's prefix. */
static bool
needs_frontier(const SpanOrder *order, const SpanEvent *event)
{
	for_each_link(link, order, event)
	{
		if (order->events[link].host == event->host && order->events[link].cut >= event->cut)
			return false;
	}
	return event->cut > event->host;
}

/* Returns, by event, the first place on its host of an event that is linked to it. */
static uint32 *
find_first_effects(const SpanOrder *order, Arena *arena)
{
	uint32 *first_effect = trace_array(arena, uint32, order->count);

	memset(first_effect, 0xFF, order->count * sizeof(uint32));
	for (const SpanEvent *event = order->events; event < order->events + order->count; event++)
	{
		allow_cancel(event->place);
		for_each_link(link, order, event)
		{
			if (order->events[link].host == event->host)
				first_effect[link] = Min(first_effect[link], event->place);
		}
	}
	return first_effect;
}

static void
refuse_size(const SpanEvent *event)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the clocks of trace %s would take more than %dGB",
				   excerpt_quoted(event->span->trace_id), MAX_TRACE_CLOCK_GB),
			errdetail("On host %s, very many concurrent events follow very many others, as at "
					  "span %s.",
					  excerpt_quoted(span_clock_host(event->span)),
					  excerpt_quoted(event->span->id)),
			errhint("Give finer times, give each process a host of its own, or leave the trace out "
					"with a WHERE in a source query."));
}

/*
 * A place is looked at for a few cuts only, until a later event's own cut covers it. `users` counts
 * the events that need each frontier.
 */
static void
find_frontiers(ChainBuilder *builder, const uint32 *users)
{
	const SpanOrder *order = builder->order;
	const uint32 *first_effect = find_first_effects(order, builder->arena);
	Size capacity = order->count;
	uint32 count = 0;
	uint32 covered = 0;
	double bytes = 0;

	builder->frontiers = trace_array(builder->arena, uint32, capacity);
	for (uint32 cut = 0; cut < order->count; cut++)
	{
		const SpanEvent *event = &order->events[order->line[cut]];

		allow_cancel(cut);
		builder->frontier_starts[cut] = count;
		if (users[cut] > 0 && count + (Size) (cut - covered) > capacity)
		{
			capacity = 2 * capacity;
			builder->frontiers = memcpy(trace_array(builder->arena, uint32, capacity),
										builder->frontiers, count * sizeof(uint32));
		}
		for (uint32 place = covered; users[cut] > 0 && place < cut; place++)
			if (first_effect[order->line[place]] >= cut)
				builder->frontiers[count++] = order->line[place];

		uint32 width = count - builder->frontier_starts[cut];

		if (width > 1)
			bytes += (double) users[cut] * width *
					 (span_clock_host(event->span).length + CLOCK_ENTRY_BYTES);
		if (bytes > MAX_TRACE_CLOCK_GB * 1024.0 * 1024 * 1024)
			refuse_size(event);
		covered = Max(covered, event->cut);
	}
	builder->frontier_starts[order->count] = count;
}

static void
gather_causes(ChainBuilder *builder, const SpanEvent *event)
{
	const SpanOrder *order = builder->order;

	builder->cause_count = 0;
	for_each_link(link, order, event)
	{
		if (order->events[link].host != event->host || order->events[link].place >= event->cut)
			builder->causes[builder->cause_count++] = link;
	}
	if (!needs_frontier(order, event))
		return;
	for (uint32 i = builder->frontier_starts[event->cut];
		 i < builder->frontier_starts[event->cut + 1]; i++)
		builder->causes[builder->cause_count++] = builder->frontiers[i];
}

static bool
ends_chain(const ChainBuilder *builder, uint32 event)
{
	return builder->chains[builder->positions[event].chain].last == event;
}

/* Returns an event before this one whose chain it can continue, or NO_SPAN_EVENT. */
static uint32
find_previous(ChainBuilder *builder, const SpanEvent *event)
{
	const SpanOrder *order = builder->order;
	uint32 *oldest = &builder->hosts[event->host].oldest;

	for (uint32 i = 0; i < builder->cause_count; i++)
	{
		const SpanEvent *cause = &order->events[builder->causes[i]];

		if (cause->host == event->host && cause->ts <= event->ts &&
			ends_chain(builder, builder->causes[i]))
			return builder->causes[i];
	}
	for (*oldest = Max(*oldest, event->host); *oldest < event->cut; (*oldest)++)
		if (ends_chain(builder, order->line[*oldest]))
			return order->line[*oldest];
	return NO_SPAN_EVENT;
}

/* A host's first chain has its name, unless that could be taken for the name of another chain. */
static Value
name_origin(Arena *arena, Value host, uint32 number)
{
	if (host.data && number == 1 && memchr(host.data, '#', host.length) == NULL)
		return host;

	char *name = trace_array(arena, char, (Size) host.length + SUFFIX_BYTES);

	if (host.data)
		memcpy(name, host.data, host.length);
	name[host.length] = '#';
	return (Value){.data = name,
				   .length = host.length + 1 + pg_ultoa_n(number, name + host.length + 1)};
}

static ChainPosition
place_event(ChainBuilder *builder, uint32 number)
{
	const SpanEvent *event = &builder->order->events[number];
	uint32 previous = find_previous(builder, event);
	ChainPosition position = previous != NO_SPAN_EVENT ? builder->positions[previous]
													   : (ChainPosition){builder->chain_count++, 0};

	if (previous == NO_SPAN_EVENT)
		builder->chains[position.chain] =
			(SpanChain){.origin = name_origin(builder->arena, span_clock_host(event->span),
											  ++builder->hosts[event->host].count)};
	builder->chains[position.chain].last = number;
	position.seq++;
	return builder->positions[number] = position;
}

static Jsonb *
make_clock(const ChainBuilder *builder, uint32 own_chain)
{
	JsonbParseState *state = NULL;

	for (uint32 i = 0; i < builder->cause_count; i++)
	{
		ChainPosition cause = builder->positions[builder->causes[i]];
		uint32 *wanted = &builder->chains[cause.chain].wanted;

		if (cause.chain != own_chain)
			*wanted = Max(*wanted, cause.seq);
	}
	for (uint32 i = 0; i < builder->cause_count; i++)
	{
		SpanChain *chain = &builder->chains[builder->positions[builder->causes[i]].chain];

		allow_cancel(i);
		if (chain->wanted == 0)
			continue;
		if (state == NULL)
			pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
		json_string_push(&state, WJB_KEY, chain->origin.data, chain->origin.length);
		pushJsonbValue(
			&state, WJB_VALUE,
			&(JsonbValue){.type = jbvNumeric, .val.numeric = int64_to_numeric(chain->wanted)});
		chain->wanted = 0;
	}
	return state ? JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)) : NULL;
}

void
span_clocks_write(const SpanOrder *order, Arena *arena, PlacedEventHandler handler, void *state)
{
	uint32 count = order->count;
	uint32 *users = memset(trace_array(arena, uint32, count), 0, count * sizeof(uint32));
	ChainBuilder builder = {
		.order = order,
		.arena = arena,
		.frontier_starts = trace_array(arena, uint32, (Size) count + 1),
		.positions = trace_array(arena, ChainPosition, count),
		.hosts = memset(trace_array(arena, HostChains, count), 0, count * sizeof(HostChains)),
		.chains = trace_array(arena, SpanChain, count),
		.causes = trace_array(arena, uint32, count)};

	for (uint32 event = 0; event < count; event++)
	{
		allow_cancel(event);
		users[order->events[event].cut] += needs_frontier(order, &order->events[event]);
	}
	find_frontiers(&builder, users);
	for (uint32 i = 0; i < count; i++)
	{
		const SpanEvent *event = &order->events[order->sequence[i]];

		CHECK_FOR_INTERRUPTS();
		gather_causes(&builder, event);

		ChainPosition position = place_event(&builder, order->sequence[i]);

		handler(&(PlacedEvent){event, builder.chains[position.chain].origin, position.seq,
							   make_clock(&builder, position.chain)},
				state);
	}
}
