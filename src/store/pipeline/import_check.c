#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/dates/date_text.h"
#include "base/memory/progress.h"
#include "store/pipeline/containers.h"
#include "store/pipeline/entered_phases.h"
#include "store/pipeline/fill.h"
#include "store/pipeline/import_check.h"
#include "store/pipeline/model_rows.h"
#include "store/xes/stored_row.h"
#include "store/xes/xes_lines.h"

#define PHASE_COLUMNS "execution_trace_id, id, name, step_id, outcome, ts, event_id, seq"
#define PHASE_STEP 3
#define PHASE_SEQ 7

typedef struct Checker
{
	const char *log;
	Budget *budget;
	ModelDigest *digest;
	MemoryContext per_row;
	Arena nodes;
	Progress *progress;
	uint64 events_done;
	ThingClass class;       /* of the table that is being read, or of the far end of its links */
	Containers *containers; /* or NULL until a thing is listed */
	XesList others;
	bool has_entered_phases;
	bool entered_phases_have_whole_steps;
} Checker;

bool
import_check_seems_imported(const char *log)
{
	return query_texts("SELECT log FROM eventmine.step_phase WHERE log = $1 AND seq IS NOT NULL"
					   " UNION ALL SELECT log FROM eventmine._log"
					   " WHERE log = $1 AND attributes ? '" KEY_OTHER_THINGS "' LIMIT 1",
					   log) != NIL;
}

static const XesNode *
read_attributes(Checker *checker, const TupleTableSlot *row, StandardKey key_count, bool *in_order)
{
	XesList nodes = {0};

	arena_reset(&checker->nodes);
	MemoryContextReset(checker->per_row);

	MemoryContext caller = MemoryContextSwitchTo(checker->per_row);

	*in_order = stored_row_nodes(&checker->nodes, row, key_count, &nodes);
	MemoryContextSwitchTo(caller);
	return nodes.first;
}

static int64
event_id(const TupleTableSlot *row)
{
	return DatumGetInt64(row->tts_values[FIELD_ROW_ID]);
}

static void
refill_event(Checker *checker, PipelineFiller *filler, const TupleTableSlot *row)
{
	bool in_order;
	const XesNode *attributes = read_attributes(checker, row, STANDARD_KEYS, &in_order);
	EventPlace place = {event_id(row), stored_row_case_id(row),
						DatumGetInt32(row->tts_values[FIELD_SEQ]), !in_order};

	(void) pipeline_fill_event(filler, place, attributes);
	progress_step(checker->progress, checker->events_done++);
}

static const XesNode *
read_log_attributes(Checker *checker)
{
	QueryCursor *pieces = query_open(HEADER_SQL, checker->log);
	StringInfoData header;
	XesList root = {0};

	initStringInfo(&header);
	for (TupleTableSlot *row; (row = query_next(pieces));)
	{
		char *lines = TextDatumGetCString(row->tts_values[0]);

		budget_charge(checker->budget, strlen(lines));
		appendStringInfoString(&header, lines);
		pfree(lines);
	}
	query_close(pieces);
	xes_lines_read(&checker->nodes, header.data, header.len, &root);
	return root.first ? root.first->children : NULL;
}

/* A field keeps its first value, so the events outside traces must come where the file had them. */
static void
refill(Checker *checker)
{
	bool has_run_details =
		model_has_run_details() &&
		query_texts("SELECT log FROM eventmine._log WHERE log = $1 AND has_run_details",
					checker->log) != NIL;
	PipelineFiller *filler = pipeline_fill_begin(checker->log, date_text_utc(), has_run_details,
												 checker->digest, checker->budget);
	QueryCursor *traces = query_open(TRACES_SQL, checker->log);
	QueryCursor *events = query_open(EVENTS_SQL("case_id > 0"), checker->log);
	QueryCursor *outside = query_open(EVENTS_SQL("case_id = 0"), checker->log);
	TupleTableSlot *event = query_next(events);
	TupleTableSlot *loose = query_next(outside);
	bool unused;

	progress_phase(checker->progress, "checking the pipeline model", "events");
	for (TupleTableSlot *trace; (trace = query_next(traces));)
	{
		for (; loose && event && event_id(loose) < event_id(event); loose = query_next(outside))
			refill_event(checker, filler, loose);
		for (; event && stored_row_case_id(event) == stored_row_case_id(trace);
			 event = query_next(events))
			refill_event(checker, filler, event);
		(void) pipeline_fill_trace(filler, stored_row_case_id(trace),
								   read_attributes(checker, trace, KEY_NAME + 1, &unused));
	}
	for (; loose; loose = query_next(outside))
		refill_event(checker, filler, loose);
	query_close(outside);
	query_close(events);
	query_close(traces);
	pipeline_fill_finish(filler, read_log_attributes(checker));
}

static void
refuse(const Checker *checker, const char *table, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table %s has changed since log \"%s\" was imported", table, checker->log),
			errdetail("%s Imported events export as they came, and would contradict it.", detail),
			errhint("Undo the change, or import a corrected file. To export the events without "
					"the change, store a query on log_events under another name with store_log."));
}

/* Gives the handler each row, and whether the stored events give it too. */
typedef void (*RowCheck)(Checker *checker, const ModelRow *row, bool is_imported);

static void
read_table(Checker *checker, const char *table, const char *columns, RowCheck check)
{
	QueryCursor *cursor = query_open(
		psprintf("SELECT %s FROM eventmine.%s WHERE log = $1 ORDER BY 1", columns, table),
		checker->log);
	MemoryContext caller = MemoryContextSwitchTo(checker->per_row);

	for (TupleTableSlot *slot; (slot = query_next(cursor));)
	{
		ModelRow row = {.table = table, .count = slot->tts_tupleDescriptor->natts};

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(checker->per_row);
		for (int i = 0; i < row.count; i++)
			row.cells[i] = (QueryArgument){slot->tts_values[i],
										   TupleDescAttr(slot->tts_tupleDescriptor, i)->atttypid,
										   slot->tts_isnull[i]};

		bool is_imported = digest_find(checker->digest, &row);

		if (check)
			check(checker, &row, is_imported);
	}
	MemoryContextSwitchTo(caller);
	query_close(cursor);
}

/*
 * A note in the digest, which says that the export writes this thing from the tables, with all that
 * belongs to it.
 */
static ModelRow
written_note(ThingClass class, QueryArgument id)
{
	return (ModelRow){"written", 2, {{Int32GetDatum(class), INT4OID, false}, id}};
}

static void
note_written(Checker *checker, ThingClass class, QueryArgument id)
{
	ModelRow note = written_note(class, id);

	digest_note(checker->digest, &note);
}

/*
 * A note in the digest, which says that a phase was imported. The row is the phase's own, or a link
 * from it.
 */
static ModelRow
imported_phase_note(const ModelRow *row)
{
	return (ModelRow){"imported", 2, {row->cells[0], row->cells[1]}};
}

static char *
phase_text(const ModelRow *row)
{
	return psprintf("Phase \"%s\" of trace \"%s\"", TextDatumGetCString(row->cells[1].value),
					TextDatumGetCString(row->cells[0].value));
}

static void
check_phase(Checker *checker, const ModelRow *row, bool is_imported)
{
	ModelRow note = imported_phase_note(row);

	if (is_imported)
	{
		digest_note(checker->digest, &note);
		return;
	}
	if (!row->cells[PHASE_SEQ].is_null)
		refuse(checker, row->table,
			   psprintf("%s has a seq, but is not as any stored event has it.", phase_text(row)));
	if (checker->entered_phases_have_whole_steps)
		note_written(checker, CLASS_STEP, row->cells[PHASE_STEP]);
	checker->has_entered_phases = true;
}

static void
check_phase_link(Checker *checker, const ModelRow *row, bool is_imported)
{
	ModelRow imported = imported_phase_note(row);

	if (!is_imported && digest_has_note(checker->digest, &imported))
		refuse(checker, row->table, psprintf("%s has a new or changed link.", phase_text(row)));
}

/* Each link's phase is looked up by its key, so that entered phases take no memory. */
static void
note_things_of_entered_phases(Checker *checker, const char *table)
{
	QueryCursor *links =
		query_open(psprintf("SELECT %1$s_id FROM eventmine.step_phase_%1$s l WHERE log = $1 AND"
							" (SELECT seq IS NULL FROM eventmine.step_phase p"
							" WHERE (p.log, p.execution_trace_id, p.id) = (l.log, "
							"l.execution_trace_id, l.step_phase_id))",
							table),
				   checker->log);
	MemoryContext caller = MemoryContextSwitchTo(checker->per_row);

	for (TupleTableSlot *link; (link = query_next(links)); MemoryContextReset(checker->per_row))
		note_written(checker, checker->class, (QueryArgument){link->tts_values[0], TEXTOID, false});
	MemoryContextSwitchTo(caller);
	query_close(links);
}

/*
 * Adds a thing to the log's list of other things, unless the export writes it anyway. The row is
 * the thing's own, or a link from it.
 */
static void
list_unless_written(Checker *checker, ThingClass class, const ModelRow *row)
{
	ModelRow note = written_note(class, row->cells[FIELD_ID]);
	Arena *arena = &checker->nodes;
	Datum values[MAX_FIELDS];
	bool nulls[MAX_FIELDS];

	if (digest_has_note(checker->digest, &note))
		return;
	digest_note(checker->digest, &note);
	if (class == CLASS_VARIABLE)
	{
		for (int i = 0; i < row->count; i++)
		{
			values[i] = row->cells[i].value;
			nulls[i] = row->cells[i].is_null;
		}
		xes_append(&checker->others, containers_make(arena, class, values, nulls));
		return;
	}
	if (checker->containers == NULL)
		checker->containers = containers_load(checker->log, true, checker->budget);
	xes_append(&checker->others,
			   containers_copy(checker->containers, class,
							   TextDatumGetCString(row->cells[FIELD_ID].value), arena));
}

static void
check_thing(Checker *checker, const ModelRow *row, bool is_imported)
{
	if (is_imported)
		return;
	list_unless_written(checker, checker->class, row);
	if (checker->class == CLASS_STEP)
		note_written(checker, CLASS_PIPELINE, row->cells[STEP_PIPELINE_ID]);
}

static ThingClass
owner_of(ThingClass class)
{
	return class_is_part(class) ? CLASS_TECHNOLOGY : CLASS_STEP;
}

static void
check_link(Checker *checker, const ModelRow *row, bool is_imported)
{
	if (is_imported)
		return;
	list_unless_written(checker, owner_of(checker->class), row);
	note_written(checker, checker->class, row->cells[1]);
}

/* Reads the links to a class before its rows, which are written with whatever links to them. */
static void
check_class(Checker *checker, ThingClass class)
{
	const ClassSpec *spec = &pipeline_classes[class];
	const char *owner = pipeline_classes[owner_of(class)].table;
	const char *columns = spec->fields[FIELD_ID].column;

	checker->class = class;
	if ((class == CLASS_TECHNOLOGY || class == CLASS_VARIABLE) && checker->has_entered_phases)
		note_things_of_entered_phases(checker, spec->table);
	if (class == CLASS_TECHNOLOGY || class == CLASS_VARIABLE)
		read_table(checker, psprintf("step_phase_%s", spec->table),
				   psprintf("execution_trace_id, step_phase_id, %s_id", spec->table),
				   check_phase_link);
	else if (class == CLASS_DATA_SOURCE || class_is_part(class))
		read_table(checker, psprintf("%s_%s", owner, spec->table),
				   psprintf("%s_id, %s_id%s", owner, spec->table,
							class == CLASS_DATA_SOURCE ? ", type" : ""),
				   check_link);
	for (int i = FIELD_ID + 1; i < spec->field_count; i++)
		columns = psprintf("%s, %s", columns, spec->fields[i].column);
	read_table(checker, spec->table, columns, check_thing);
}

const XesNode *
import_check_run(const char *log, bool is_imported, Budget *budget)
{
	Checker checker = {.log = log,
					   .budget = budget,
					   .digest = digest_create(budget),
					   .per_row = AllocSetContextCreate(budget->context, "eventmine checked row",
														ALLOCSET_DEFAULT_SIZES),
					   .progress = progress_create(),
					   .entered_phases_have_whole_steps = !entered_phases_list_own_uses(log)};

	arena_init(&checker.nodes, budget);
	if (is_imported)
	{
		refill(&checker);
		read_table(&checker, "execution_trace", "id, case_id", NULL);
	}
	if (model_has_run_details())
	{
		read_table(&checker, "step_phase", PHASE_COLUMNS ", run_id, continuum_layer", check_phase);
		read_table(&checker, "step_phase_data_source",
				   "execution_trace_id, step_phase_id, data_source_id, type, volume",
				   check_phase_link);
	}
	else
		read_table(&checker, "step_phase", PHASE_COLUMNS, check_phase);
	for (ThingClass class = CLASS_STEP; class < CLASS_COUNT; class ++)
		check_class(&checker, class);
	check_class(&checker, CLASS_PIPELINE);

	const char *table = digest_lacking_table(checker.digest);

	if (table)
		refuse(&checker, table, "An imported row has been updated or deleted.");
	return checker.others.first ? xes_list(&checker.nodes, KEY_OTHER_THINGS, checker.others.first)
								: NULL;
}
