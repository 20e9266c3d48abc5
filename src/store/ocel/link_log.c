/*
 * link_log_store() runs these phases:
 *
 * 1. The engine reads the source once, with the event in the place of the case (ordered_rows.h).
 *    Meanwhile see_row() puts each row's object into a sort by id.
 * 2. That sort shows whether two types share an id. If so, every id is then spelled type:id.
 * 3. The distinct objects go to the spool, and then the events, in the order of their first rows.
 *    That order becomes their seq.
 * 4. With `replace`, the old log is deleted only now, so it may be the source of the new one.
 *    ocel_store() then writes the tables, as it does for a file.
 *
 * Everything goes on in temporary files past its share of memory, except the links of one event.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/table/query.h"
#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "engine/cases/trace_faults.h"
#include "engine/source/attribute.h"
#include "engine/source/json_probe.h"
#include "store/log/ordered_rows.h"
#include "store/ocel/link_log.h"
#include "store/ocel/ocel_catalog.h"

#define SCRATCH_BYTES 8192
#define SOURCE_ROWS "the source"

typedef struct LinkLog
{
	const LinkRoles *roles;
	Budget *budget;
	OcelSpool *spool;
	OrderedRows *rows;
	Scratch scratch;
	MemoryContext per_row;
	ValueReader event_id;
	ValueReader object_id;
	ValueReader object_type;
	ValueReader activity;
	uint64 rows_seen;
	RowSort *objects;
	bool shares_ids;

	/* Of the event that is being gathered. */
	OcelHead event;
	OcelBuffer kept_id;
	OcelBuffer kept_activity;

	/* Only for a source with no order: the run of events that tie, and their objects. */
	RowBlock first_tied;
	NameSet tied_objects;
	NameSet tied_events;
	uint32 *tied_event_of; /* by an object's number */
	Size tied_capacity;
} LinkLog;

/* A link's object. A null type has no data. */
typedef struct Object
{
	Value id;
	Value type;
} Object;

/* It has no data for a null, and lasts until the scratch is reset. */
static Value
read_role(LinkLog *log, ValueReader *reader, const TupleTableSlot *row)
{
	Value value;

	if (value_reader_read(reader, row, &log->scratch, &value))
		return value;
	if (reader->has_left_out)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s holds a JSON array or object", reader->attribute->argument),
				errhint("Give a row for each event and object, as object_links() does."));
	return (Value){0};
}

/* Returns false if the row has no object. */
static bool
read_object(LinkLog *log, const TupleTableSlot *row, Object *object)
{
	object->id = read_role(log, &log->object_id, row);
	object->type = read_role(log, &log->object_type, row);
	return !value_is_blank(object->id);
}

static void
begin_rows(TupleDesc fields, void *state)
{
	LinkLog *log = state;
	const LinkRoles *roles = log->roles;
	List *columns = attributes_every_column(roles->source);

	if (roles->event_id)
		value_reader_init(&log->event_id, roles->event_id, columns, fields, log->budget);
	value_reader_init(&log->object_id, roles->object_id, columns, fields, log->budget);
	value_reader_init(&log->object_type, roles->object_type, columns, fields, log->budget);
	value_reader_init(&log->activity, roles->activity, columns, fields, log->budget);
}

static void
refuse_null(const LinkLog *log, const char *role)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("row %llu of the source has no %s", (unsigned long long) log->rows_seen, role),
			errdetail("In OCEL every event has an id, a type and a time."),
			errhint("Leave such rows out with a WHERE, or fill it in with coalesce()."));
}

/* Objects are sorted by id and then by type, as a key with a zero byte between the two. */
static void
sort_object(LinkLog *log, RowSort *sort, Object object)
{
	Size length = (Size) object.id.length + (object.type.data ? 1 + object.type.length : 0);
	char *key = scratch_alloc(&log->scratch, length);

	memcpy(key, object.id.data, object.id.length);
	if (object.type.data)
	{
		key[object.id.length] = '\0';
		memcpy(key + object.id.length + 1, object.type.data, object.type.length);
	}
	(void) ocel_sort_add(sort, (Value){.data = key, .length = (uint32) length}, 0, log->rows_seen);
}

static Object
object_of_key(Value key)
{
	const char *zero = memchr(key.data, '\0', key.length);

	if (zero == NULL)
		return (Object){.id = key};
	return (Object){{.data = key.data, .length = zero - key.data},
					{.data = zero + 1, .length = key.data + key.length - zero - 1}};
}

static void
see_row(const TupleTableSlot *row, void *state)
{
	LinkLog *log = state;
	Object object;

	scratch_reset(&log->scratch);
	log->rows_seen++;
	if (log->roles->event_id && value_is_blank(read_role(log, &log->event_id, row)))
		refuse_null(log, "event_id");
	if (read_role(log, &log->activity, row).data == NULL)
		refuse_null(log, "activity");
	if (row->tts_isnull[log->roles->ts->column])
		refuse_null(log, "ts");
	if (read_object(log, row, &object))
		sort_object(log, log->objects, object);
}

static Value
stored_id(LinkLog *log, Object object)
{
	if (!log->shares_ids)
		return object.id;

	Size length = (Size) object.type.length + 1 + object.id.length;
	char *id = scratch_alloc(&log->scratch, length);

	if (object.type.data)
		memcpy(id, object.type.data, object.type.length);
	id[object.type.length] = ':';
	memcpy(id + object.type.length + 1, object.id.data, object.id.length);
	return (Value){.data = id, .length = (uint32) length};
}

/* An object with a null type is listed too, so that it is an error if another gets its id. */
static void
spool_objects(LinkLog *log)
{
	RowSort *distinct = ocel_sort_create(log->spool);
	OcelBuffer kept = {0};
	Value last = {0};
	const KeyedRow *row;

	(void) row_sort_finish(log->objects);
	while ((row = row_sort_next(log->objects)))
	{
		Value key = keyed_row_key(row);

		CHECK_FOR_INTERRUPTS();
		if (last.data && value_compare(key, last) == 0)
			continue;
		log->shares_ids |=
			last.data && value_compare(object_of_key(key).id, object_of_key(last).id) == 0;
		(void) ocel_sort_add(distinct, key, 0, row->number);
		last = ocel_buffer_keep(&kept, log->budget, key);
	}
	row_sort_free(log->objects);

	(void) row_sort_finish(distinct);
	while ((row = row_sort_next(distinct)))
	{
		Object object = object_of_key(keyed_row_key(row));

		scratch_reset(&log->scratch);
		ocel_spool_add(log->spool, &(OcelHead){.kind = OCEL_OBJECT,
											   .is_listed = true,
											   .id = stored_id(log, object),
											   .type = object.type,
											   .ts = NO_INSTANT,
											   .place = {SOURCE_ROWS, row->number}});
	}
	row_sort_free(distinct);
}

static void
begin_tie_check(LinkLog *log)
{
	const OrderedRows *rows = log->rows;
	const KeyedRow *first = (const KeyedRow *) log->first_tied.data;

	if (first && rows_compare_keys(&rows->event_order, first, rows->event) == 0)
		return;
	row_block_clear(&log->first_tied);
	(void) row_block_add_copy(&log->first_tied, log->budget, rows->event);
	if (first)
	{
		name_set_free(&log->tied_objects);
		name_set_free(&log->tied_events);
	}
	name_set_init(&log->tied_objects, log->budget);
	name_set_init(&log->tied_events, log->budget);
}

/* The order of two events that tie matters only if they share an object. */
static void
check_tie(LinkLog *log, Value object_id)
{
	uint32 event = name_set_add(&log->tied_events, log->event.id);
	uint32 count = name_set_count(&log->tied_objects);
	uint32 object = name_set_add(&log->tied_objects, object_id);

	budget_reserve(log->budget, log->tied_event_of, log->tied_capacity, count + 1);
	if (object == count)
		log->tied_event_of[object] = event;
	if (log->tied_event_of[object] != event)
		order_refuse_tie(
			excerpt_quoted(name_set_name(&log->tied_events, log->tied_event_of[object])),
			excerpt_quoted(log->event.id), psprintf(" of object %s", excerpt_quoted(object_id)),
			CURE_TIE_BY_ORDER_BY);
}

static void
begin_event(LinkLog *log, Value activity)
{
	const OrderedRows *rows = log->rows;
	Value id = log->roles->event_id ? read_role(log, &log->event_id, rows->row)
									: value_of_string(psprintf("%u", rows->row_number));

	log->event = (OcelHead){.kind = OCEL_EVENT,
							.id = ocel_buffer_keep(&log->kept_id, log->budget, id),
							.type = ocel_buffer_keep(&log->kept_activity, log->budget, activity),
							.ts = rows->time,
							.place = {SOURCE_ROWS, rows->row_number}};
	if (!xes_has_spelling_with_offset(rows->time))
		ocel_refuse(&log->event, "has no time within the years 1 to 9999",
					"In OCEL every event has one. Leave such rows out with a WHERE.");
	if (!rows->scan->has_order)
		begin_tie_check(log);
}

static void
check_same_event(const LinkLog *log, Value activity)
{
	const OcelHead *event = &log->event;
	TimestampTz time = log->rows->time;
	bool has_same_activity = value_compare_null_last(activity, event->type) == 0;

	if (has_same_activity && time == event->ts)
		return;

	const char *first =
		has_same_activity ? pstrdup(timestamptz_to_str(event->ts)) : excerpt_quoted(event->type);
	const char *second = !has_same_activity   ? excerpt_quoted(activity)
						 : time == NO_INSTANT ? "NULL"
											  : timestamptz_to_str(time);

	event_refuse_difference(excerpt_quoted(event->id), has_same_activity,
							(const char *[]){first, second},
							(uint64[]){event->place.number, log->rows->row_number});
}

static void
spool_events(LinkLog *log)
{
	OrderedRows *rows = log->rows;
	Object object;

	while (ordered_rows_next(rows))
	{
		MemoryContext caller = MemoryContextSwitchTo(log->per_row);
		bool begins_event = rows->begins_case || log->roles->event_id == NULL;

		CHECK_FOR_INTERRUPTS();
		scratch_reset(&log->scratch);
		if (begins_event && log->event.id.data)
			ocel_spool_add_listed(log->spool, &log->event);
		if (begins_event)
			begin_event(log, read_role(log, &log->activity, rows->row));
		else
			check_same_event(log, read_role(log, &log->activity, rows->row));
		if (read_object(log, rows->row, &object))
		{
			Value id = stored_id(log, object);

			ocel_spool_add_link(log->spool, &log->event, OCEL_LINK, id, (Value){0});
			if (!rows->scan->has_order)
				check_tie(log, id);
		}
		MemoryContextSwitchTo(caller);
		MemoryContextReset(log->per_row);
	}
	if (log->event.id.data)
		ocel_spool_add_listed(log->spool, &log->event);
}

static void
check_source(const LinkLog *log, const char *name, bool replace)
{
	if (!log->rows->is_empty && !log->rows->has_times)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("ts must hold times, and \"%s\" does not",
					   attribute_name(log->roles->source, log->roles->ts)),
				errdetail("In OCEL every event has a time."),
				errhint("Make it one in a source query, with to_timestamp() for example."));

	/* A mistake in a filter must not empty a log. */
	if (replace && log->rows->is_empty &&
		query_run("SELECT FROM eventmine._ocel_log WHERE log = $1 AND events > 0", name) > 0)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
				errmsg("source has no rows to replace log \"%s\" with", name),
				errhint("To empty the log, call drop_ocel first."));
}

OcelCounts
link_log_store(const char *name, const LinkRoles *roles, bool replace)
{
	Budget *budget = budget_create();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Rule rule = roles->event_id ? rule_atomic(roles->event_id, roles->event_id) : (Rule){NIL};
	TraceRequest request = {
		.source = roles->source, .case_rule = &rule, .ts = roles->ts, .order_by = roles->order_by};
	LinkLog log = {
		.roles = roles,
		.budget = budget,
		.spool = ocel_spool_create(budget, NULL),
		.per_row = AllocSetContextCreate(budget->context, "eventmine row", ALLOCSET_DEFAULT_SIZES)};

	if (replace)
		log_check_writable(&ocel_logs, name);
	else
		ocel_claim(name, false);
	scratch_init(&log.scratch, budget, SCRATCH_BYTES);
	log.objects = ocel_sort_create(log.spool);

	reader_push_own_writes();
	json_probe(roles->source, list_make3(roles->object_id, roles->object_type, roles->activity),
			   NULL, log.spool->progress);
	log.rows = ordered_rows_read(&request, (RowObserver){begin_rows, see_row, &log}, budget);
	log.rows->allows_ties = true;
	check_source(&log, name, replace);
	spool_objects(&log);
	spool_events(&log);
	ordered_rows_end(log.rows);
	PopActiveSnapshot();
	if (replace)
		ocel_claim(name, true);

	OcelCounts counts = ocel_store(name, log.spool);

	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
	return counts;
}
