#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"

#include "base/table/column_names.h"
#include "base/table/query.h"
#include "base/table/table_writer.h"
#include "base/text/names.h"
#include "store/log/log_catalog.h"
#include "store/log/log_view.h"
#include "store/xes/standard_keys.h"

/*
 * The standard attributes have their columns already. A key whose values differ in type is text.
 *
 * jsonb_each() would keep some 400 bytes for each row until the query ends. The || detoasts a row's
 * objects once, rather than for each of their keys.
 */
#define KEYS_SQL                                                                                   \
	"SELECT of_trace, key, CASE"                                                                   \
	"   WHEN types = '{number}' THEN 'bigint' WHEN types = '{float}' THEN 'float8'"                \
	"   WHEN types = '{float,number}' THEN 'numeric' WHEN types = '{date}' THEN 'timestamptz'"     \
	"   WHEN types = '{boolean}' THEN 'boolean' WHEN types && '{array,object}' THEN 'jsonb'"       \
	"   ELSE 'text' END"                                                                           \
	" FROM (SELECT of_trace, key, array_agg(type ORDER BY type) FILTER (WHERE type <> 'null')"     \
	"   FROM (SELECT DISTINCT of_trace, key,"                                                      \
	"       CASE WHEN attributes -> key = 'null' THEN 'null'"                                      \
	"            ELSE coalesce(types ->> key, jsonb_typeof(attributes -> key)) END"                \
	"     FROM (SELECT of_trace, attributes || '{}', types || '{}'"                                \
	"       FROM (SELECT false, attributes, types FROM eventmine._event WHERE log = $1"            \
	"             UNION ALL SELECT false, attributes, NULL FROM eventmine._entered_event"          \
	"               WHERE log = $1"                                                                \
	"             UNION ALL SELECT true, attributes, types FROM eventmine._trace WHERE log = $1"   \
	"            ) AS stored (of_trace, attributes, types) OFFSET 0"                               \
	"     ) AS element (of_trace, attributes, types), jsonb_object_keys(attributes) AS key"        \
	"   ) AS used (of_trace, key, type) GROUP BY 1, 2) AS described (of_trace, key, types)"        \
	" WHERE key <> '" XES_NAME_KEY "' AND (of_trace OR key NOT IN"                                 \
	"   ('" XES_LIFECYCLE_KEY "', '" XES_RESOURCE_KEY "', '" XES_TIME_KEY "'))"                    \
	" ORDER BY of_trace, key COLLATE \"C\""

typedef struct ViewColumns
{
	int count;
	Value names[MaxHeapAttributeNumber];
	const char *expressions[MaxHeapAttributeNumber];
} ViewColumns;

static void
add_column(ViewColumns *columns, const char *log, char *name, const char *expression)
{
	if (columns->count == MaxHeapAttributeNumber)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("log \"%s\" has more attributes than the %d columns that a view can have",
					   log, MaxHeapAttributeNumber),
				errhint("Write a view on log_events that takes the ones you need with ->>."));
	columns->names[columns->count] = value_of_string(name);
	columns->expressions[columns->count++] = expression;
}

static void
add_attribute_columns(ViewColumns *columns, const char *log)
{
	QueryCursor *keys = query_open(KEYS_SQL, log);

	for (TupleTableSlot *row; (row = query_next(keys));)
	{
		bool of_trace = DatumGetBool(row->tts_values[0]);
		char *key = TextDatumGetCString(row->tts_values[1]);
		char *type = TextDatumGetCString(row->tts_values[2]);

		add_column(columns, log, of_trace ? psprintf("case:%s", key) : key,
				   psprintf("(%s.attributes %s %s)::%s", of_trace ? "t" : "e",
							strcmp(type, "jsonb") == 0 ? "->" : "->>", quote_literal_cstr(key),
							type));
	}
	query_close(keys);
}

void
log_view_create(const char *log, const char *view_name)
{
	static char *const fixed[] = {"id",       "case_id",   "case_name", "seq",
								  "activity", "lifecycle", "resource",  "ts"};
	RangeVar *view = table_writer_check_name(view_name, "view_name", "view");
	const char *qualified = quote_qualified_identifier(view->schemaname, view->relname);
	ViewColumns *columns = palloc0(sizeof(ViewColumns));
	List *changes = NIL;
	StringInfoData sql;

	log_require(&xes_logs, log);
	for (Size i = 0; i < lengthof(fixed); i++)
		add_column(columns, log, fixed[i], psprintf("e.%s", fixed[i]));
	add_attribute_columns(columns, log);

	char **names = column_names_make(columns->names, columns->count, &changes);

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE VIEW %s WITH (security_invoker) AS SELECT", qualified);
	for (int i = 0; i < columns->count; i++)
		appendStringInfo(&sql, "%s %s AS %s", i > 0 ? "," : "", columns->expressions[i],
						 quote_identifier(names[i]));
	appendStringInfo(&sql,
					 " FROM eventmine.log_events e LEFT JOIN eventmine.log_traces t"
					 " ON t.log = e.log AND t.case_id = e.case_id WHERE e.log = %s;"
					 " COMMENT ON VIEW %s IS %s",
					 quote_literal_cstr(log), qualified,
					 quote_literal_cstr(psprintf("The events of the log %s.", log)));
	query_run(sql.data, log);
	if (changes != NIL)
		ereport(NOTICE, errmsg("some keys could not be the names of their columns"),
				errdetail("Changed: %s.", names_for_message(changes)));
}
