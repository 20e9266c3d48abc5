/*
 * The SQL function funnel().
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/datum/moment.h"
#include "base/text/names.h"
#include "engine/call/arguments.h"
#include "engine/call/result.h"
#include "engine/call/trace_arguments.h"
#include "process/funnel/funnel.h"

#define ARG_SOURCE 0
#define ARG_STEPS 1
#define ARG_CASE_ID 2
#define ARG_WITHIN 6

static void
note_absent_steps(const FunnelRow *rows, uint32 count)
{
	List *absent = NIL;

	for (const FunnelRow *row = rows; row < rows + count; row++)
		if (row->is_absent)
			absent = lappend(absent, row->activity.data
										 ? pnstrdup(row->activity.data, row->activity.length)
										 : "NULL");
	if (absent != NIL)
		ereport(NOTICE,
				errmsg_plural("no event has the activity %s", "no event has the activities %s",
							  list_length(absent), names_for_message(absent)),
				errhint("A step is compared with activity exactly, in its case too."));
}

static void
list_steps(Traces *traces, void *result)
{
	uint32 count;
	const FunnelRow *rows = funnel_of_traces(traces, &count);

	if (result == NULL)
		return;
	note_absent_steps(rows, count);
	result_clear(result);
	for (uint32 step = 0; step < count; step++)
	{
		result_begin_row(result);
		result_integer(result, step + 1);
		result_value(result, rows[step].activity);
		result_bigint(result, rows[step].cases);
		result_ratio(result, rows[step].cases, rows[0].cases);
		if (rows[step].has_wait)
			result_duration(result, rows[step].median_wait);
		result_end_row(result);
	}
}

WORKER_MAIN(eventmine_funnel_worker)
{
	traces_serve(toc, list_steps);
}

static StringInfoData
argument_funnel(FunctionCallInfo fcinfo, Budget *budget)
{
	int count;

	(void) argument_required(fcinfo, ARG_STEPS, "steps");

	const Value *steps = argument_values(fcinfo, ARG_STEPS, &count);

	if (count == 0 || count > MAX_FUNNEL_STEPS)
		ereport(
			ERROR,
			errcode(count == 0 ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("steps must have from 1 to %d activities", MAX_FUNNEL_STEPS),
			errhint("List them in order, as in '{visit,order,pay}'."));
	return funnel_arguments(
		steps, count,
		PG_ARGISNULL(ARG_WITHIN)
			? NO_WINDOW
			: moment_length_of_interval("within", PG_GETARG_INTERVAL_P(ARG_WITHIN), false, budget));
}

SQL_FUNCTION(eventmine_funnel);
Datum
eventmine_funnel(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();
	TraceJob job = {.task = list_steps,
					.state = result,
					.worker_main = "eventmine_funnel_worker",
					.arguments = argument_funnel(fcinfo, budget)};
	TraceRequest request = trace_arguments(fcinfo, ARG_SOURCE, ARG_CASE_ID);

	request.wants_times = request.wants_cases = request.wants_events = true;
	(void) traces_run(&request, &job, budget);
	budget_destroy(budget);
	return (Datum) 0;
}
