#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/table/privileges.h"
#include "base/table/query.h"
#include "store/log/log_catalog.h"

#define INSERT_LOG "INSERT INTO eventmine.%s AS stored (log) VALUES ($1) ON CONFLICT (log) "
#define DELETE_LOG "DELETE FROM eventmine._log WHERE log = $1"

const Catalog xes_logs = {"_log", "log", "log", "import_xes"};

/*
 * Runs the statement on each table that holds the contents of logs, and adds up the rows. An
 * object-centric log of the same name is another log.
 */
static uint64
run_on_contents(const char *before_table, const char *after_table, const char *log)
{
	List *tables =
		query_texts("SELECT format('eventmine.%I', c.relname)"
					" FROM pg_extension x JOIN pg_class c ON c.oid = ANY (x.extconfig)"
					" JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'log'"
					" WHERE x.extname = 'eventmine' AND c.relkind = 'r' AND c.relname <> '_log'"
					" AND NOT starts_with(c.relname, '_ocel_') ORDER BY c.relname",
					log);
	uint64 rows = 0;
	ListCell *table;

	foreach(table, tables)
		rows +=
			query_run(psprintf("%s %s %s", before_table, (char *) lfirst(table), after_table), log);
	return rows;
}

static uint64
delete_contents(const char *log)
{
	return run_on_contents("DELETE FROM", "WHERE log = $1", log);
}

void
log_check_writable(const Catalog *kind, const char *log)
{
	if (!catalog_is_name(log))
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("log must be a name of 1 to %d bytes", CATALOG_MAX_NAME_BYTES),
				errhint("The log's name is the first argument."));
	PreventCommandIfReadOnly("INSERT");
	privileges_require(kind->table, ACL_INSERT, log);
}

static void
lock_or_insert(const Catalog *kind, const char *log)
{
	query_run(psprintf(INSERT_LOG "DO UPDATE SET events = stored.events", kind->table), log);
}

static void
insert_new(const Catalog *kind, const char *log, const char *hint)
{
	if (query_run(psprintf(INSERT_LOG "DO NOTHING", kind->table), log) == 0)
		catalog_refuse_taken(kind, log, hint);
}

void
log_claim_row(const Catalog *kind, const char *log, bool replace)
{
	log_check_writable(kind, log);
	if (replace)
		lock_or_insert(kind, log);
	else
		insert_new(kind, log, "Give another name, or replace => true.");
}

void
log_claim(const char *log, bool replace)
{
	log_claim_row(&xes_logs, log, replace);
	if (replace)
		delete_contents(log);
	else if (run_on_contents("SELECT FROM", "WHERE log = $1 LIMIT 1", log) > 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("the pipeline model already has rows for log \"%s\"", log),
				errdetail("They were entered without create_log."),
				errhint("Keep them with create_log, or discard them with replace => true."));
}

void
log_claim_with_rows(const char *log)
{
	log_check_writable(&xes_logs, log);
	insert_new(&xes_logs, log, "Give another name, or call drop_log first.");
}

bool
log_lock_or_claim(const char *log)
{
	log_claim_row(&xes_logs, log, true);
	return query_run("SELECT FROM eventmine._header WHERE log = $1 LIMIT 1", log) > 0;
}

void
log_drop(const char *log)
{
	PreventCommandIfReadOnly("DELETE");
	privileges_require(xes_logs.table, ACL_DELETE, log);

	uint64 logs = query_run(DELETE_LOG, log);

	/*
	 * The model's tables may have rows under this name although no log has it. Writing the log's
	 * row locks the name, so that the rows of a log that another session is making are not deleted.
	 */
	if (logs == 0 && catalog_is_name(log))
	{
		lock_or_insert(&xes_logs, log);
		query_run(DELETE_LOG, log);
	}
	if (logs + delete_contents(log) == 0)
		catalog_refuse_missing(&xes_logs, log);
}

void
log_require(const Catalog *kind, const char *log)
{
	privileges_require(kind->table, ACL_SELECT, log);
	if (!query_texts(psprintf("SELECT log FROM eventmine.%s WHERE log = $1", kind->table), log))
		catalog_refuse_missing(kind, log);
}
