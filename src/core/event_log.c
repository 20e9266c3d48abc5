#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/attribute.h"
#include "core/canonical.h"
#include "core/encoder.h"
#include "core/event_log.h"
#include "core/instant.h"
#include "core/json_probe.h"
#include "core/shard_reader.h"
#include "core/text_array.h"

typedef struct LogReader
{
	const LogRequest *request;
	EventLog *log;
	EncoderSpec spec;
	Encoder *encoder;
	EventOrder *order;
	int label_field;
	int role_fields; /* how many of a row's fields it takes to reach them all */
	CanonicalType label_type;
	Size label_capacity;
	Arena label_texts;
	int time_field;
	Oid time_type;
	Size time_capacity;
} LogReader;

static text *
make_label(LogReader *reader, const TupleTableSlot *row)
{
	char number[MAXINT8LEN + 1];
	Value value = {.data = number};

	if (reader->request->event_id == NULL)
		value.length = pg_lltoa((int64) reader->log->set->events + 1, number);
	else if (row->tts_isnull[reader->label_field] ||
			 !canonical_value(&reader->label_type, row->tts_values[reader->label_field],
							  &reader->log->set->scratch, &value))
		return NULL;
	return arena_text(&reader->label_texts, value);
}

static inline void
keep_time(LogReader *reader, const TupleTableSlot *row)
{
	EventLog *log = reader->log;

	budget_reserve(log->budget, log->times, reader->time_capacity, log->set->events + 1);
	log->times[log->set->events] =
		row->tts_isnull[reader->time_field]
			? NO_INSTANT
			: instant_of(row->tts_values[reader->time_field], reader->time_type);
}

static bool
read_row(TupleTableSlot *row, void *state)
{
	LogReader *reader = state;
	EventLog *log = reader->log;

	slot_getsomeattrs(row, reader->role_fields);
	log->timed_events += reader->order == NULL || event_order_add(reader->order, row);
	if (reader->request->wants_labels)
	{
		budget_reserve(log->budget, log->labels, reader->label_capacity, log->set->events + 1);
		log->labels[log->set->events] = make_label(reader, row);
	}
	if (log->times)
		keep_time(reader, row);
	if (reader->request->tap.row)
		(void) reader->request->tap.row(row, reader->request->tap.state);
	return encoder_add_row(row, reader->encoder);
}

/*
 * A role that is a column shares its field with what is encoded. A table that is read whole then
 * needs no projection, and the encoder gets its rows as they are stored.
 */
static int
place_role(LogReader *reader, List **fields, Attribute *role)
{
	int field = list_length(*fields);

	if (role->path == NIL)
		field = attributes_field_of(*fields, role);
	else
		*fields = lappend(*fields, role);
	reader->role_fields = Max(reader->role_fields, field + 1);
	return field;
}

static void
begin_times(LogReader *reader, TupleDesc fields)
{
	EventLog *log = reader->log;

	reader->time_type = getBaseType(TupleDescAttr(fields, reader->time_field)->atttypid);
	if (instant_is_type(reader->time_type))
		budget_reserve(log->budget, log->times, reader->time_capacity, 1);
}

static SourcePlan *
begin_reading(LogReader *reader, const List *roles)
{
	const LogRequest *request = reader->request;
	Budget *budget = reader->log->budget;
	List *columns = list_copy(request->attributes);
	List *key_fields = NIL;
	List *tapped_fields = NIL;
	ListCell *role;

	foreach(role, roles)
		if (((Attribute *) lfirst(role))->path == NIL)
			columns = lappend(columns, lfirst(role));
	columns = attributes_whole_columns(columns);

	List *fields = list_copy(columns);

	foreach(role, request->order_by)
		key_fields = lappend_int(key_fields, place_role(reader, &fields, lfirst(role)));
	foreach(role, request->tap.attributes)
		tapped_fields = lappend_int(tapped_fields, place_role(reader, &fields, lfirst(role)));
	if (request->event_id)
		reader->label_field = place_role(reader, &fields, request->event_id);
	if (request->ts)
		reader->time_field = place_role(reader, &fields, request->ts);

	SourcePlan *plan = source_plan(request->source, fields);
	bool sorts =
		!request->tap.begin || request->tap.begin(plan->fields, tapped_fields, request->tap.state);

	reader->spec =
		encoder_spec(request->source, columns, request->attributes, request->null_values);
	reader->encoder = encoder_create(&reader->spec, plan->fields, budget, reader->log->progress);
	arena_init(&reader->label_texts, budget);
	if (request->order_by != NIL && sorts)
		reader->order =
			event_order_begin(request->source, request->order_by, plan->fields, key_fields, budget);
	if (request->event_id)
		canonical_type_init(&reader->label_type,
							TupleDescAttr(plan->fields, reader->label_field)->atttypid,
							budget->context);
	if (request->ts)
		begin_times(reader, plan->fields);
	return plan;
}

EventLog *
event_log_read(const LogRequest *request, Budget *budget)
{
	const Source *source = request->source;
	EventLog *log = budget_alloc(budget, sizeof(EventLog));
	LogReader reader = {.request = request, .log = log};
	List *roles = list_concat_copy(request->order_by, request->tap.attributes);

	*log = (EventLog){.source = source, .budget = budget, .progress = progress_create()};
	if (request->event_id)
		roles = lappend(roles, request->event_id);
	if (request->ts)
		roles = lappend(roles, request->ts);
	json_probe(source, list_concat_copy(request->attributes, roles), log->progress);

	SourcePlan *plan = begin_reading(&reader, roles);

	log->set = reader.encoder->set;
	progress_phase(log->progress, "reading the source", "events");

	List *shards = request->may_summarize ? shards_find(source, reader.spec.columns) : NIL;

	if (shards == NIL ||
		!shards_read(shards, source, &reader.spec, plan->fields, true, reader.encoder))
		reader_run(plan, read_row, &reader);

	column_set_finish(log->set);
	column_set_sort(log->set);
	json_paths_report_left_out(&reader.encoder->paths, source);
	log->events = log->set->events;
	if (reader.order && request->defers_order)
		log->keys = event_order_keep(reader.order);
	else if (reader.order)
		log->order = event_order_finish(reader.order);
	return log;
}

const Column *
event_log_column(const EventLog *log, const Attribute *attribute)
{
	return &log->set->columns[column_set_find(log->set, attribute)]->cells;
}

uint32 *
event_log_values(const EventLog *log, const Attribute *attribute)
{
	return column_expand(event_log_column(log, attribute), log->budget, log->events);
}

Datum
event_log_label_array(const EventLog *log, const uint32 *events, uint32 count)
{
	Datum *labels = budget_array(log->budget, Datum, count);

	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		labels[i] = PointerGetDatum(log->labels[events[i]]);
	}

	Datum array = text_array_create(labels, count, log->budget);

	budget_free(log->budget, labels);
	return array;
}
