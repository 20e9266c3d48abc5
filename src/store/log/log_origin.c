#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "base/containers/name_set.h"
#include "base/dates/date_text.h"
#include "base/memory/settings.h"
#include "base/table/query.h"
#include "store/log/log_origin.h"
#include "store/xes/stored_row.h"
#include "store/xes/xes_keys.h"
#include "store/xes/xes_stored.h"
#include "store/xes/xes_time.h"
#include "store/xes/xes_value.h"

#define TYPE_BIT(type) (1U << (type))
#define FIELD_TRACE_LOG (FIELD_STANDARD + 1)

/* Each takes a log, a case_id and a seq, whether it needs them or not. */
typedef enum Lookup
{
	TRACE_IN_LOG,
	TRACE_IN_ANY_LOG,
	EVENT_IN_TRACE,
	LOOKUPS
} Lookup;

#define TRACE_SQL(log)                                                                             \
	"SELECT " TRACE_FIELDS ", log FROM eventmine._trace WHERE log = " log " AND case_id = $2"      \
	" UNION ALL SELECT case_id, case_id, NULL, NULL, NULL, case_name COLLATE \"default\", log"     \
	" FROM eventmine._entered_trace WHERE log = " log " AND case_id = $2"

static const char *const lookup_sql[] = {
	[TRACE_IN_LOG] = TRACE_SQL("$1"),
	[TRACE_IN_ANY_LOG] = TRACE_SQL("ANY (ARRAY(SELECT log FROM eventmine._log))"),
	[EVENT_IN_TRACE] = "SELECT " EVENT_FIELDS " FROM eventmine._event"
					   " WHERE log = $1 AND case_id = $2 AND seq = $3"};

typedef struct TraceMemory
{
	MemoryContext context;
	Arena nodes;
} TraceMemory;

struct LogOrigin
{
	Budget *budget;
	const char *replaced_log;
	TupleDesc fields;
	int columns[FROM_MEMBER]; /* the first of each origin, or -1 */
	SPIPlanPtr plans[LOOKUPS];
	MemoryContextCallback free_plans;

	char *log; /* the last row's, or NULL if it is not known */
	int64 asked_case_id;
	OriginTrace trace;
	TraceMemory latest;
	TraceMemory first; /* holds the result of log_origin_first_trace() */

	/* The types that each key has in the logs that have been surveyed. */
	NameSet surveyed_logs;
	NameSet keys;
	uint16 *types;
	Size type_capacity;
};

static void
free_plans(void *state)
{
	const LogOrigin *origin = state;

	for (Lookup lookup = 0; lookup < LOOKUPS; lookup++)
		if (origin->plans[lookup])
			SPI_freeplan(origin->plans[lookup]);
}

static bool
has_type_of(ColumnOrigin origin, Oid type)
{
	if (origin == FROM_CASE_ID || origin == FROM_SEQ)
		return type == INT8OID || type == INT4OID;
	return type == TEXTOID;
}

static void
init_trace_memory(TraceMemory *memory, Budget *budget)
{
	memory->context =
		AllocSetContextCreate(budget->context, "eventmine origin", ALLOCSET_DEFAULT_SIZES);
	arena_init(&memory->nodes, budget);
}

LogOrigin *
log_origin_open(const ColumnOrigin *origins, TupleDesc fields, int column_count,
				const char *replaced_log, Budget *budget)
{
	LogOrigin *origin = MemoryContextAllocZero(budget->context, sizeof(LogOrigin));
	bool has_any = false;

	memset(origin->columns, -1, sizeof(origin->columns));
	for (int i = column_count - 1; i >= 0; i--)
	{
		has_any |= origins[i] != FROM_ELSEWHERE;
		if (origins[i] < FROM_MEMBER && has_type_of(origins[i], TupleDescAttr(fields, i)->atttypid))
			origin->columns[origins[i]] = i;
	}
	if (!has_any)
		return NULL;
	origin->budget = budget;
	origin->replaced_log = replaced_log;
	origin->fields = fields;
	init_trace_memory(&origin->latest, budget);
	init_trace_memory(&origin->first, budget);
	name_set_init(&origin->surveyed_logs, budget);
	name_set_init(&origin->keys, budget);
	origin->free_plans = (MemoryContextCallback){.func = free_plans, .arg = origin};
	MemoryContextRegisterResetCallback(budget->context, &origin->free_plans);
	return origin;
}

/* Returns 0 for none. */
static int64
number_in(const LogOrigin *origin, const TupleTableSlot *row, ColumnOrigin wanted)
{
	int column = origin->columns[wanted];

	if (column < 0 || row->tts_isnull[column])
		return 0;
	return TupleDescAttr(origin->fields, column)->atttypid == INT8OID
			   ? DatumGetInt64(row->tts_values[column])
			   : DatumGetInt32(row->tts_values[column]);
}

static const char *
text_in(const TupleTableSlot *row, int column)
{
	return column < 0 ? NULL : query_text_at(row, column);
}

/* Returns a deformed row in the current context, or NULL. */
static TupleTableSlot *
look_up(LogOrigin *origin, Lookup lookup, int64 case_id, int64 seq)
{
	Oid types[] = {TEXTOID, INT8OID, INT8OID};
	Datum arguments[] = {CStringGetTextDatum(origin->log ? origin->log : ""),
						 Int64GetDatum(case_id), Int64GetDatum(seq)};
	MemoryContext caller = CurrentMemoryContext;
	TupleTableSlot *row = NULL;
	int level = NewGUCNestLevel();

	/* Stale statistics must not make it scan a table for each row. */
	settings_override("enable_seqscan", "off");
	settings_override("search_path", "pg_catalog, pg_temp");
	SPI_connect();
	if (origin->plans[lookup] == NULL)
	{
		SPIPlanPtr plan =
			SPI_prepare_cursor(lookup_sql[lookup], lengthof(types), types, CURSOR_OPT_GENERIC_PLAN);

		SPI_keepplan(plan);
		origin->plans[lookup] = plan;
	}
	SPI_execute_plan(origin->plans[lookup], arguments, NULL, true, 2);
	if (SPI_processed > 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("several stored logs have a trace with case_id %lld", (long long) case_id),
				errhint("Add the column log to the source."));
	if (SPI_processed == 1)
	{
		MemoryContextSwitchTo(caller);
		row =
			MakeSingleTupleTableSlot(CreateTupleDescCopy(SPI_tuptable->tupdesc), &TTSOpsHeapTuple);
		slot_getallattrs(ExecStoreHeapTuple(heap_copytuple(SPI_tuptable->vals[0]), row, false));
	}
	SPI_finish();
	AtEOXact_GUC(false, level);
	return row;
}

/* log_events shows only a phase's step, so the rest of an entered pipeline would be deleted. */
static void
check_replacing(LogOrigin *origin)
{
	if (origin->replaced_log == NULL || strcmp(origin->log, origin->replaced_log) != 0)
		return;
	if (query_texts("SELECT log FROM eventmine.step_phase WHERE log = $1 AND seq IS NULL LIMIT 1",
					origin->log) != NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("log \"%s\" cannot be replaced by its own events", origin->log),
				errdetail("They do not hold the pipeline that was entered in it."),
				errhint("Give another name, or delete phases from step_phase."));
	origin->replaced_log = NULL;
}

/* Notes the log that the row is from. Returns whether it differs from the last row's. */
static bool
enter_log(LogOrigin *origin, const char *log)
{
	if (log == NULL || (origin->log && strcmp(log, origin->log) == 0))
		return false;
	if (origin->log)
		pfree(origin->log);
	origin->log = MemoryContextStrdup(origin->budget->context, log);
	check_replacing(origin);
	return true;
}

static void
read_trace(LogOrigin *origin, const TupleTableSlot *row, int64 case_id)
{
	const char *name = text_in(row, origin->columns[FROM_CASE_NAME]);
	TupleTableSlot *stored = origin->log ? look_up(origin, TRACE_IN_LOG, case_id, 0) : NULL;
	XesList nodes = {0};

	if (stored == NULL && origin->columns[FROM_LOG] < 0)
		stored = look_up(origin, TRACE_IN_ANY_LOG, case_id, 0);

	const char *stored_name = stored ? text_in(stored, FIELD_STANDARD + KEY_NAME) : NULL;

	/* A table may hold the rows of a log that has gone, or that is in another database. */
	if (stored == NULL || (name && (stored_name == NULL || strcmp(name, stored_name) != 0)))
	{
		origin->trace = (OriginTrace){.name = name};
		return;
	}
	enter_log(origin, text_in(stored, FIELD_TRACE_LOG));
	stored_row_nodes(&origin->latest.nodes, stored, KEY_NAME + 1, &nodes);
	origin->trace =
		(OriginTrace){case_id, stored_name, stored_row_json(stored).attributes, nodes.first};
}

const OriginTrace *
log_origin_trace(LogOrigin *origin, const TupleTableSlot *row)
{
	int64 case_id = number_in(origin, row, FROM_CASE_ID);
	bool is_other_log = enter_log(origin, text_in(row, origin->columns[FROM_LOG]));

	if (case_id == origin->asked_case_id && !is_other_log)
		return &origin->trace;

	MemoryContext caller = MemoryContextSwitchTo(origin->latest.context);

	MemoryContextReset(origin->latest.context);
	arena_reset(&origin->latest.nodes);
	origin->asked_case_id = case_id;
	origin->trace = (OriginTrace){0};
	if (case_id != 0)
		read_trace(origin, row, case_id);
	MemoryContextSwitchTo(caller);
	return &origin->trace;
}

const OriginTrace *
log_origin_first_trace(LogOrigin *origin, const TupleTableSlot *row)
{
	/*
	 * Force a new look-up, since the cached trace may lie in the memory that is about to be reused.
	 */
	origin->asked_case_id = PG_INT64_MIN;

	const OriginTrace *trace = log_origin_trace(origin, row);
	TraceMemory spare = origin->first;

	origin->first = origin->latest;
	origin->latest = spare;
	return trace;
}

static uint16 *
types_of(LogOrigin *origin, Value key)
{
	uint32 fresh = name_set_count(&origin->keys);
	uint32 number = name_set_add(&origin->keys, key);

	if (number == fresh)
	{
		budget_reserve(origin->budget, origin->types, origin->type_capacity, fresh + 1);
		origin->types[fresh] = 0;
	}
	return &origin->types[number];
}

static void
note_type(void *origin, Value key, XesType type)
{
	*types_of(origin, key) |= TYPE_BIT(type);
}

/*
 * Notes the XES types that each key has in the row's log, or in all logs if the row does not name
 * one.
 */
static void
survey_types(LogOrigin *origin)
{
	const char *log = origin->log ? origin->log : "";
	uint32 fresh = name_set_count(&origin->surveyed_logs);

	if (name_set_add(&origin->surveyed_logs, value_of_string(log)) != fresh)
		return;

	QueryCursor *events = query_open("SELECT " EVENT_FIELDS " FROM eventmine._event"
									 " WHERE (log = $1 OR $1 = '') AND attributes IS NOT NULL",
									 log);
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "eventmine types", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(per_row);

	for (TupleTableSlot *row; (row = query_next(events)); MemoryContextReset(per_row))
	{
		XesJson json = stored_row_json(row);

		xes_stored_visit_keys(&json, note_type, origin);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(per_row);
	query_close(events);
}

static bool
try_type(XesNode *node, XesType type)
{
	XesNode tried = *node;
	char spelt[XES_TIME_BYTES];

	tried.type = type;
	if (!xes_read_value(&tried, type == XES_DATE ? date_text_utc() : NULL))
		return false;

	/* The views have one spelling for a date, so any other was a string. */
	if (type == XES_DATE &&
		!(xes_can_spell_time(tried.as.time) && xes_spell_time(tried.as.time, spelt) &&
		  strcmp(spelt, node->value) == 0))
		return false;
	*node = tried;
	return true;
}

static void
retype(XesNode *node, uint32 types)
{
	check_stack_depth();
	for (XesNode *child = node->children; child; child = child->next)
		retype(child, TYPE_BIT(XES_DATE) | TYPE_BIT(XES_STRING));
	if (node->value == NULL || (node->type != XES_STRING && node->type != XES_INT))
		return;
	if ((types & TYPE_BIT(XES_DATE)) && try_type(node, XES_DATE))
		return;
	for (XesType type = XES_INT; type <= XES_ID && !(types & TYPE_BIT(node->type)); type++)
		if (types & TYPE_BIT(type))
			(void) try_type(node, type);
}

XesList
log_origin_restore(Arena *arena, const XesNode *stored, XesNode *attributes)
{
	XesKeys originals = xes_keys_sort(stored, NULL, 0);
	XesList same = {0};
	XesList others = {0};
	XesList restored = {0};

	for (const XesNode *node = attributes; node; node = node->next)
	{
		const XesNode *original = xes_keys_find(originals, node);

		xes_append(original && xes_show_alike(original, node) ? &same : &others,
				   xes_copy_node(arena, node));
	}

	XesKeys unchanged = xes_keys_sort(same.first, NULL, 0);

	for (const XesNode *node = stored; node; node = node->next)
		if (xes_is_keyed(node) && xes_keys_find(unchanged, node))
			xes_append(&restored, xes_copy_node(arena, node));
	return xes_join(restored, others);
}

XesList
log_origin_retype(LogOrigin *origin, const TupleTableSlot *row, Arena *arena, XesNode *attributes)
{
	int64 case_id = log_origin_trace(origin, row)->case_id;
	int64 seq = number_in(origin, row, FROM_SEQ);
	TupleTableSlot *event =
		case_id != 0 && seq != 0 ? look_up(origin, EVENT_IN_TRACE, case_id, seq) : NULL;
	XesList nodes = {0};

	if (event)
	{
		stored_row_nodes(arena, event, STANDARD_KEYS, &nodes);
		return log_origin_restore(arena, nodes.first, attributes);
	}
	survey_types(origin);
	for (const XesNode *node = attributes; node; node = node->next)
		retype(xes_append(&nodes, xes_copy_node(arena, node)),
			   *types_of(origin, (Value){.data = node->key, .length = node->key_length}));
	return nodes;
}
