#include "postgres.h"

#include "libpq/pqformat.h"

#include "base/text/excerpt.h"
#include "engine/cases/wait_table.h"
#include "engine/exec/first_fault.h"
#include "process/exact_waits.h"
#include "process/funnel/funnel.h"

#define NO_STEP PG_UINT32_MAX
#define NULL_NAME PG_UINT32_MAX

typedef struct UntimedStep
{
	FirstFault fault; /* of the first event of its case */
	uint32 step;
} UntimedStep;

typedef struct Funnel
{
	Traces *traces;
	FunnelRow *rows;
	uint32 *step_of; /* by activity: the first step that has it, or NO_STEP */
	uint64 *cases;   /* by step */
	FunnelWay way;
	WaitTable waits;
	UntimedStep untimed;
} Funnel;

StringInfoData
funnel_arguments(const Value *steps, int count, int64 window)
{
	StringInfoData out;

	initStringInfo(&out);
	pq_sendint64(&out, window);
	pq_sendint32(&out, count);
	for (int step = 0; step < count; step++)
	{
		pq_sendint32(&out, steps[step].data ? steps[step].length : NULL_NAME);
		if (steps[step].data)
			pq_sendbytes(&out, steps[step].data, (int) steps[step].length);
	}
	return out;
}

static int
compare_names(const void *first, const void *second)
{
	return value_compare_null_last(*(const Value *) first, *(const Value *) second);
}

static void
read_step(Funnel *funnel, StringInfo in, uint32 step)
{
	const Traces *traces = funnel->traces;
	uint32 length = pq_getmsgint(in, sizeof(uint32));
	Value name = length == NULL_NAME
					 ? (Value){0}
					 : (Value){.data = pq_getmsgbytes(in, (int) length), .length = length};
	const Value *known = traces->activity_count == 0
							 ? NULL
							 : bsearch(&name, traces->activity_names, traces->activity_count,
									   sizeof(Value), compare_names);
	uint32 *first = known ? &funnel->step_of[known - traces->activity_names] : &step;

	*first = Min(*first, step);
	funnel->way.steps[step].activity = *first;
	funnel->rows[step] = (FunnelRow){.activity = name, .is_absent = known == NULL};
}

static Funnel
read_arguments(Traces *traces)
{
	Budget *budget = traces->budget;
	StringInfo in = &traces->arguments;
	int64 window = pq_getmsgint64(in);
	uint32 count = pq_getmsgint(in, sizeof(uint32));
	Funnel funnel = {.traces = traces,
					 .rows = budget_array(budget, FunnelRow, count),
					 .step_of = budget_array(budget, uint32, traces->activity_count),
					 .cases = budget_array0(budget, uint64, count),
					 .way = {.steps = budget_array(budget, FunnelStep, count),
							 .step_count = count,
							 .window = window,
							 .taken = budget_array(budget, uint32, count),
							 .tried = budget_array(budget, uint32, count)}};

	for (uint32 activity = 0; activity < traces->activity_count; activity++)
		funnel.step_of[activity] = NO_STEP;
	for (uint32 step = 0; step < count; step++)
		read_step(&funnel, in, step);
	return funnel;
}

static void
refuse_untimed(const Funnel *funnel)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("within needs the time of every step, but an event %s has none",
				   excerpt_quoted(funnel->rows[funnel->untimed.step].activity)),
			errdetail("Its case begins in row %llu of the source.",
					  (unsigned long long) funnel->untimed.fault.row),
			errhint("Leave such events out in a source query, or do without within."));
}

/* Returns false if the window needs a time that one of them lacks. */
static bool
keep_steps(Funnel *funnel, const TraceCase *one)
{
	FunnelWay *way = &funnel->way;

	way->event_count = 0;
	for (uint32 i = 0; i < one->variant.length; i++)
	{
		uint32 step = funnel->step_of[one->events[i].activity];
		TimestampTz time = event_ends(&one->events[i]);

		allow_cancel(i + 1);
		if (step == NO_STEP)
			continue;
		if (way->window != NO_WINDOW && time == NO_INSTANT)
		{
			if (first_fault_note(&funnel->untimed.fault, one->first_event->number))
				funnel->untimed.step = step;
			return false;
		}
		budget_reserve(funnel->traces->budget, way->events, way->event_capacity,
					   way->event_count + 1);
		way->events[way->event_count++] = (FunnelEvent){.time = time, .activity = step};
	}
	return true;
}

static void
add_case(const TraceCase *one, void *state)
{
	Funnel *funnel = state;
	const FunnelWay *way = &funnel->way;
	int64 wait;

	if (!keep_steps(funnel, one))
		return;
	for (uint32 step = 0, reached = funnel_way_find(&funnel->way); step < reached; step++)
	{
		funnel->cases[step]++;
		if (step > 0 && duration_between(way->events[way->taken[step - 1]].time,
										 way->events[way->taken[step]].time, &wait))
			wait_table_add(&funnel->waits, step - 1, step, wait);
	}
}

static void
add_waits(const Waits *waits, void *batches)
{
	graph_batch_waits(batches, waits);
}

static void
refuse_window(Workers *workers)
{
	if (workers->own != LEADER)
		workers_await_failure(workers);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("within needs a ts that is a time"),
			errhint("Name a timestamptz or ISO 8601 text as ts, or convert it with to_timestamp() "
					"in a source query."));
}

FunnelRow *
funnel_of_traces(Traces *traces, uint32 *count)
{
	Funnel funnel = read_arguments(traces);

	if (funnel.way.window != NO_WINDOW && !traces->has_times)
		refuse_window(traces->workers);

	Batches *batches = exact_waits_begin(traces);
	TraceSink to_batches = {.add_waits = add_waits, .state = batches};
	Size ranked_count;

	*count = funnel.way.step_count;
	wait_table_init(&funnel.waits, &to_batches, traces->budget, traces->memory / 24,
					traces->has_times ? PG_UINT64_MAX : 0);
	traces_fold(traces, &(TraceSink){.add_case = add_case, .state = &funnel});
	if (first_fault_gather(traces->workers, &funnel.untimed.fault, sizeof(funnel.untimed)))
		refuse_untimed(&funnel);
	wait_table_finish(&funnel.waits);
	budget_free(traces->budget, funnel.way.events);
	workers_sum(traces->workers, funnel.cases, *count);
	for (uint32 step = 0; step < *count; step++)
		funnel.rows[step].cases = funnel.cases[step];

	const RankedEdge *ranked = exact_waits_list(traces, batches, &ranked_count);

	for (Size i = 0; i < ranked_count; i++)
	{
		funnel.rows[ranked[i].ends[1]].has_wait = true;
		funnel.rows[ranked[i].ends[1]].median_wait = ranked[i].percentiles.median;
	}
	return funnel.rows;
}
