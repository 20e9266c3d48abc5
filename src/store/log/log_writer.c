#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/table/query.h"
#include "base/table/row_writer.h"
#include "base/text/excerpt.h"
#include "store/log/id_sequences.h"
#include "store/log/log_writer.h"
#include "store/pipeline/fill.h"
#include "store/pipeline/model_rows.h"
#include "store/xes/standard_keys.h"
#include "store/xes/xes_json.h"
#include "store/xes/xes_value.h"
#include "store/xes/xes_writer.h"

#define STANDARD_EXTENSION(name, prefix)                                                           \
	"\t<extension name=\"" name "\" prefix=\"" prefix                                              \
	"\" uri=\"http://www.xes-standard.org/" prefix ".xesext\"/>\n"

static const RowColumn header_columns[] = {{"log", TEXTOID}, {"seq", INT8OID}, {"xml", TEXTOID}};

static const RowColumn trace_columns[] = {
	{"case_id", INT8OID},     {"events", INT4OID}, {"log", TEXTOID},      {"name", TEXTOID},
	{"attributes", JSONBOID}, {"types", JSONBOID}, {"verbatim", JSONBOID}};

static const RowColumn event_columns[] = {
	{"id", INT8OID},          {"case_id", INT8OID},  {"ts", TIMESTAMPTZOID}, {"seq", INT4OID},
	{"log", TEXTOID},         {"activity", TEXTOID}, {"lifecycle", TEXTOID}, {"resource", TEXTOID},
	{"attributes", JSONBOID}, {"types", JSONBOID},   {"verbatim", JSONBOID}};

struct LogWriter
{
	const char *log;
	Datum log_text;
	pg_tz *zone;
	Budget *budget;
	MemoryContext per_row;
	RowWriter *header;
	int64 header_pieces;
	RowWriter *traces;
	RowWriter *events;
	PipelineFiller *pipeline;
	IdSequences sequences;
	LogCounts counts;
	int64 case_id; /* of the open trace, or 0 */
	int32 trace_events;
	int32 loose_events;
	TimestampTz first_ts; /* after last_ts while no event has a time */
	TimestampTz last_ts;
	uint64 unread_times;
	const char *first_unread_time;
};

/* A row's values, in the order of its columns. */
typedef struct LogRow
{
	Datum values[lengthof(event_columns)];
	bool nulls[lengthof(event_columns)];
	int count;
} LogRow;

/* The last attribute with each standard key, and what the columns leave for the JSON. */
typedef struct StoredAttributes
{
	const XesNode *standard[STANDARD_KEYS];
	XesJson json;
} StoredAttributes;

LogWriter *
log_writer_create(const char *log, pg_tz *zone, Budget *budget)
{
	LogWriter *writer = palloc(sizeof(LogWriter));

	*writer = (LogWriter){
		.log = log,
		.log_text = CStringGetTextDatum(log),
		.zone = zone,
		.budget = budget,
		.per_row = AllocSetContextCreate(budget->context, "eventmine row", ALLOCSET_DEFAULT_SIZES),
		.header = row_writer_open("_header", header_columns, lengthof(header_columns)),
		.traces = row_writer_open("_trace", trace_columns, lengthof(trace_columns)),
		.events = row_writer_open("_event", event_columns, lengthof(event_columns)),
		.pipeline = pipeline_fill_begin(log, zone, model_has_run_details(), NULL, budget),
		.sequences = id_sequences_open(log),
		.first_ts = DT_NOEND,
		.last_ts = DT_NOBEGIN};
	return writer;
}

LogCounts
log_writer_counts(const LogWriter *writer)
{
	return writer->counts;
}

static StoredAttributes
split_attributes(const XesNode *attributes, const XesList *spelling, StandardKey key_count,
				 Budget *budget)
{
	StoredAttributes split = {0};
	bool repeats[STANDARD_KEYS] = {0};
	const XesNode *in_columns[STANDARD_KEYS];
	int in_column_count = 0;

	for (const XesNode *node = attributes; node; node = node->next)
		for (StandardKey key = 0; node->key && key < key_count; key++)
			if (*node->key == *standard_key(key) && strcmp(node->key, standard_key(key)) == 0 &&
				node->type < XES_VALUES)
			{
				repeats[key] = split.standard[key] != NULL;
				split.standard[key] = node;
			}
	for (StandardKey key = 0; key < key_count; key++)
	{
		const XesNode *node = split.standard[key];

		if (node && !repeats[key] && node->type == standard_type(key) && xes_is_plain(node))
			in_columns[in_column_count++] = node;
	}
	split.json = xes_json_from_nodes(attributes, in_columns, in_column_count, spelling, budget);
	return split;
}

static inline void
put(LogRow *row, Datum value, bool is_null)
{
	Assert(row->count < (int) lengthof(row->values));
	row->values[row->count] = value;
	row->nulls[row->count++] = is_null;
}

static void
put_value_of(LogRow *row, const XesNode *node)
{
	if (node && node->value && xes_is_scalar(node->type))
		put(row, PointerGetDatum(cstring_to_text_with_len(node->value, (int) node->value_length)),
			false);
	else
		put(row, 0, true);
}

static void
put_json(LogRow *row, const XesJson *json)
{
	put(row, PointerGetDatum(json->attributes), json->attributes == NULL);
	put(row, PointerGetDatum(json->types), json->types == NULL);
	put(row, PointerGetDatum(json->verbatim), json->verbatim == NULL);
}

static void
put_time(LogWriter *writer, LogRow *row, const XesNode *node)
{
	TimestampTz time = 0;
	bool has_time = node && xes_time_of(node, writer->zone, &time);

	put(row, TimestampTzGetDatum(time), !has_time);
	if (has_time)
	{
		writer->first_ts = Min(writer->first_ts, time);
		writer->last_ts = Max(writer->last_ts, time);
	}
	else if (node && node->value && writer->unread_times++ == 0)
		writer->first_unread_time = MemoryContextStrdup(
			writer->budget->context, excerpt(node->value, node->value_length, QUOTED_BYTES));
}

static void
add_header(void *state, const char *lines, Size length)
{
	LogWriter *writer = state;
	text *xml = cstring_to_text_with_len(lines, (int) length);
	LogRow row = {.count = 0};

	put(&row, writer->log_text, false);
	put(&row, Int64GetDatum(++writer->header_pieces), false);
	put(&row, PointerGetDatum(xml), false);
	row_writer_add(writer->header, row.values, row.nulls);
	pfree(xml);
}

static void
begin_trace(void *state)
{
	LogWriter *writer = state;

	Assert(writer->case_id == 0);
	writer->case_id = nextval_internal(writer->sequences.cases, writer->counts.traces++ == 0);
	writer->trace_events = 0;
}

static EventPlace
place_event(LogWriter *writer)
{
	int32 *seq = writer->case_id != 0 ? &writer->trace_events : &writer->loose_events;

	if (*seq == PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a trace has more than %d events", PG_INT32_MAX));
	return (EventPlace){
		.id = nextval_internal(writer->sequences.events, writer->counts.events++ == 0),
		.case_id = writer->case_id,
		.seq = ++*seq};
}

void
log_writer_add_event(LogWriter *writer, const XesNode *attributes, const XesList *spelling)
{
	EventPlace place = place_event(writer);
	XesList in_order = {.first = unconstify(XesNode *, attributes)};

	if (pipeline_fill_event(writer->pipeline, place, spelling ? spelling->first : attributes) &&
		!spelling)
		spelling = &in_order;

	MemoryContext caller = MemoryContextSwitchTo(writer->per_row);
	StoredAttributes split = split_attributes(attributes, spelling, STANDARD_KEYS, writer->budget);
	LogRow row = {.count = 0};

	put(&row, Int64GetDatum(place.id), false);
	put(&row, Int64GetDatum(place.case_id), false);
	put_time(writer, &row, split.standard[KEY_TIME]);
	put(&row, Int32GetDatum(place.seq), false);
	put(&row, writer->log_text, false);
	for (StandardKey key = KEY_NAME; key < KEY_TIME; key++)
		put_value_of(&row, split.standard[key]);
	put_json(&row, &split.json);
	row_writer_add(writer->events, row.values, row.nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(writer->per_row);
}

void
log_writer_end_trace(LogWriter *writer, const XesNode *attributes, const XesList *spelling)
{
	XesList in_order = {.first = unconstify(XesNode *, attributes)};

	Assert(writer->case_id != 0);
	if (pipeline_fill_trace(writer->pipeline, writer->case_id,
							spelling ? spelling->first : attributes) &&
		!spelling)
		spelling = &in_order;

	MemoryContext caller = MemoryContextSwitchTo(writer->per_row);
	StoredAttributes split = split_attributes(attributes, spelling, KEY_NAME + 1, writer->budget);
	LogRow row = {.count = 0};

	put(&row, Int64GetDatum(writer->case_id), false);
	put(&row, Int32GetDatum(writer->trace_events), false);
	put(&row, writer->log_text, false);
	put_value_of(&row, split.standard[KEY_NAME]);
	put_json(&row, &split.json);
	row_writer_add(writer->traces, row.values, row.nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(writer->per_row);
	writer->case_id = 0;
}

static void
add_event(void *writer, const XesNode *attributes)
{
	log_writer_add_event(writer, attributes, NULL);
}

static void
end_trace(void *writer, const XesNode *attributes)
{
	log_writer_end_trace(writer, attributes, NULL);
}

static void
update_log(const LogWriter *writer, const XesNode *log_attributes)
{
	Jsonb *attributes =
		xes_json_from_nodes(log_attributes, NULL, 0, NULL, writer->budget).attributes;
	bool has_no_time = writer->first_ts > writer->last_ts;
	QueryArgument arguments[] = {
		{Int64GetDatum((int64) writer->counts.traces), INT8OID, false},
		{Int64GetDatum((int64) writer->counts.events), INT8OID, false},
		{TimestampTzGetDatum(writer->first_ts), TIMESTAMPTZOID, has_no_time},
		{TimestampTzGetDatum(writer->last_ts), TIMESTAMPTZOID, has_no_time},
		{PointerGetDatum(attributes), JSONBOID, attributes == NULL}};

	query_run_with("UPDATE eventmine._log SET traces = $2, events = $3, first_ts = $4,"
				   " last_ts = $5, attributes = coalesce($6, '{}') WHERE log = $1",
				   writer->log, arguments, lengthof(arguments));
	if (model_has_run_details())
		query_run("UPDATE eventmine._log SET has_run_details = true WHERE log = $1", writer->log);
}

static void
end_log(void *state, const XesNode *attributes)
{
	LogWriter *writer = state;

	Assert(writer->case_id == 0);
	row_writer_close(writer->header);
	row_writer_close(writer->events);
	row_writer_close(writer->traces);
	pipeline_fill_finish(writer->pipeline, attributes);
	update_log(writer, attributes);
	if (writer->unread_times > 0)
		ereport(WARNING,
				errmsg_plural("%llu event has no ts, because its " XES_TIME_KEY " is not a date",
							  "%llu events have no ts, because their " XES_TIME_KEY
							  " is not a date",
							  writer->unread_times, (unsigned long long) writer->unread_times),
				errdetail("The first is \"%s\".", writer->first_unread_time),
				errhint("The values are kept in the attributes."));
}

const XesHandlers log_writer_handlers = {add_header, begin_trace, add_event, end_trace, end_log};

void
log_writer_end_without_file(LogWriter *writer)
{
	StringInfoData header;
	Arena arena;

	arena_init(&arena, writer->budget);
	initStringInfo(&header);
	appendStringInfoString(&header,
						   "<log xes.version=\"1849-2016\" xes.features=\"nested-attributes\""
						   " xmlns=\"http://www.xes-standard.org/\">\n");
	appendStringInfoString(&header, STANDARD_EXTENSION("Concept", "concept"));
	appendStringInfoString(&header, STANDARD_EXTENSION("Time", "time"));
	appendStringInfoString(&header, STANDARD_EXTENSION("Lifecycle", "lifecycle"));
	appendStringInfoString(&header, STANDARD_EXTENSION("Organizational", "org"));

	const XesNode *name = xes_node(&arena, XES_STRING, XES_NAME_KEY, writer->log);

	xes_write_node(&header, 1, name);
	add_header(writer, header.data, header.len);
	end_log(writer, name);
}
