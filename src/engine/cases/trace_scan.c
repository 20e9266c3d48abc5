#include "postgres.h"

#include "libpq/pqformat.h"

#include "engine/cases/trace_scan.h"
#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"
#include "engine/source/source_copy.h"

#define SCRATCH_BYTES 4096

static List *
values_of(const TraceRequest *request)
{
	List *values = list_concat_copy(rule_attributes(request->case_rule), request->more_values);

	if (request->trace)
		return lappend(values, request->trace);
	return request->activity ? lappend(values, request->activity) : values;
}

bool
trace_request_reads_ts(const TraceRequest *request)
{
	return request->ts &&
		   (request->wants_times || order_place_of(request->order_by, request->ts) != NOT_IN_ORDER);
}

static List *
roles_of(const TraceRequest *request)
{
	List *roles = order_keys_with_ties(request->source, request->order_by);

	return trace_request_reads_ts(request) ? lappend(roles, request->ts) : roles;
}

List *
trace_scan_fields(const TraceRequest *request)
{
	return fields_for(request->wants_every_column ? attributes_every_column(request->source)
												  : values_of(request),
					  roles_of(request));
}

SourcePlan *
trace_scan_plan(const TraceRequest *request, Progress *progress)
{
	json_probe(request->source, list_concat(values_of(request), roles_of(request)), NULL, progress);
	return source_plan(request->source, trace_scan_fields(request), NULL);
}

static void
begin_keys(TraceScan *scan, const List *fields)
{
	const TraceRequest *request = scan->request;
	List *attributes = order_keys_with_ties(request->source, request->order_by);
	List *numbers = NIL;
	ListCell *attribute;

	foreach(attribute, attributes)
		numbers = lappend_int(numbers, field_of_role(fields, lfirst(attribute)));
	scan->ts_place = order_place_of(request->order_by, request->ts);
	scan->keys =
		row_keys_create(order_keys_begin(request->source, attributes, scan->ts_place,
										 scan->fold->plan->fields, numbers, scan->fold->budget),
						list_length(attributes), scan->fold->budget);
}

static void
begin_times(TraceScan *scan, const List *fields)
{
	const TraceRequest *request = scan->request;

	scan->time_field = field_of_role(fields, request->ts);
	if (scan->ts_place != NOT_IN_ORDER)
		scan->time = &scan->keys->keys[scan->ts_place].time;
	else
	{
		scan->time = budget_alloc(scan->fold->budget, sizeof(TimeReader));
		time_reader_init(scan->time, request->source, request->ts,
						 TupleDescAttr(scan->fold->plan->fields, scan->time_field)->atttypid,
						 scan->fold->budget);
	}

	Oid type = scan->time->type.base_type;

	if (scan->ts_place != NOT_IN_ORDER && (type == TIMESTAMPTZOID || type == TIMESTAMPOID))
		scan->time_offset = scan->keys->words[scan->ts_place] * sizeof(int64);
	else if (scan->time->is_written || scan->time->kind == TIME_INSTANT)
	{
		scan->has_time_word = true;
		scan->time_offset = scan->body_bytes;
		scan->body_bytes += sizeof(TimestampTz);
	}
}

TraceScan *
trace_scan_begin(Fold *fold, const TraceRequest *request)
{
	List *fields = trace_scan_fields(request);
	TraceScan *scan = budget_alloc(fold->budget, sizeof(TraceScan));

	*scan = (TraceScan){.request = request,
						.fold = fold,
						.has_order = fold->plan->has_order,
						.field_count = list_length(fields),
						.case_key = case_key_begin(fold, request->case_rule, fields)};
	scratch_init(&scan->scratch, fold->budget, SCRATCH_BYTES);
	if (request->activity)
	{
		scan->activity = budget_alloc(fold->budget, sizeof(ValueReader));
		value_reader_init(scan->activity, request->activity, fields, fold->plan->fields,
						  fold->budget);
	}
	begin_keys(scan, fields);
	if (request->trace)
		scan->trace_field = field_of_role(fields, request->trace);
	fold->names_per_row = request->trace ? 0 : 1;
	fold->names_offset = scan->keys->spare_offset;
	scan->body_bytes = scan->keys->fixed_bytes;
	if (request->ts && request->wants_times)
		begin_times(scan, fields);
	return scan;
}

static TimestampTz
read_instant(TraceScan *scan, const TupleTableSlot *slot)
{
	Datum datum = slot->tts_values[scan->time_field];
	Moment time = scan->ts_place == NOT_IN_ORDER ? NO_MOMENT : scan->keys->moments[scan->ts_place];

	if (slot->tts_isnull[scan->time_field])
		return NO_INSTANT;
	if (!scan->time->is_written)
		return instant_of(datum, scan->time->type.base_type);
	if (scan->ts_place != NOT_IN_ORDER ? order_key_is_missing(time)
									   : !time_read(scan->time, datum, &time))
		return NO_INSTANT;
	return scan->time->kind == TIME_INSTANT ? time_rounded(time) : NO_INSTANT;
}

static pg_attribute_always_inline Size
read_event(TraceScan *scan, const TupleTableSlot *slot, TimestampTz *time)
{
	Size key_bytes = row_keys_read(scan->keys, slot);

	*time = scan->has_time_word ? read_instant(scan, slot) : NO_INSTANT;
	return scan->body_bytes + key_bytes;
}

static pg_attribute_always_inline void
write_event(const TraceScan *scan, const TupleTableSlot *slot, TimestampTz time, KeyedRow *event)
{
	row_keys_write(scan->keys, slot, event, scan->body_bytes);
	if (scan->has_time_word)
		*(TimestampTz *) ((char *) keyed_row_body(event) + scan->time_offset) = time;
}

Size
trace_scan_read(TraceScan *scan, const TupleTableSlot *slot, TimestampTz *time)
{
	return read_event(scan, slot, time);
}

void
trace_scan_write(const TraceScan *scan, const TupleTableSlot *slot, TimestampTz time,
				 KeyedRow *event)
{
	write_event(scan, slot, time, event);
}

/* The keys and the time of a row in no case are read too, since they decide what their text is. */
static pg_attribute_always_inline KeyedRow *
add_event(TraceScan *scan, TupleTableSlot *slot, Size more_bytes)
{
	Value key;
	Value activity;
	TimestampTz time;

	slot_getsomeattrs(slot, scan->field_count);
	scratch_reset(&scan->scratch);

	Size body_bytes = read_event(scan, slot, &time);

	if (!case_key_read(scan->case_key, slot, &scan->scratch, &key))
		return NULL;
	if (scan->activity == NULL ||
		!value_reader_read(scan->activity, slot, &scan->scratch, &activity))
		activity = (Value){0};

	uint32 name = fold_name(scan->fold, activity);
	KeyedRow *event = fold_add(scan->fold, key, body_bytes + more_bytes);

	write_event(scan, slot, time, event);
	trace_scan_set_activity(scan, event, name);
	return event;
}

bool
trace_scan_add_row(TupleTableSlot *slot, void *state)
{
	(void) add_event(state, slot, 0);
	return true;
}

KeyedRow *
trace_scan_add(TraceScan *scan, TupleTableSlot *slot, Size more_bytes)
{
	return add_event(scan, slot, more_bytes);
}

/* Ranks of waits are 32 bits wide, so the limit on a source's rows holds for its traces' events. */
static void
check_trace_events(const TraceScan *scan, Workers *workers)
{
	uint64 events = scan->trace_events;

	workers_sum(workers, &events, 1);
	column_set_check_events(events);
}

bool
trace_scan_settle(const TraceScan *scan, const Fold *fold, bool is_reported, RowComparison *order)
{
	TimeReader *time = scan->time;

	case_key_note_left_out(scan->case_key, scan->activity ? list_make1(scan->activity) : NIL, fold,
						   is_reported);
	*order = row_keys_settle(scan->keys, fold->workers);
	if (scan->request->trace)
		check_trace_events(scan, fold->workers);
	if (time == NULL)
		return scan->request->trace && scan->request->wants_times;
	if (time->is_written && scan->ts_place == NOT_IN_ORDER)
		row_keys_settle_time(time, fold->workers);

	/* Text that has no value at all could hold times. */
	if (time->kind == TIME_INSTANT || (time->is_written && !time->has_value))
		return true;
	if (is_reported)
		time_note_no_durations(time);
	return false;
}

void
trace_request_write(StringInfo out, const TraceRequest *request)
{
	case_key_write_rule(out, request->case_rule);
	source_copy_write_attribute(out, request->trace);
	source_copy_write_attribute(out, request->activity);
	source_copy_write_attribute(out, request->ts);
	source_copy_write_attributes(out, request->order_by);
	pq_sendbyte(out, request->only_ends_matter);
	pq_sendbyte(out, request->wants_times);
	pq_sendbyte(out, request->wants_traces);
	pq_sendbyte(out, request->wants_events);
}

TraceRequest
trace_request_read(StringInfo in, const Source *source)
{
	TraceRequest request = {.source = source, .case_rule = case_key_read_rule(in)};

	request.trace = source_copy_read_attribute(in);
	request.activity = source_copy_read_attribute(in);
	request.ts = source_copy_read_attribute(in);
	request.order_by = source_copy_read_attributes(in);
	request.only_ends_matter = pq_getmsgbyte(in);
	request.wants_times = pq_getmsgbyte(in);
	request.wants_traces = pq_getmsgbyte(in);
	request.wants_events = pq_getmsgbyte(in);
	return request;
}
