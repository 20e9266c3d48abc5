#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/memory/settings.h"
#include "base/table/query.h"

struct QueryCursor
{
	QueryDesc *query;
	bool has_ended;
};

Oid
own_relation_id(const char *name)
{
	return get_relname_relid(name, get_namespace_oid("eventmine", false));
}

QueryArgument
query_bigint(int64 number)
{
	return (QueryArgument){Int64GetDatum(number), INT8OID, false};
}

QueryArgument
query_text(const char *string)
{
	return (QueryArgument){string ? CStringGetTextDatum(string) : 0, TEXTOID, string == NULL};
}

static int
enter_own_settings(void)
{
	int level = NewGUCNestLevel();

	settings_override("search_path", "pg_catalog, pg_temp");
	settings_override("jit", "off");
	return level;
}

static ParamListInfo
make_parameters(const char *name, const QueryArgument *arguments, int argument_count)
{
	ParamListInfo parameters = makeParamList(argument_count + 1);

	parameters->params[0] =
		(ParamExternData){CStringGetTextDatum(name), false, PARAM_FLAG_CONST, TEXTOID};
	for (int i = 0; i < argument_count; i++)
		parameters->params[i + 1] = (ParamExternData){arguments[i].value, arguments[i].is_null,
													  PARAM_FLAG_CONST, arguments[i].type};
	return parameters;
}

uint64
query_run_with(const char *sql, const char *name, const QueryArgument *arguments,
			   int argument_count)
{
	int level = enter_own_settings();

	SPI_connect();

	SPIExecuteOptions options = {.params = make_parameters(name, arguments, argument_count)};
	int status = SPI_execute_extended(sql, &options);
	uint64 rows = SPI_processed;

	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(status));
	SPI_finish();
	AtEOXact_GUC(false, level);
	return rows;
}

uint64
query_run(const char *sql, const char *name)
{
	return query_run_with(sql, name, NULL, 0);
}

QueryCursor *
query_open_with(const char *sql, const char *name, const QueryArgument *arguments,
				int argument_count)
{
	QueryCursor *cursor = palloc0(sizeof(QueryCursor));
	ParamListInfo parameters = make_parameters(name, arguments, argument_count);
	Oid *types = palloc(parameters->numParams * sizeof(Oid));
	int level = enter_own_settings();

	Assert(ActiveSnapshotSet());
	for (int i = 0; i < parameters->numParams; i++)
		types[i] = parameters->params[i].ptype;

	/* The planner does not know a log's size, and would sort what the index has in order. */
	settings_override("enable_bitmapscan", "off");

	List *queries = pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(sql)), sql, types,
													   parameters->numParams, NULL);

	cursor->query =
		CreateQueryDesc(pg_plan_query(linitial(queries), sql, 0, parameters), pstrdup(sql),
						GetActiveSnapshot(), InvalidSnapshot, None_Receiver, parameters, NULL, 0);
	ExecutorStart(cursor->query, 0);
	AtEOXact_GUC(false, level);
	return cursor;
}

QueryCursor *
query_open(const char *sql, const char *name)
{
	return query_open_with(sql, name, NULL, 0);
}

TupleTableSlot *
query_next(QueryCursor *cursor)
{
	/* A scan that is asked again after its end starts over. */
	if (cursor->has_ended)
		return NULL;

	MemoryContext caller = MemoryContextSwitchTo(cursor->query->estate->es_query_cxt);

	ResetPerTupleExprContext(cursor->query->estate);

	TupleTableSlot *row = ExecProcNode(cursor->query->planstate);

	MemoryContextSwitchTo(caller);
	cursor->has_ended = TupIsNull(row);
	if (cursor->has_ended)
		return NULL;
	slot_getallattrs(row);
	return row;
}

void
query_close(QueryCursor *cursor)
{
	ExecutorFinish(cursor->query);
	ExecutorEnd(cursor->query);
	FreeQueryDesc(cursor->query);
	pfree(cursor);
}

char *
query_text_at(const TupleTableSlot *row, int field)
{
	return row->tts_isnull[field] ? NULL : TextDatumGetCString(row->tts_values[field]);
}

List *
query_texts(const char *sql, const char *name)
{
	QueryCursor *cursor = query_open(sql, name);
	List *texts = NIL;

	for (TupleTableSlot *row; (row = query_next(cursor));)
	{
		Assert(!row->tts_isnull[0]);
		texts = lappend(texts, TextDatumGetCString(row->tts_values[0]));
	}
	query_close(cursor);
	return texts;
}
