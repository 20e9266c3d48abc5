/*
 * The SQL functions that read a source, to discover a model or to check the source against one.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "engine/call/arguments.h"
#include "engine/call/prepared_arguments.h"
#include "engine/call/result.h"
#include "engine/call/trace_arguments.h"
#include "engine/cases/case_rows.h"
#include "model/align/model_check.h"
#include "model/align/moves_json.h"
#include "model/discover/inductive_miner.h"
#include "model/map/deviation_map.h"
#include "model/net/net_json.h"
#include "model/quality/precision.h"
#include "model/quality/quality.h"
#include "model/search/tree_search.h"

/* Of the functions that check a source. Only align() and deviations() have costs. */
#define ARG_SOURCE 0
#define ARG_MODEL 1
#define ARG_CASE_ID 2
#define ARG_COSTS 6

static void
find_variants(Traces *traces, void *leaders_log)
{
	Sublog *log = sublog_of_traces(traces);

	if (leaders_log)
		*(Sublog **) leaders_log = log;
}

WORKER_MAIN(eventmine_discover_worker)
{
	traces_serve(toc, find_variants);
}

static Datum
discover_tree(PG_FUNCTION_ARGS)
{
	TraceRequest request = trace_arguments(fcinfo, 0, 1);
	bool searches = PG_ARGISNULL(5);
	double noise = searches ? 0 : argument_fraction(fcinfo, 5, "noise");
	Sublog *log = NULL;
	TraceJob job = {find_variants, &log, .worker_main = "eventmine_discover_worker"};
	const Traces *traces = traces_run(&request, &job, budget_create());
	InductiveMiner miner = miner_begin(traces);
	const Tree *tree = searches ? tree_search(miner, log) : miner_discover(miner, log, noise);

	ereport(DEBUG2, errmsg_internal("discovered a tree"));
	return result_pointer(cstring_to_text(tree_text(tree)), traces->budget);
}

SQL_FUNCTION(eventmine_discover_tree);
Datum
eventmine_discover_tree(PG_FUNCTION_ARGS)
{
	return prepared_result(fcinfo, discover_tree);
}

/* The leader's state in a check of a source against a model. */
typedef struct CheckCall
{
	ModelCheck check;
	ResultSet *result; /* or NULL, if the result is the map */
	DeviationMap map;
} CheckCall;

static Conformance
begin_check(Traces *traces, CheckCall *call)
{
	if (call && call->result)
		result_clear(call->result);
	return check_begin(traces, call ? &call->check : NULL);
}

/* Returns the call's budget. */
static Budget *
check_source(FunctionCallInfo fcinfo, CheckCall *call, TraceTask task, const char *worker_main,
			 bool wants_cases)
{
	TraceRequest request = trace_arguments(fcinfo, ARG_SOURCE, ARG_CASE_ID);
	TraceJob job = {task, call, .worker_main = worker_main};
	Budget *budget = budget_create();
	bool has_costs = PG_NARGS() > ARG_COSTS && !PG_ARGISNULL(ARG_COSTS);

	request.wants_cases = wants_cases;
	call->check = check_prepare(&job, DatumGetJsonbP(argument_required(fcinfo, ARG_MODEL, "model")),
								has_costs ? PG_GETARG_JSONB_P(ARG_COSTS) : NULL, budget);
	(void) traces_run(&request, &job, budget);
	return budget;
}

static Datum
return_rows(FunctionCallInfo fcinfo, TraceTask task, const char *worker_main, bool wants_cases)
{
	CheckCall call = {.result = result_begin(fcinfo)};

	budget_destroy(check_source(fcinfo, &call, task, worker_main, wants_cases));
	return (Datum) 0;
}

static void
list_alignments(Traces *traces, void *call)
{
	Conformance conformance = begin_check(traces, call);
	AlignedCases cases = conformance_cases(&conformance, result_expect);
	uint32 place = 0;

	progress_phase(traces->progress, "listing the cases", "cases");
	for (const KeyedRow *row; call && (row = row_sort_next(cases.sorted)); place++)
	{
		ResultSet *result = ((CheckCall *) call)->result;
		const AlignedCase *aligned = aligned_case_of(&cases, row);

		result_begin_row(result);
		result_value(result, value_of_text(case_row_id(traces, row, place)));
		result_float(result, aligned->cost);
		result_float(result, aligned->fitness);
		result_datum(result, JSONBOID, PointerGetDatum(aligned->moves));
		result_end_row(result);
		progress_step(traces->progress, place);
	}
	aligned_cases_free(&cases, traces->workers);
}

WORKER_MAIN(eventmine_align_worker)
{
	traces_serve(toc, list_alignments);
}

SQL_FUNCTION(eventmine_align);
Datum
eventmine_align(PG_FUNCTION_ARGS)
{
	return return_rows(fcinfo, list_alignments, "eventmine_align_worker", true);
}

static void
list_deviations(Traces *traces, void *call)
{
	Conformance conformance = begin_check(traces, call);
	uint32 count;
	const Deviation *deviations = conformance_deviations(&conformance, &count);

	for (const Deviation *found = deviations; call && found < deviations + count; found++)
	{
		ResultSet *result = ((CheckCall *) call)->result;

		result_begin_row(result);
		result_text(result, move_kind_name(found->move.kind));
		result_value(result, found->activity);
		result_bigint(result, found->cases);
		result_bigint(result, found->events);
		result_float(result, found->total_cost);
		result_end_row(result);
	}
}

WORKER_MAIN(eventmine_deviations_worker)
{
	traces_serve(toc, list_deviations);
}

SQL_FUNCTION(eventmine_deviations);
Datum
eventmine_deviations(PG_FUNCTION_ARGS)
{
	return return_rows(fcinfo, list_deviations, "eventmine_deviations_worker", false);
}

static void
measure_quality(Traces *traces, void *call)
{
	Conformance conformance = begin_check(traces, call);
	Quality quality = quality_measure(&conformance);

	if (call == NULL)
		return;

	ResultSet *result = ((CheckCall *) call)->result;

	result_begin_row(result);
	result_bigint(result, quality.cases);
	result_bigint(result, quality.fitting_cases);
	result_ratio(result, quality.fitness_sum, (double) quality.cases);
	result_float(result, quality.precision);
	if (quality.cases == 0)
		result_null(result);
	else
		result_float(result,
					 f_score_of(quality.fitness_sum / (double) quality.cases, quality.precision));
	result_end_row(result);
}

WORKER_MAIN(eventmine_quality_worker)
{
	traces_serve(toc, measure_quality);
}

SQL_FUNCTION(eventmine_model_quality);
Datum
eventmine_model_quality(PG_FUNCTION_ARGS)
{
	return return_rows(fcinfo, measure_quality, "eventmine_quality_worker", false);
}

static void
count_moves(Traces *traces, void *call)
{
	Conformance conformance = begin_check(traces, call);
	DeviationMap map = {0};

	map.steps = conformance.steps =
		budget_array0(traces->budget, StepCounts, conformance.net->net->transition_count);
	map.deviations = conformance_deviations(&conformance, &map.deviation_count);
	map.cases = traces->count;
	if (call)
		((CheckCall *) call)->map = map;
}

WORKER_MAIN(eventmine_deviation_map_worker)
{
	traces_serve(toc, count_moves);
}

SQL_FUNCTION(eventmine_deviation_map);
Datum
eventmine_deviation_map(PG_FUNCTION_ARGS)
{
	CheckCall call = {0};
	Budget *budget =
		check_source(fcinfo, &call, count_moves, "eventmine_deviation_map_worker", false);

	/* The net that was aligned may have gained places, but has the same transitions. */
	call.map.net = net_from_json(PG_GETARG_JSONB_P(ARG_MODEL), budget);
	return result_pointer(cstring_to_text(deviation_map_dot(&call.map)), budget);
}
