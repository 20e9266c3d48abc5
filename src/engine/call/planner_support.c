/*
 * Tells the planner how many rows a function that reads a source will return, and at what cost.
 *
 * The source is planned as it will be for the call. That gives its events and the cost of reading
 * them, and the table below turns those into the function's figures. Where that cannot be done, as
 * for a source that is no constant, is missing or may not be read, the function's declared ROWS and
 * COST stand, and any error is left for the call to raise.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "executor/executor.h"
#include "lib/ilist.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/selfuncs.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/memory/settings.h"
#include "base/memory/subtransaction.h"
#include "base/table/query.h"
#include "engine/call/arguments.h"
#include "engine/source/attribute.h"

/* Assumed where the cases are not the values of a column with statistics. */
#define USUAL_EVENTS_PER_CASE 10

/* A source may call these functions in turn, and a view may even name itself as its source. */
#define MAX_NESTED_SOURCES 3

/* The work on an event, in units of cpu_operator_cost. Scanning a row costs about 8. */
#define COUNTING 20
#define SEARCHING 80

/* With neither kind of rows, a function returns few whatever the source, and keeps its ROWS. */
typedef struct CallProfile
{
	const char *function;
	double work_per_event;
	double rows_per_event;
	double rows_per_case;
	int case_argument; /* the place of case_id or rule, where rows_per_case needs it */
} CallProfile;

static const CallProfile profiles[] = {
	{"activities", .work_per_event = COUNTING},
	{"align", SEARCHING, .rows_per_case = 1, .case_argument = 2},
	{"attribute_profile", .work_per_event = SEARCHING},
	{"c2mb", SEARCHING, .rows_per_event = 0.5},
	{"cases", COUNTING, .rows_per_case = 1, .case_argument = 1},
	{"concurrent_events", SEARCHING, .rows_per_event = 2},
	{"correlate", COUNTING, .rows_per_event = 1},
	{"correlation_plan", .work_per_event = SEARCHING},
	{"correlation_rules", .work_per_event = SEARCHING},
	{"count_matches", .work_per_event = SEARCHING},
	{"deviation_map", .work_per_event = SEARCHING},
	{"deviations", .work_per_event = SEARCHING},
	{"dfg", .work_per_event = COUNTING},
	{"discover_tree", .work_per_event = COUNTING},
	{"episode_occurrences", SEARCHING, .rows_per_event = 0.1},
	{"episodes", .work_per_event = SEARCHING},
	{"explain_outcome", .work_per_event = SEARCHING},
	{"forecast_quality", .work_per_event = SEARCHING},
	{"funnel", .work_per_event = COUNTING},
	{"happen_before", SEARCHING, .rows_per_event = 1},
	{"match", SEARCHING, .rows_per_event = 0.05},
	{"match_events", SEARCHING, .rows_per_event = 0.1},
	{"model_quality", .work_per_event = SEARCHING},
	{"object_activities", .work_per_event = COUNTING},
	{"object_dfg", .work_per_event = COUNTING},
	{"object_links", COUNTING, .rows_per_event = 3},
	{"object_map", .work_per_event = COUNTING},
	{"object_relations", .work_per_event = SEARCHING},
	{"object_traces", COUNTING, .rows_per_case = 1, .case_argument = 2},
	{"process_instances", COUNTING, .rows_per_case = 1, .case_argument = 1},
	{"process_map", .work_per_event = COUNTING},
	{"rule_accuracy", .work_per_event = COUNTING},
	{"rule_stats", .work_per_event = COUNTING},
	{"span_events", SEARCHING, .rows_per_event = 2},
	{"suggest_cases", .work_per_event = SEARCHING},
	{"suggest_objects", .work_per_event = SEARCHING},
	{"traces", COUNTING, .rows_per_case = 1, .case_argument = 1},
	{"train_forecast", .work_per_event = SEARCHING},
	{"variants", COUNTING, .rows_per_case = 0.2, .case_argument = 1},
};

typedef struct CallEstimate
{
	PlannerInfo *root;
	const FuncExpr *call;
	const CallProfile *profile;

	const PlannedStmt *read; /* NULL if there is no estimate */
	double events;
	double cases;

	dlist_node link;
	MemoryContextCallback forget;
} CallEstimate;

/* The planner asks for rows and for cost apart. An estimate is kept while its plan's memory is. */
static dlist_head known_estimates = DLIST_STATIC_INIT(known_estimates);

static const CallProfile *
find_profile(Oid function)
{
	const char *name = get_func_name(function);

	for (Size i = 0; name && i < lengthof(profiles); i++)
		if (strcmp(profiles[i].function, name) == 0)
			return &profiles[i];
	return NULL;
}

/* Returns NULL unless the argument is constant, or stable as 'orders'::regclass::text is. */
static const char *
known_text(const CallEstimate *estimate, int argument)
{
	const Const *value = (const Const *) estimate_expression_value(
		estimate->root, list_nth(estimate->call->args, argument));

	return IsA(value, Const) && !value->constisnull ? TextDatumGetCString(value->constvalue) : NULL;
}

/*
 * The table of stored events keeps no statistics on its column log, so the planner takes any one
 * log for a 200th of it. That would make nested loops of joins on the result. Assume the whole
 * table.
 */
static double
count_events(const PlannedStmt *read)
{
	double rows = read->planTree->plan_rows;
	Oid stored = own_relation_id("_event");

	if (!list_member_oid(read->relationOids, stored))
		return rows;

	Relation table = table_open(stored, AccessShareLock);
	BlockNumber pages;
	double stored_rows;
	double visible_share;

	estimate_rel_size(table, NULL, &pages, &stored_rows, &visible_share);
	table_close(table, NoLock);
	return Max(rows, Min(rows / DEFAULT_EQ_SEL, stored_rows));
}

/* As in the view pg_stats, a column's statistics are hidden where row-level security applies. */
static double
count_cases(const TargetEntry *key, double events)
{
	double distinct = 0;

	if (key && OidIsValid(key->resorigtbl) &&
		check_enable_rls(key->resorigtbl, InvalidOid, true) != RLS_ENABLED)
	{
		HeapTuple statistics = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(key->resorigtbl),
											   Int16GetDatum(key->resorigcol),
											   BoolGetDatum(has_subclass(key->resorigtbl)));

		if (HeapTupleIsValid(statistics))
		{
			distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;
			ReleaseSysCache(statistics);
		}
	}
	if (distinct == 0)
		return events / USUAL_EVENTS_PER_CASE;

	/* A negative number is a share of the rows. */
	return distinct < 0 ? -distinct * events : Min(distinct, events);
}

/* Planning can run stable functions. The subtransaction undoes both what they do and this mode. */
static void
plan_source(void *state)
{
	CallEstimate *estimate = state;

	XactReadOnly = true;
	settings_override("client_min_messages", "error");

	const char *source_text = known_text(estimate, 0);

	if (source_text == NULL)
		return;

	const Source *source = source_open(source_text);
	int case_argument = estimate->profile->case_argument;
	const char *rule = case_argument > 0 ? known_text(estimate, case_argument) : NULL;
	Attribute *key = rule ? attribute_find_exact(source, rule, "case_id") : NULL;
	PlannedStmt *read =
		source_plan_in_any_order(source, key ? list_make1(key) : NIL, NULL)->statement;

	/* The planner leaves privileges to the executor, which an EXPLAIN of the call never starts. */
	if (!compat_may_run(read))
		return;
	estimate->events = count_events(read);
	estimate->cases =
		count_cases(key ? linitial(read->planTree->targetlist) : NULL, estimate->events);
	estimate->read = read;
}

/* These errors are not about the source: they ask the statement or its transaction to end. */
static bool
is_interruption(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK ||
		   code == ERRCODE_LOCK_NOT_AVAILABLE;
}

static void
try_planning(CallEstimate *estimate)
{
	static int depth = 0;
	ErrorData *volatile error = NULL;

	/* Before PostgreSQL 17, no subtransaction can begin in parallel mode. */
	if (depth == MAX_NESTED_SOURCES || IsInParallelMode() || !ActiveSnapshotSet())
		return;
	depth++;
	PG_TRY();
	{
		error = subtransaction_try_and_undo(plan_source, estimate, CurrentMemoryContext);
	}
	PG_FINALLY();
	{
		depth--;
	}
	PG_END_TRY();
	if (error && is_interruption(error->sqlerrcode))
		ReThrowError(error);
}

static void
forget_estimate(void *estimate)
{
	dlist_delete(&((CallEstimate *) estimate)->link);
}

static const CallEstimate *
make_estimate(PlannerInfo *root, const Node *call, const CallProfile *profile)
{
	MemoryContext caller = MemoryContextSwitchTo(root->planner_cxt);
	CallEstimate *estimate = palloc(sizeof(CallEstimate));

	*estimate = (CallEstimate){.root = root,
							   .call = copyObjectImpl(call),
							   .profile = profile,
							   .forget = {.func = forget_estimate, .arg = estimate}};
	try_planning(estimate);
	dlist_push_head(&known_estimates, &estimate->link);
	MemoryContextRegisterResetCallback(root->planner_cxt, &estimate->forget);

	/* A prepared statement is planned anew for another role, and once the source is analyzed. */
	if (estimate->read)
	{
		root->glob->dependsOnRole = true;
		root->glob->relationOids =
			list_concat(root->glob->relationOids, estimate->read->relationOids);
	}
	MemoryContextSwitchTo(caller);
	return estimate;
}

/* Returns NULL if there is none. The planner may ask without a query, or without the call. */
static const CallEstimate *
find_estimate(PlannerInfo *root, const Node *call, const CallProfile *profile)
{
	const CallEstimate *estimate = NULL;
	dlist_iter known;

	if (root == NULL || root->planner_cxt == NULL || call == NULL || !IsA(call, FuncExpr))
		return NULL;
	dlist_foreach(known, &known_estimates)
	{
		const CallEstimate *other = dlist_container(CallEstimate, link, known.cur);

		if (other->root == root && equal(other->call, call))
			estimate = other;
	}
	if (estimate == NULL)
		estimate = make_estimate(root, call, profile);
	return estimate->read ? estimate : NULL;
}

static bool
answer_rows(SupportRequestRows *request)
{
	const CallProfile *profile = find_profile(request->funcid);

	if (profile == NULL || profile->rows_per_event + profile->rows_per_case == 0)
		return false;

	const CallEstimate *estimate = find_estimate(request->root, request->node, profile);

	if (estimate == NULL)
		return false;
	request->rows = clamp_row_est(profile->rows_per_event * estimate->events +
								  profile->rows_per_case * estimate->cases);
	return true;
}

static bool
answer_cost(SupportRequestCost *request)
{
	const CallProfile *profile = find_profile(request->funcid);
	const CallEstimate *estimate =
		profile ? find_estimate(request->root, request->node, profile) : NULL;

	if (estimate == NULL)
		return false;

	/* per_tuple is the cost of one call, however many rows that returns. */
	request->startup = 0;
	request->per_tuple = estimate->read->planTree->total_cost +
						 estimate->events * profile->work_per_event * cpu_operator_cost;
	return true;
}

SQL_FUNCTION(eventmine_plan_call);
Datum
eventmine_plan_call(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);
	bool is_answered =
		(IsA(request, SupportRequestRows) && answer_rows((SupportRequestRows *) request)) ||
		(IsA(request, SupportRequestCost) && answer_cost((SupportRequestCost *) request));

	PG_RETURN_POINTER(is_answered ? request : NULL);
}
