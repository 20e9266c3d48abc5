/*
 * How a trace is ordered.
 *
 * Three rules give pairs of events:
 *
 * 1. A span starts before it ends, and after its parent starts.
 * 2. The events of one host go by time, where their times differ.
 * 3. A server ends before its client does, unless the client failed or the server lasted longer.
 *
 * Each rule in turn loses the pairs that lie on a cycle of its own pairs and those kept before. A
 * pair is on a cycle if its two events are in one strongly connected component.
 *
 * Rule 2 has a number of pairs that is quadratic in a host's events, so they are never listed. The
 * events stand in a line, by host and time, and what the rule puts before an event is the start of
 * its host's stretch, up to the event's "cut". The graph has a node for each such prefix, which
 * follows the prefix that is one shorter, and so its size is linear.
 *
 * Dropping pairs leaves them prefixes. An event whose time lies between those of two members of a
 * component, on their host, is a member too. So on one host the components follow each other, and
 * meet only at their first and last times. If a component's members come last among the events of
 * its first time, then all that is before its later members is what stands before its first.
 *
 * Most traces have no cycle at all, which one search with all the rules shows.
 */
#include "postgres.h"

#include "base/memory/progress.h"
#include "episode/span/components.h"
#include "episode/span/span_order.h"

/* An event has an opener and a prefix, and may be a reply. A prefix has two edges. */
#define EDGES_PER_EVENT 5

typedef enum LastRule
{
	BY_PARENTS,
	BY_TIMES,
	BY_REPLIES
} LastRule;

/* Its edges lead to what is earlier. Node `count + p` is the prefix that ends with place p. */
typedef struct EventGraph
{
	SpanOrder *order;
	Buckets edges;
	Components components;
} EventGraph;

static inline int
compare_hosts(const Span *a, const Span *b)
{
	return value_compare_null_last(span_clock_host(a), span_clock_host(b));
}

/* Ids break the ties, so that nothing depends on the order of the source's rows. */
static inline int
compare_by_host(const Span *a, const Span *b)
{
	int order = compare_hosts(a, b);

	if (order == 0)
		order = value_compare(a->id, b->id);
	if (order == 0)
		order = a->is_apart - b->is_apart;
	return order != 0 ? order : value_compare_null_last(a->service, b->service);
}

#define ST_SORT sort_by_host
#define ST_ELEMENT_TYPE SpanPointer
#define ST_COMPARE(a, b) compare_by_host(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static inline int
compare_by_time(uint32 a, uint32 b, const SpanEvent *events)
{
	if (events[a].ts != events[b].ts)
		return events[a].ts < events[b].ts ? -1 : 1;
	return (a > b) - (a < b);
}

#define ST_SORT sort_by_time
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b, events) compare_by_time(*(a), *(b), events)
#define ST_COMPARE_ARG_TYPE SpanEvent
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
add_event(SpanOrder *order, const Span *span, bool is_end, uint32 host)
{
	order->line[order->count] = order->count;
	order->events[order->count] =
		(SpanEvent){.span = span,
					.ts = is_end ? Max(span->started, span->ended) : span->started,
					.is_end = is_end,
					.host = host,
					.opener = is_end ? order->count - 1 : NO_SPAN_EVENT,
					.first_reply = NO_SPAN_EVENT};
	order->count++;
}

/* Takes the host whose events were added last. */
static void
line_up(SpanOrder *order, uint32 host)
{
	bool is_known = span_clock_host(order->events[host].span).data != NULL;
	uint32 cut = host;

	sort_by_time(order->line + host, order->count - host, order->events);
	for (uint32 place = host; place < order->count; place++)
	{
		SpanEvent *event = &order->events[order->line[place]];

		allow_cancel(place);
		if (is_known && event->ts > order->events[order->line[cut]].ts)
			cut = place;
		event->place = place;
		event->cut = cut;
	}
}

static uint64
length_of(const Span *span)
{
	return (uint64) Max(span->started, span->ended) - (uint64) span->started;
}

static bool
is_awaited(const Span *server, const Span *client)
{
	return server->ended != NO_INSTANT && client->ended != NO_INSTANT && !client->failed &&
		   length_of(server) <= length_of(client) && value_is_in_any_case(server->kind, "server") &&
		   value_is_in_any_case(client->kind, "client");
}

/* A span's end is the event after its start. */
static void
link_to_parent(SpanOrder *order, uint32 start, uint32 parent_start)
{
	SpanEvent *events = order->events;

	events[start].opener = parent_start;
	if (!is_awaited(events[start].span, events[parent_start].span))
		return;
	events[start + 1].next_reply = events[parent_start + 1].first_reply;
	events[parent_start + 1].first_reply = start + 1;
}

/* Returns whether the rules up to the last have a cycle. */
static bool
search(EventGraph *graph, LastRule last)
{
	const SpanOrder *order = graph->order;
	uint32 *starts = graph->edges.starts;
	uint32 *targets = graph->edges.items;
	uint32 edges = 0;
	uint32 nodes = 0;

	for (const SpanEvent *event = order->events; nodes < order->count; event++)
	{
		allow_cancel(nodes);
		starts[nodes++] = edges;
		if (event->opener != NO_SPAN_EVENT)
			targets[edges++] = event->opener;
		if (last >= BY_TIMES && event->cut > event->host)
			targets[edges++] = order->count + event->cut - 1;
		for (uint32 reply = event->first_reply; last >= BY_REPLIES && reply != NO_SPAN_EVENT;
			 reply = order->events[reply].next_reply)
			targets[edges++] = reply;
	}
	for (uint32 place = 0; last >= BY_TIMES && place < order->count; place++)
	{
		allow_cancel(place);
		starts[nodes++] = edges;
		if (place > order->events[order->line[place]].host)
			targets[edges++] = order->count + place - 1;
		targets[edges++] = order->line[place];
	}
	starts[nodes] = edges;
	components_find(&graph->components, graph->edges, nodes);
	return graph->components.count < nodes;
}

static void
drop_rings_of_parents(SpanOrder *order, const uint32 *component)
{
	for (uint32 event = 0; event < order->count; event++)
	{
		uint32 *opener = &order->events[event].opener;

		allow_cancel(event);
		if (*opener != NO_SPAN_EVENT && component[*opener] == component[event])
			*opener = NO_SPAN_EVENT;
	}
}

/*
 * Takes the places of one time, and moves to their end the events of the component that goes on
 * past it. Returns where those begin.
 */
static uint32
put_lasting_last(SpanOrder *order, uint32 first, uint32 end, const uint32 *component,
				 const uint32 *last_place)
{
	uint32 lasting = first;

	for (uint32 place = first; place < end; place++)
	{
		uint32 event = order->line[place];

		if (last_place[component[event]] >= end)
			continue;
		order->line[place] = order->line[lasting];
		order->line[lasting++] = event;
	}
	for (uint32 place = first; place < end; place++)
		order->events[order->line[place]].place = place;
	return lasting;
}

/* Takes the places of one host. */
static void
shorten_cuts(SpanOrder *order, uint32 host, uint32 host_end, const uint32 *component,
			 uint32 *last_place)
{
	uint32 open = NO_SPAN_EVENT; /* the last component that had several times */
	uint32 open_cut = host;

	for (uint32 place = host; place < host_end; place++)
		last_place[component[order->line[place]]] = place;
	for (uint32 first = host, end; first < host_end; first = end)
	{
		for (end = first; end < host_end && order->events[order->line[end]].cut == first; end++)
		{
			allow_cancel(end);
			if (component[order->line[end]] == open)
				order->events[order->line[end]].cut = open_cut;
		}

		uint32 lasting = put_lasting_last(order, first, end, component, last_place);

		if (lasting < end && component[order->line[lasting]] != open)
		{
			open = component[order->line[lasting]];
			open_cut = lasting;
		}
	}
}

static void
drop_cycles_of_times(SpanOrder *order, const uint32 *component, uint32 *last_place)
{
	for (uint32 host = 0, end; host < order->count; host = end)
	{
		for (end = host + 1; end < order->count && order->events[end].host == host; end++)
			allow_cancel(end);
		shorten_cuts(order, host, end, component, last_place);
	}
}

static void
drop_cycles_of_replies(SpanOrder *order, const uint32 *component)
{
	for (uint32 event = 0; event < order->count; event++)
	{
		allow_cancel(event);
		for (uint32 *reply = &order->events[event].first_reply; *reply != NO_SPAN_EVENT;)
			if (component[*reply] == component[event])
				*reply = order->events[*reply].next_reply;
			else
				reply = &order->events[*reply].next_reply;
	}
}

static void
break_cycles(SpanOrder *order, Arena *arena)
{
	Size nodes = 2 * (Size) order->count;
	EventGraph graph = {
		.order = order,
		.edges = {trace_array(arena, uint32, nodes + 1),
				  trace_array(arena, uint32, (Size) EDGES_PER_EVENT * order->count)},
		.components = {.of_node = trace_array(arena, uint32, nodes),
					   .order = trace_array(arena, uint32, nodes),
					   .work = trace_array(arena, uint32, COMPONENT_WORK_WORDS * nodes)}};
	const uint32 *component = graph.components.of_node;

	if (search(&graph, BY_REPLIES))
	{
		if (search(&graph, BY_PARENTS))
			drop_rings_of_parents(order, component);
		if (search(&graph, BY_TIMES))
			drop_cycles_of_times(order, component, graph.components.work);
		if (search(&graph, BY_REPLIES))
		{
			drop_cycles_of_replies(order, component);
			(void) search(&graph, BY_REPLIES);
		}
	}
	Assert(graph.components.count == nodes);
	order->sequence = graph.components.order;
	for (Size node = 0, events = 0; node < nodes; node++)
		if (order->sequence[node] < order->count)
			order->sequence[events++] = order->sequence[node];
}

SpanOrder
span_order_find(Span **spans, uint32 count, const Span *parts, uint32 part_count, Arena *arena)
{
	SpanOrder order = {.events = trace_array(arena, SpanEvent, 2 * (Size) count),
					   .line = trace_array(arena, uint32, 2 * (Size) count)};
	uint32 *start_of = trace_array(arena, uint32, part_count);
	uint32 host = 0;

	Assert(count <= MAX_TRACE_SPANS);
	sort_by_host(spans, count);
	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		start_of[spans[i] - parts] = order.count;
		add_event(&order, spans[i], false, host);
		if (spans[i]->ended != NO_INSTANT)
			add_event(&order, spans[i], true, host);
		if (i + 1 < count && compare_hosts(spans[i], spans[i + 1]) == 0)
			continue;
		line_up(&order, host);
		host = order.count;
	}
	for (uint32 i = 0; i < count; i++)
	{
		const Span *parent = spans[i]->parent;

		allow_cancel(i);
		if (parent && parent != spans[i] && parent->started != NO_INSTANT)
			link_to_parent(&order, start_of[spans[i] - parts], start_of[parent - parts]);
	}
	break_cycles(&order, arena);
	return order;
}
