#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "core/attribute.h"
#include "core/canonical.h"
#include "core/encoder.h"
#include "core/event_log.h"
#include "core/event_order.h"
#include "core/json_probe.h"
#include "core/reader.h"

typedef struct LogReader
{
	const LogRequest *request;
	EventLog *log;
	Encoder *encoder;
	EventOrder *order;
	int label_field;
	CanonicalType label_type;
	Size label_capacity;
	Arena label_texts;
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

	text *label = arena_alloc(&reader->label_texts, INTALIGN(VARHDRSZ + value.length));

	SET_VARSIZE(label, VARHDRSZ + value.length);
	memcpy(VARDATA(label), value.data, value.length);
	return label;
}

static bool
read_row(TupleTableSlot *row, void *state)
{
	LogReader *reader = state;
	EventLog *log = reader->log;

	if (reader->order || reader->request->event_id)
		slot_getallattrs(row);
	log->timed_events += reader->order == NULL || event_order_add(reader->order, row);
	if (reader->request->wants_labels)
	{
		budget_reserve(log->budget, log->labels, reader->label_capacity, log->set->events + 1);
		log->labels[log->set->events] = make_label(reader, row);
	}
	return encoder_add_row(row, reader->encoder);
}

EventLog *
event_log_read(const LogRequest *request, Budget *budget)
{
	const Source *source = request->source;
	EventLog *log = budget_alloc0(budget, sizeof(EventLog));
	LogReader reader = {.request = request, .log = log};
	List *roles = list_copy(request->order_by);

	if (request->event_id)
		roles = lappend(roles, request->event_id);
	log->progress = progress_create();
	json_probe(source, list_concat_copy(request->attributes, roles), log->progress);

	List *encoded = attributes_whole_columns(request->attributes);
	SourcePlan *plan = source_plan(source, list_concat_copy(encoded, roles));
	EncoderSpec spec = encoder_spec(source, request->attributes, request->null_values);

	log->source = source;
	log->budget = budget;
	reader.encoder = encoder_create(&spec, plan->fields, budget, log->progress);
	log->set = reader.encoder->set;
	arena_init(&reader.label_texts, budget);
	if (request->order_by != NIL)
		reader.order = event_order_begin(source, request->order_by, plan->fields,
										 list_length(encoded), budget);
	if (request->event_id)
	{
		reader.label_field = plan->fields->natts - 1;
		canonical_type_init(&reader.label_type,
							TupleDescAttr(plan->fields, reader.label_field)->atttypid,
							budget->context);
	}

	progress_phase(log->progress, "reading the source", "events");
	reader_run(plan, read_row, &reader);

	column_set_finish(log->set);
	column_set_sort(log->set);
	json_paths_report_left_out(&reader.encoder->paths, source);
	log->events = log->set->events;
	if (reader.order)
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
	bool *nulls = budget_array(log->budget, bool, count);
	int length = (int) count;
	int lower_bound = 1;

	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		labels[i] = PointerGetDatum(log->labels[events[i]]);
		nulls[i] = log->labels[events[i]] == NULL;
	}

	ArrayType *array = construct_md_array(labels, nulls, 1, &length, &lower_bound, TEXTOID, -1,
										  false, TYPALIGN_INT);

	budget_free(log->budget, labels);
	budget_free(log->budget, nulls);
	return PointerGetDatum(array);
}
