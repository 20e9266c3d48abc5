#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "core/settings.h"
#include "core/source.h"

#define SOURCE_HINT "Give a table's or view's name, or one SELECT, WITH, TABLE or VALUES query."

static void
refuse_writing(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
			errmsg("source must be a query that only reads"), errdetail("%s", detail),
			errhint(SOURCE_HINT));
}

static void
place_error(void *source_text)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(source_text);
	}
	errcontext("reading the source");
}

void
source_guard_begin(SourceGuard *guard, const char *source_text)
{
	/* After an error, the end of the transaction or subtransaction restores both. */
	guard->was_read_only = XactReadOnly;
	XactReadOnly = true;
	guard->settings_level = NewGUCNestLevel();
	settings_override("synchronize_seqscans", "off");
	guard->context = (ErrorContextCallback){.previous = error_context_stack,
											.callback = place_error,
											.arg = unconstify(char *, source_text)};
	error_context_stack = &guard->context;
}

void
source_guard_end(SourceGuard *guard)
{
	/* PostgreSQL 15 lets a function do that. The error takes back what it wrote. */
	if (!XactReadOnly)
		refuse_writing("It reset transaction_read_only.");
	error_context_stack = guard->context.previous;
	AtEOXact_GUC(false, guard->settings_level);
	XactReadOnly = guard->was_read_only;
}

/* Returns NULL for text that is not a name. SELECT*FROM(...)t has no space, but is none. */
static RangeVar *
relation_name(const char *source_text)
{
	List *parts;
	List *qualified = NIL;
	ListCell *part;
	bool in_quotes = false;

	for (const char *c = source_text; *c != '\0'; c++)
	{
		in_quotes ^= *c == '"';
		if (!in_quotes && strchr("(*;'", *c) != NULL)
			return NULL;
	}
	if (!SplitIdentifierString(pstrdup(source_text), '.', &parts) || parts == NIL)
		return NULL;
	foreach(part, parts)
		qualified = lappend(qualified, makeString(lfirst(part)));
	return makeRangeVarFromNameList(qualified);
}

static void
hint_at_quotes(void *unused)
{
	if (geterrcode() == ERRCODE_SYNTAX_ERROR)
		errhint(SOURCE_HINT " A name with spaces needs double quotes.");
}

static void
hint_at_stored_logs(void *unused)
{
	if (geterrcode() == ERRCODE_UNDEFINED_TABLE)
		errhint(SOURCE_HINT " For a stored log, make a view with create_log_view().");
}

static Node *
parse_query(const char *source_text)
{
	ErrorContextCallback hint = {.previous = error_context_stack, .callback = hint_at_quotes};

	error_context_stack = &hint;

	List *statements = raw_parser(source_text, RAW_PARSE_DEFAULT);

	error_context_stack = hint.previous;
	if (statements == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("source is empty"),
				errhint(SOURCE_HINT));
	if (list_length(statements) > 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("source must be one statement, but it holds %d", list_length(statements)),
				errhint(SOURCE_HINT));

	Node *query = linitial_node(RawStmt, statements)->stmt;

	if (!IsA(query, SelectStmt))
		refuse_writing("The statement is not a SELECT.");
	return query;
}

static Query *
analyze(Node *select, const char *source_text)
{
	RawStmt *statement = makeNode(RawStmt);

	statement->stmt = copyObject(select);

	Query *query = parse_analyze_fixedparams(statement, source_text, NULL, 0, NULL);

	if (query->commandType != CMD_SELECT)
		refuse_writing("SELECT INTO would create a table.");
	if (query->hasModifyingCTE)
		refuse_writing("Its WITH clause changes data.");
	if (query->rowMarks != NIL)
		refuse_writing("FOR UPDATE and FOR SHARE write locks into the rows.");
	return query;
}

static Node *
column_reference(Node *field)
{
	ColumnRef *reference = makeNode(ColumnRef);

	reference->fields = list_make1(field);
	reference->location = -1;
	return (Node *) reference;
}

static Node *
select_from(Node *from, const List *expressions)
{
	SelectStmt *select = makeNode(SelectStmt);
	ListCell *expression;

	select->fromClause = list_make1(from);
	foreach(expression, expressions)
	{
		ResTarget *target = makeNode(ResTarget);

		target->val = lfirst(expression);
		target->location = -1;
		select->targetList = lappend(select->targetList, target);
	}
	return (Node *) select;
}

static Query *
analyze_relation(RangeVar *relation, const char *source_text)
{
	ErrorContextCallback hint = {.previous = error_context_stack, .callback = hint_at_stored_logs};
	Node *star = column_reference((Node *) makeNode(A_Star));

	error_context_stack = &hint;

	Query *query = analyze(select_from((Node *) relation, list_make1(star)), source_text);

	error_context_stack = hint.previous;
	return query;
}

Source *
source_open(const char *source_text)
{
	Source *source = palloc0(sizeof(Source));
	RangeVar *relation = relation_name(source_text);
	SourceGuard guard;
	ListCell *cell;

	source_guard_begin(&guard, source_text);
	source->text = source_text;
	source->from = relation ? (Node *) relation : parse_query(source_text);

	Query *query =
		relation ? analyze_relation(relation, source_text) : analyze(source->from, source_text);

	source_guard_end(&guard);

	source->columns = palloc(list_length(query->targetList) * sizeof(SourceColumn));
	foreach(cell, query->targetList)
	{
		TargetEntry *target = lfirst(cell);
		Oid type = getBaseType(exprType((Node *) target->expr));

		if (!target->resjunk)
			source->columns[source->column_count++] =
				(SourceColumn){.name = target->resname,
							   .is_json = type == JSONOID || type == JSONBOID,
							   .is_text = TypeCategory(type) == TYPCATEGORY_STRING};
	}
	return source;
}

/* A query's columns go by their numbers, because their names may repeat. */
static String *
column_label(const Source *source, int column)
{
	return makeString(IsA(source->from, RangeVar) ? source->columns[column].name
												  : psprintf("c%d", column));
}

static Node *
from_item(const Source *source)
{
	if (IsA(source->from, RangeVar))
		return source->from;

	RangeSubselect *item = makeNode(RangeSubselect);

	item->subquery = source->from;
	item->alias = makeAlias("source", NIL);
	for (int column = 0; column < source->column_count; column++)
		item->alias->colnames = lappend(item->alias->colnames, column_label(source, column));
	return (Node *) item;
}

static Node *
string_literal(char *source_text)
{
	A_Const *literal = makeNode(A_Const);

	literal->val.sval = *makeString(source_text);
	literal->location = -1;
	return (Node *) literal;
}

static Node *
attribute_expression(const Source *source, const Attribute *attribute)
{
	Node *expression = column_reference((Node *) column_label(source, attribute->column));
	ListCell *key;

	if (!source->columns[attribute->column].is_json)
		return expression;

	TypeCast *cast = makeNode(TypeCast);

	cast->arg = expression;
	cast->typeName = makeTypeNameFromOid(JSONBOID, -1);
	cast->location = -1;
	expression = (Node *) cast;
	if (attribute->path == NIL)
		return expression;
	foreach(key, attribute->path)
		expression = (Node *) makeFuncCall(SystemFuncName("jsonb_object_field"),
										   list_make2(expression, string_literal(lfirst(key))),
										   COERCE_EXPLICIT_CALL, -1);
	return (Node *) makeA_Expr(AEXPR_NULLIF, SystemFuncName("="), expression,
							   string_literal("null"), -1);
}

/* Says whether a query, with its views and CTEs, only filters, projects and appends relations. */
static bool
is_plain_scan(const Query *query)
{
	const List *from = query->jointree->fromlist;
	ListCell *cell;

	check_stack_depth();
	if (query->sortClause || query->groupClause || query->distinctClause || query->hasAggs ||
		query->hasWindowFuncs || query->hasRecursive || list_length(from) > 1 ||
		(from != NIL && !IsA(linitial(from), RangeTblRef)))
		return false;
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *item = lfirst(cell);

		if (item->rtekind == RTE_SUBQUERY && !is_plain_scan(item->subquery))
			return false;
	}
	foreach(cell, query->cteList)
		if (!is_plain_scan(castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery)))
			return false;
	return true;
}

/*
 * A table's rows must come in physical order, whichever attributes are read and whatever the costs.
 * An index can still serve a filter, through a bitmap scan.
 */
static void
keep_source_order(const Query *query)
{
	settings_override("enable_seqscan", "on");
	settings_override("enable_indexonlyscan", "off");
	settings_override("enable_async_append", "off");
	if (is_plain_scan(query))
		settings_override("enable_indexscan", "off");
}

static SourcePlan *
wrap_plan(const char *source_text, PlannedStmt *statement, bool parallel_safe)
{
	SourcePlan *plan = palloc(sizeof(SourcePlan));

	*plan = (SourcePlan){.text = source_text,
						 .statement = statement,
						 .fields = ExecCleanTypeFromTL(statement->planTree->targetlist),
						 .parallel_safe = parallel_safe};
	return plan;
}

/* A date or a timestamp is in UTC, so it is compared with a timestamp, which drops the offset. */
static List *
add_bound(List *bounds, Node *ts, Oid type, char *comparison, TimestampTz bound)
{
	char written[MAXDATELEN + 1];
	struct pg_tm tm;
	fsec_t fraction;

	if (!IS_VALID_TIMESTAMP(bound) || timestamp2tm(bound, NULL, &tm, &fraction, NULL, NULL) != 0)
		return bounds;
	tm.tm_isdst = 0;
	EncodeDateTime(&tm, fraction, true, 0, NULL, USE_ISO_DATES, written);

	TypeCast *cast = makeNode(TypeCast);

	cast->arg = string_literal(pstrdup(written));
	cast->typeName = makeTypeNameFromOid(type == TIMESTAMPTZOID ? type : TIMESTAMPOID, -1);
	cast->location = -1;
	return lappend(bounds, makeA_Expr(AEXPR_OP, SystemFuncName(comparison), ts, (Node *) cast, -1));
}

SourcePlan *
source_plan(const Source *source, const List *attributes)
{
	return source_plan_between(source, attributes, NULL, InvalidOid, DT_NOBEGIN, DT_NOEND);
}

SourcePlan *
source_plan_between(const Source *source, const List *attributes, const Attribute *ts, Oid type,
					TimestampTz after, TimestampTz until)
{
	List *bounds = NIL;
	List *expressions = NIL;
	SourceGuard guard;
	ListCell *attribute;

	foreach(attribute, attributes)
		expressions = lappend(expressions, attribute_expression(source, lfirst(attribute)));

	SelectStmt *select = (SelectStmt *) select_from(from_item(source), expressions);

	if (ts)
	{
		bounds = add_bound(bounds, attribute_expression(source, ts), type, ">", after);
		bounds = add_bound(bounds, attribute_expression(source, ts), type, "<=", until);
	}
	if (bounds != NIL)
		select->whereClause = (Node *) makeBoolExpr(AND_EXPR, bounds, -1);
	source_guard_begin(&guard, source->text);

	Query *query = analyze((Node *) select, source->text);

	query = linitial_node(Query, QueryRewrite(query));

	bool parallel_safe = max_parallel_hazard(query) == PROPARALLEL_SAFE;

	if (!source->has_no_order)
		keep_source_order(query);

	/* Without CURSOR_OPT_PARALLEL_OK: a Gather would shuffle the rows, and gain nothing. */
	PlannedStmt *statement = pg_plan_query(query, source->text, 0, NULL);

	source_guard_end(&guard);
	return wrap_plan(source->text, statement, parallel_safe);
}

SourcePlan *
source_plan_restore(const char *source_text, const char *statement)
{
	return wrap_plan(source_text, stringToNode(statement), true);
}
