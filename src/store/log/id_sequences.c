/*
 * The highest ids are read straight from the indexes, at three look-ups for each log. A query would
 * not see the logs that row-level security hides from the caller. The caller learns nothing by it
 * that a sequence which had kept up would not show.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_class.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/memory/progress.h"
#include "base/table/query.h"
#include "store/log/id_sequences.h"

/*
 * No sequence gets this far by itself. A higher id was entered by hand, and is ignored so that it
 * does not exhaust the sequence.
 */
#define FARTHEST_ID (PG_INT64_MAX / 2)

/*
 * A sequence that is behind is stepped with nextval, because setval could undo another session's
 * nextval. Stepping takes about a second for millions of ids, so past FEW_STEPS setval is used if
 * the caller may, and past MOST_STEPS the call fails if not.
 */
#define FEW_STEPS 100000
#define MOST_STEPS 200000000

typedef struct IdIndex
{
	Relation table;
	Relation index; /* NULL if there is none of that name */
	AttrNumber column;
} IdIndex;

static IdIndex
open_index(const char *table, const char *index, const char *column)
{
	IdIndex opened = {.table = table_open(own_relation_id(table), AccessShareLock)};

	if (OidIsValid(own_relation_id(index)))
		opened.index = index_open(own_relation_id(index), AccessShareLock);
	opened.column = get_attnum(RelationGetRelid(opened.table), column);
	return opened;
}

static void
close_index(IdIndex opened)
{
	if (opened.index)
		index_close(opened.index, AccessShareLock);
	table_close(opened.table, AccessShareLock);
}

/* Raises `highest` to the id of the last row that matches. The keys are on the table's columns. */
static void
note_last(IdIndex opened, const ScanKeyData *keys, int key_count, int64 *highest)
{
	ScanKeyData changed_by_scan[2];
	bool is_null = true;

	Assert(key_count <= (int) lengthof(changed_by_scan));
	if (opened.index == NULL)
		return;
	memcpy(changed_by_scan, keys, key_count * sizeof(ScanKeyData));

	SysScanDesc scan = systable_beginscan_ordered(opened.table, opened.index, GetActiveSnapshot(),
												  key_count, changed_by_scan);
	HeapTuple row = systable_getnext_ordered(scan, BackwardScanDirection);
	Datum id = row ? heap_getattr(row, opened.column, RelationGetDescr(opened.table), &is_null) : 0;

	if (!is_null && DatumGetInt64(id) < FARTHEST_ID)
		*highest = Max(*highest, DatumGetInt64(id));
	systable_endscan_ordered(scan);
}

static void
note_entered(const char *table, const char *index, const char *column, int64 *highest)
{
	IdIndex opened = open_index(table, index, column);
	ScanKeyData key;

	ScanKeyInit(&key, opened.column, BTLessStrategyNumber, F_INT8LT, Int64GetDatum(FARTHEST_ID));
	note_last(opened, &key, 1, highest);
	close_index(opened);
}

/* A log's ids rise with its key, both in its traces and among the events outside them. */
static void
note_stored(const char *new_log, int64 *highest_case, int64 *highest_event)
{
	Relation logs = table_open(own_relation_id("_log"), AccessShareLock);
	IdIndex traces = open_index("_trace", "_trace_pkey", "case_id");
	IdIndex events = open_index("_event", "_event_pkey", "id");
	SysScanDesc scan = systable_beginscan(logs, InvalidOid, false, GetActiveSnapshot(), 0, NULL);
	ScanKeyData keys[2];
	bool is_null;

	ScanKeyInit(&keys[1], get_attnum(RelationGetRelid(events.table), "case_id"),
				BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(0));
	for (HeapTuple row; (row = systable_getnext(scan));)
	{
		Datum log = heap_getattr(row, 1, RelationGetDescr(logs), &is_null);

		CHECK_FOR_INTERRUPTS();
		if (strcmp(TextDatumGetCString(log), new_log) == 0)
			continue;
		ScanKeyInit(&keys[0], get_attnum(RelationGetRelid(traces.table), "log"),
					BTEqualStrategyNumber, F_TEXTEQ, log);
		note_last(traces, keys, 1, highest_case);
		keys[0].sk_attno = get_attnum(RelationGetRelid(events.table), "log");
		note_last(events, keys, 1, highest_event);
		note_last(events, keys, 2, highest_event);
	}
	systable_endscan(scan);
	close_index(events);
	close_index(traces);
	table_close(logs, AccessShareLock);
}

static int64
last_value(Oid sequence)
{
	QueryCursor *cursor =
		query_open(psprintf("SELECT coalesce(pg_sequence_last_value(%u), 0)", sequence), "");
	int64 last = DatumGetInt64(query_next(cursor)->tts_values[0]);

	query_close(cursor);
	return last;
}

static void
catch_up(Oid sequence, int64 highest)
{
	if (highest == 0 || last_value(sequence) >= highest)
		return;

	/*
	 * Without the lock, a slower session could set the sequence back after a quicker one has taken
	 * ids.
	 */
	LockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);

	int64 last = nextval_internal(sequence, true);

	if (highest - last > FEW_STEPS &&
		pg_class_aclcheck(sequence, GetUserId(), ACL_UPDATE) == ACLCHECK_OK)
		last = DatumGetInt64(
			DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(highest)));
	if (highest - last > MOST_STEPS)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sequence %s is far behind the stored ids", get_rel_name(sequence)),
				errdetail("Logical replication does not copy sequences."),
				errhint("Have the extension's owner store or create any log once, which moves the "
						"sequences on."));
	for (; last < highest; last = nextval_internal(sequence, false))
		allow_cancel(last);
	UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
}

IdSequences
id_sequences_open(const char *new_log)
{
	IdSequences sequences = {own_relation_id("_case_id_seq"), own_relation_id("_event_id_seq")};
	int64 highest_case = 0;
	int64 highest_event = 0;

	PushActiveSnapshot(GetLatestSnapshot());
	note_stored(new_log, &highest_case, &highest_event);
	note_entered("execution_trace", "execution_trace_case_id_log_key", "case_id", &highest_case);
	note_entered("step_phase", "step_phase_event_id_idx", "event_id", &highest_event);
	PopActiveSnapshot();
	catch_up(sequences.cases, highest_case);
	catch_up(sequences.events, highest_event);
	return sequences;
}
