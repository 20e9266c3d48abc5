#include "postgres.h"

#include "base/containers/number_order.h"
#include "process/graph/graph_form.h"

/* A graph's text is a third longer, and must fit in the 1GB of a dump's line. */
#define MAX_GRAPH_BYTES 750000000

#define MAX_DAYS (PG_INT64_MAX / 2)

typedef struct GraphWriter
{
	const Graph *graph;
	uint32 *places; /* of the activities, in the stored order */
	StringInfoData out;
} GraphWriter;

static uint8 *
make_room(GraphWriter *writer, Size bytes)
{
	StringInfo out = &writer->out;

	if (unlikely(out->len + bytes > MAX_GRAPH_BYTES))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a graph cannot take more than 750MB"),
				errhint("Check that the activities are names of steps, and not ids."));
	if (unlikely(out->len + bytes >= (Size) out->maxlen))
		enlargeStringInfo(out, (int) bytes);
	return (uint8 *) out->data + out->len;
}

static inline void
put(GraphWriter *writer, uint64 number)
{
	uint8 *to = make_room(writer, MAX_VARINT_BYTES);

	writer->out.len += (int) (varint_put(to, number) - to);
}

/* If the lowest bit of a bucket's count is set, the number of empty buckets before it follows. */
static void
put_histogram(GraphWriter *writer, const DurationStats *stats)
{
	BucketCount *buckets = histogram_list(&stats->histogram, writer->graph->budget);
	int next = bucket_of(stats->least);

	put(writer, stats->histogram.used);
	for (int i = 0; i < stats->histogram.used; next = buckets[i++].bucket + 1)
	{
		put(writer, 2 * (buckets[i].count - 1) + (buckets[i].bucket > next));
		if (buckets[i].bucket > next)
			put(writer, buckets[i].bucket - next - 1);
	}
	budget_free(writer->graph->budget, buckets);
}

static void
put_durations(GraphWriter *writer, const DurationStats *stats)
{
	DurationSum total = duration_sum_normalized(stats->total);

	CHECK_FOR_INTERRUPTS();
	put(writer, stats->count);
	if (stats->count == 0)
		return;
	put(writer, varint_of_signed(stats->least));
	put(writer, varint_of_signed(stats->greatest));
	put(writer, varint_of_signed(total.days));
	put(writer, varint_of_signed(total.seconds));
	put(writer, total.microseconds);
	put_histogram(writer, stats);
}

static int
compare_names(const void *a, const void *b, void *graph)
{
	return value_compare_null_last(graph_name(graph, *(const uint32 *) a),
								   graph_name(graph, *(const uint32 *) b));
}

static void
put_activities(GraphWriter *writer)
{
	const Graph *graph = writer->graph;
	uint32 *order = numbers_in_order(graph->activity_count, compare_names, graph, graph->budget);

	put(writer, graph->activity_count);
	for (uint32 place = 0; place < graph->activity_count; place++)
	{
		const GraphActivity *activity = &graph->activities[order[place]];
		Value name = graph_name(graph, order[place]);
		uint8 *to = make_room(writer, MAX_VARINT_BYTES + name.length);

		writer->places[order[place]] = place;
		writer->out.len += (int) (varint_put_name(to, name) - to);
		put(writer, activity->events);
		put(writer, activity->cases);
		put(writer, activity->starts);
		put(writer, activity->ends);
		put_durations(writer, &activity->service);
	}
	budget_free(graph->budget, order);
}

static uint64
stored_key(const GraphWriter *writer, const void *number)
{
	const GraphEdge *edge = &writer->graph->edges[*(const uint32 *) number];

	return pair_key(writer->places[edge->from], writer->places[edge->to]);
}

static int
compare_ends(const void *a, const void *b, void *writer)
{
	return (stored_key(writer, a) > stored_key(writer, b)) -
		   (stored_key(writer, a) < stored_key(writer, b));
}

static void
put_edges(GraphWriter *writer)
{
	const Graph *graph = writer->graph;
	uint32 *order = numbers_in_order(graph->edge_count, compare_ends, writer, graph->budget);

	put(writer, graph->edge_count);
	for (uint32 place = 0; place < graph->edge_count; place++)
	{
		const GraphEdge *edge = &graph->edges[order[place]];

		put(writer, writer->places[edge->from]);
		put(writer, writer->places[edge->to]);
		put(writer, edge->frequency);
		put(writer, edge->cases);
		put_durations(writer, &edge->waits);
	}
	budget_free(graph->budget, order);
}

bytea *
graph_write(const Graph *graph)
{
	GraphWriter writer = {graph,
						  .places = budget_array(graph->budget, uint32, graph->activity_count)};

	initStringInfo(&writer.out);
	appendStringInfoSpaces(&writer.out, VARHDRSZ);
	put(&writer, GRAPH_VERSION);
	put(&writer, graph->cases);
	put_activities(&writer);
	put_edges(&writer);
	budget_free(graph->budget, writer.places);
	SET_VARSIZE(writer.out.data, writer.out.len);
	return (bytea *) writer.out.data;
}

static void
refuse_sum(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a graph cannot count more than %llu of anything",
				   (unsigned long long) MAX_GRAPH_COUNT),
			errhint("Check that no graph is added to the sum more than once."));
}

/* Returns what it has added. */
static uint64
add_count(uint64 *count, ByteReader *in)
{
	uint64 more = varint_get_up_to(in, MAX_GRAPH_COUNT);

	if ((*count += more) > MAX_GRAPH_COUNT)
		refuse_sum();
	return more;
}

static void
add_histogram(Graph *graph, DurationStats *stats, DurationStats more, ByteReader *in)
{
	uint64 buckets = varint_get(in);
	uint64 left = more.count;
	int last = bucket_of(more.greatest);
	int bucket = bucket_of(more.least) - 1;

	for (uint64 i = 0; i < buckets; i++)
	{
		uint64 code = varint_get(in);

		bucket += code % 2 == 0 ? 1 : 2 + (int) varint_get_up_to(in, BUCKET_MASK);
		if (code / 2 >= left || bucket > last || (i == 0 && code % 2 != 0))
			bytes_refuse(in->what, "A histogram does not agree with its durations.");
		left -= code / 2 + 1;
		histogram_add(&stats->histogram, bucket, code / 2 + 1, graph->budget);
	}
	if (graph->detail == GRAPH_HISTOGRAMS && (left > 0 || bucket != last))
		bytes_refuse(in->what, "A histogram lacks some of its durations.");
}

static void
add_durations(Graph *graph, DurationStats *stats, ByteReader *in)
{
	bool is_first = stats->count == 0;
	DurationStats more = {.count = add_count(&stats->count, in)};

	CHECK_FOR_INTERRUPTS();
	if (more.count == 0)
		return;
	more.least = varint_as_signed(varint_get(in));
	more.greatest = varint_as_signed(varint_get(in));
	more.total.days = varint_as_signed(varint_get_up_to(in, varint_of_signed(MAX_DAYS)));
	more.total.seconds = varint_as_signed(varint_get_up_to(in, 2 * more.count * SECS_PER_DAY));
	more.total.microseconds = (int64) varint_get_up_to(in, USECS_PER_SEC - 1);
	add_histogram(graph, stats, more, in);
	stats->least = is_first ? more.least : Min(stats->least, more.least);
	stats->greatest = is_first ? more.greatest : Max(stats->greatest, more.greatest);
	duration_sums_add(&stats->total, more.total);
	if (llabs(stats->total.days) > MAX_DAYS)
		refuse_sum();
}

/* Returns how many there are. */
static uint32
add_activities(Graph *graph, ByteReader *in, NameConverter convert)
{
	uint32 count = (uint32) varint_get_up_to(in, bytes_left(in));

	for (uint32 i = 0; i < count; i++)
	{
		Value name = varint_get_name(in);

		budget_reserve(graph->budget, graph->numbers, graph->number_capacity, i + 1);
		graph->numbers[i] = graph_activity(graph, convert ? convert(name) : name);

		GraphActivity *activity = &graph->activities[graph->numbers[i]];

		(void) add_count(&activity->events, in);
		(void) add_count(&activity->cases, in);
		(void) add_count(&activity->starts, in);
		(void) add_count(&activity->ends, in);
		add_durations(graph, &activity->service, in);
	}
	return count;
}

static void
add_edges(Graph *graph, ByteReader *in, uint32 activities)
{
	for (uint64 count = varint_get_up_to(in, (uint64) activities * activities); count > 0; count--)
	{
		uint32 from = graph->numbers[varint_get_up_to(in, activities - 1)];
		uint32 to = graph->numbers[varint_get_up_to(in, activities - 1)];
		GraphEdge *edge = graph_edge(graph, from, to);

		(void) add_count(&edge->frequency, in);
		(void) add_count(&edge->cases, in);
		add_durations(graph, &edge->waits, in);
	}
}

static ByteReader
open_stored(Value stored)
{
	ByteReader in = bytes_open(stored, "graph");
	int version = *bytes_take(&in, 1);

	if (version != GRAPH_VERSION)
		bytes_refuse_version(in.what, version, GRAPH_VERSION);
	return in;
}

void
graph_add_stored(Graph *graph, Value stored, NameConverter convert)
{
	ByteReader in = open_stored(stored);

	(void) add_count(&graph->cases, &in);
	add_edges(graph, &in, add_activities(graph, &in, convert));
}

Graph *
graph_read(Value stored, Budget *budget)
{
	Graph *graph = graph_create(GRAPH_HISTOGRAMS, budget);

	graph_add_stored(graph, stored, NULL);
	return graph;
}

uint64
graph_stored_cases(Value stored)
{
	ByteReader in = open_stored(stored);

	return varint_get(&in);
}
