#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/memory/settings.h"
#include "base/table/catalog.h"
#include "base/table/privileges.h"
#include "base/table/query.h"
#include "base/text/names.h"
#include "pattern/alert/alert_catalog.h"

#define THE_ALERT " WHERE alert = $1"

static const Catalog alerts = {"_alert", "alert", "alert", "create_alert"};

/* A scheduler's connection has other settings than the one in which the alert was tried out. */
static const char *const kept_settings[] = {"search_path", "TimeZone", "DateStyle",
											"IntervalStyle"};

static QueryArgument
interval_or_null(const Interval *interval)
{
	return (QueryArgument){PointerGetDatum(interval), INTERVALOID, interval == NULL};
}

static QueryArgument
kept_setting(int number)
{
	return query_text(GetConfigOption(kept_settings[number], false, false));
}

/*
 * Unless a path says otherwise, temporary tables come first. One of the polling session would then
 * stand in for the source, and the poll would move the watermark past rows that it has not read.
 */
static void
search_temporary_tables_last(void)
{
	const char *path = GetConfigOption("search_path", false, false);
	bool is_empty = *name_skip_spaces(path) == '\0';

	settings_override("search_path", is_empty ? "pg_temp" : psprintf("%s, pg_temp", path));
}

static void
delete_rows(const char *name)
{
	query_run("DELETE FROM eventmine._alert_row" THE_ALERT, name);
	query_run("DELETE FROM eventmine._raised_alert" THE_ALERT, name);
}

void
alert_begin_creation(Alert *alert)
{
	if (!catalog_is_name(alert->name))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an alert's name must have from 1 to %d bytes", CATALOG_MAX_NAME_BYTES));
	PreventCommandIfReadOnly("INSERT");
	privileges_require("_alert", ACL_INSERT, NULL);
	alert->settings_level = NewGUCNestLevel();
	search_temporary_tables_last();
}

void
alert_create(const Alert *alert)
{
	AtEOXact_GUC(false, alert->settings_level);

	QueryArgument values[] = {query_bigint(GetUserId()),
							  query_text(alert->source),
							  query_text(alert->pattern),
							  interval_or_null(alert->lateness),
							  interval_or_null(alert->quiet),
							  query_text(alert->arrival),
							  query_text(alert->activity),
							  query_text(alert->ts),
							  kept_setting(0),
							  kept_setting(1),
							  kept_setting(2),
							  kept_setting(3)};

	if (query_run_with("INSERT INTO eventmine._alert (alert, owner, source, pattern, lateness,"
					   " quiet, arrival, activity, ts, search_path, time_zone, date_style,"
					   " interval_style)"
					   " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
					   " ON CONFLICT DO NOTHING",
					   alert->name, values, lengthof(values)) == 0)
		catalog_refuse_taken(&alerts, alert->name, "Give another name, or call drop_alert first.");

	/* An earlier owner of the name could have left rows, which would pass for this alert's. */
	delete_rows(alert->name);
}

/* The first column must be the owner. */
static const TupleTableSlot *
own_row(QueryCursor *cursor, const char *name, bool allows_superuser)
{
	const TupleTableSlot *row = query_next(cursor);

	if (row == NULL)
		catalog_refuse_missing(&alerts, name);
	if (DatumGetInt64(row->tts_values[0]) != GetUserId() && !(allows_superuser && superuser()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be the owner of alert \"%s\"", name),
				allows_superuser ? 0
								 : errdetail("A poll runs the alert's SQL with the privileges of "
											 "whoever polls."),
				errhint("The view alerts names its owner. Connect as that role, or use SET ROLE."));
	return row;
}

static void
lock_own(const char *name, bool allows_superuser)
{
	PreventCommandIfReadOnly("UPDATE");
	privileges_require("_alert", ACL_UPDATE, NULL);

	/* The alert may have been created by this very statement. */
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());

	QueryCursor *cursor = query_open("SELECT owner FROM eventmine._alert" THE_ALERT, name);

	(void) own_row(cursor, name, allows_superuser);
	query_close(cursor);
	PopActiveSnapshot();
	if (query_run("SELECT FROM eventmine._alert" THE_ALERT " FOR UPDATE", name) == 0)
		catalog_refuse_missing(&alerts, name);
}

void
alert_drop(const char *name)
{
	lock_own(name, true);
	delete_rows(name);
	query_run("DELETE FROM eventmine._alert" THE_ALERT, name);
}

static Interval *
interval_at(const TupleTableSlot *row, int field)
{
	return row->tts_isnull[field]
			   ? NULL
			   : DatumGetIntervalP(datumCopy(row->tts_values[field], false, sizeof(Interval)));
}

Alert
alert_lock(const char *name)
{
	lock_own(name, false);
	PushActiveSnapshot(GetTransactionSnapshot());

	QueryCursor *cursor = query_open(
		"SELECT owner, source, pattern, lateness, quiet, arrival, activity, ts,"
		" coalesce(watermark, '-infinity'), last_arrival, raised, suppressed, late, arrival_gaps,"
		" search_path, time_zone, date_style, interval_style FROM eventmine._alert" THE_ALERT,
		name);

	/* The owner is checked again, since the alert could have changed during the wait. */
	const TupleTableSlot *row = own_row(cursor, name, false);
	const Datum *values = row->tts_values;
	Alert alert = {.name = name,
				   .source = query_text_at(row, 1),
				   .pattern = query_text_at(row, 2),
				   .lateness = interval_at(row, 3),
				   .quiet = interval_at(row, 4),
				   .arrival = query_text_at(row, 5),
				   .activity = query_text_at(row, 6),
				   .ts = query_text_at(row, 7),
				   .watermark = DatumGetTimestampTz(values[8]),
				   .has_last_arrival = !row->tts_isnull[9],
				   .last_arrival = row->tts_isnull[9] ? 0 : DatumGetInt64(values[9]),
				   .raised = DatumGetInt64(values[10]),
				   .suppressed = DatumGetInt64(values[11]),
				   .late = DatumGetInt64(values[12]),
				   .arrival_gaps = DatumGetArrayTypePCopy(values[13]),
				   .settings_level = NewGUCNestLevel()};

	for (int i = 0; i < (int) lengthof(kept_settings); i++)
		settings_override(kept_settings[i], query_text_at(row, 14 + i));
	search_temporary_tables_last();
	query_close(cursor);
	return alert;
}

void
alert_save(const Alert *alert)
{
	QueryArgument values[] = {
		{TimestampTzGetDatum(alert->watermark), TIMESTAMPTZOID, false},
		{Int64GetDatum(alert->last_arrival), INT8OID, !alert->has_last_arrival},
		query_bigint(alert->raised),
		query_bigint(alert->suppressed),
		query_bigint(alert->late),
		{PointerGetDatum(alert->arrival_gaps), INT8ARRAYOID, false}};

	AtEOXact_GUC(false, alert->settings_level);
	query_run_with("UPDATE eventmine._alert SET watermark = $2, last_arrival = $3, raised = $4,"
				   " suppressed = $5, late = $6, arrival_gaps = $7" THE_ALERT,
				   alert->name, values, lengthof(values));
	PopActiveSnapshot();
}
