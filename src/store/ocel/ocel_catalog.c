#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/wait_event.h"

#include "base/memory/settings.h"
#include "base/table/privileges.h"
#include "base/table/query.h"
#include "store/ocel/ocel_catalog.h"

/* Any plan is quick on a log of fewer rows. sql/ocel.sql gives autovacuum the same threshold. */
#define ROWS_WORTH_ANALYZING 1000

/* ANALYZE samples 300 rows for each unit of its target. The other columns have the least. */
#define LEAST_TARGET 10
#define GREATEST_TARGET 100

/* An import waits for at most a second in all for others to finish with the statistics. */
#define PAUSES 50
#define PAUSE_MS 20

const Catalog ocel_logs = {"_ocel_log", "log", "object-centric log", "import_ocel"};

const char *
ocel_table_name(OcelTable table)
{
	static const char *const names[OCEL_TABLES] = {[OCEL_TYPES_TABLE] = "_ocel_type",
												   [OCEL_EVENTS_TABLE] = "_ocel_event",
												   [OCEL_OBJECTS_TABLE] = "_ocel_object",
												   [OCEL_LINKS_TABLE] = "_ocel_link",
												   [OCEL_OBJECT_LINKS_TABLE] = "_ocel_object_link",
												   [OCEL_VALUES_TABLE] = "_ocel_value"};

	return names[table];
}

static Oid
table_id(OcelTable table)
{
	return RangeVarGetRelid(makeRangeVar("eventmine", pstrdup(ocel_table_name(table)), -1),
							AccessShareLock, false);
}

static void
delete_contents(const char *log)
{
	for (OcelTable table = 0; table < OCEL_TABLES; table++)
		query_run(psprintf("DELETE FROM eventmine.%s WHERE log = $1", ocel_table_name(table)), log);
}

void
ocel_claim(const char *log, bool replace)
{
	log_claim_row(&ocel_logs, log, replace);
	if (replace)
		delete_contents(log);
}

void
ocel_drop(const char *log)
{
	PreventCommandIfReadOnly("DELETE");
	privileges_require(ocel_logs.table, ACL_DELETE, log);
	if (query_run("DELETE FROM eventmine._ocel_log WHERE log = $1", log) == 0)
		catalog_refuse_missing(&ocel_logs, log);
	delete_contents(log);
}

static bool
is_another_writing(void)
{
	LOCKTAG logs;
	int count;

	SET_LOCKTAG_RELATION(
		logs, MyDatabaseId,
		RangeVarGetRelid(makeRangeVar("eventmine", "_ocel_log", -1), NoLock, false));
	pfree(GetLockConflicts(&logs, ShareLock, &count));
	return count > 0;
}

/*
 * ANALYZE keeps its lock until the transaction ends. Another import usually commits at once, but it
 * may stay open, or wait for this one. So this takes no place in the lock's queue. A VACUUM takes
 * too long to wait for.
 */
static bool
lock_for_analyze(Oid table, int *pauses_left)
{
	while (!ConditionalLockRelationOid(table, ShareUpdateExclusiveLock))
	{
		/* The other import may have ended since the lock was tried. */
		if ((*pauses_left)-- <= 0 || !is_another_writing())
			return ConditionalLockRelationOid(table, ShareUpdateExclusiveLock);
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, PAUSE_MS,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

/*
 * Only the owner may analyze a table, so this one statement runs as the owner, as autovacuum's
 * would. It takes nothing from the caller, and pg_stats hides its results from a limited role. An
 * error restores the user and the settings.
 */
static void
analyze_table(OcelTable table, uint64 new_rows)
{
	Relation opened = table_open(table_id(table), NoLock);
	Oid owner = opened->rd_rel->relowner;

	/* The sample should have about 30 rows of the new log, however large the older ones are. */
	double target = opened->rd_rel->reltuples / (double) new_rows / 10;
	int level = NewGUCNestLevel();
	Oid caller;
	int context;

	table_close(opened, NoLock);
	settings_override("default_statistics_target",
					  psprintf("%.0f", Min(Max(target, LEAST_TARGET), GREATEST_TARGET)));
	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(owner,
						   context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	query_run(psprintf("ANALYZE eventmine.%s", ocel_table_name(table)), "");
	SetUserIdAndSecContext(caller, context);
	AtEOXact_GUC(false, level);
}

void
ocel_analyze(const uint64 new_rows[OCEL_TABLES])
{
	uint64 all_rows = 0;
	int pauses_left = PAUSES;

	for (OcelTable table = 0; table < OCEL_TABLES; table++)
		all_rows += new_rows[table];
	if (all_rows < ROWS_WORTH_ANALYZING)
		return;

	/* A few objects that are taken for one would each cost a scan of all the log's links. */
	for (OcelTable table = 0; table < OCEL_TABLES; table++)
		if (new_rows[table] > 0 && lock_for_analyze(table_id(table), &pauses_left))
			analyze_table(table, new_rows[table]);
}
