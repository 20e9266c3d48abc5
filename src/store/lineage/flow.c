/*
 * The view _step_uses sums the runs up, so this holds a log's steps, sources and declared uses, and
 * none of its phases.
 *
 * Life spreads upstream from the steps that have no outputs: to what they have read since the given
 * time, to the steps that have those sources as outputs, and so on. That finds the least set that
 * fits the definition, so steps that only feed each other keep nothing alive.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/containers/name_set.h"
#include "base/table/query.h"
#include "store/lineage/flow.h"
#include "store/xes/xes_node.h"

#define USES_SQL                                                                                   \
	"SELECT step_id, coalesce(step.name, step_id) COLLATE \"C\" AS step_name,"                     \
	"  data_source_id, coalesce(source.name, data_source_id) COLLATE \"C\" AS source_name,"        \
	"  coalesce((max(last_volume) OVER (PARTITION BY data_source_id))[4], source.volume)::text,"   \
	"  is_input IS TRUE, is_output IS TRUE, is_unknown, last_input, last_output, last_written "    \
	"FROM eventmine._step_uses AS uses,"                                                           \
	"  eventmine._row(NULL::eventmine.step, $1, step_id) AS step,"                                 \
	"  eventmine._row(NULL::eventmine.data_source, $1, data_source_id) AS source "                 \
	"WHERE uses.log = $1 ORDER BY source_name, data_source_id, step_name, step_id"

enum
{
	COLUMN_STEP_ID,
	COLUMN_STEP_NAME,
	COLUMN_SOURCE_ID,
	COLUMN_SOURCE_NAME,
	COLUMN_VOLUME,
	COLUMN_IS_INPUT,
	COLUMN_IS_OUTPUT,
	COLUMN_IS_UNKNOWN,
	COLUMN_LAST_INPUT,
	COLUMN_LAST_OUTPUT,
	COLUMN_LAST_WRITTEN
};

typedef struct FlowLoader
{
	Flow *flow;
	Arena texts;
	NameSet step_ids;
	NameSet source_ids;
	Size step_capacity;
	Size source_capacity;
	Size use_capacity;
} FlowLoader;

static const char *
keep_text(FlowLoader *loader, const TupleTableSlot *row, int column)
{
	return xes_copy_string(&loader->texts, query_text_at(row, column));
}

static TimestampTz
time_at(const TupleTableSlot *row, int column)
{
	return row->tts_isnull[column] ? NEVER : DatumGetTimestampTz(row->tts_values[column]);
}

static void
add_use(FlowLoader *loader, const TupleTableSlot *row)
{
	Flow *flow = loader->flow;
	FlowUse use = {.step = name_set_add(&loader->step_ids,
										value_of_string(query_text_at(row, COLUMN_STEP_ID))),
				   .source = name_set_add(&loader->source_ids,
										  value_of_string(query_text_at(row, COLUMN_SOURCE_ID))),
				   .is_input = DatumGetBool(row->tts_values[COLUMN_IS_INPUT]),
				   .is_output = DatumGetBool(row->tts_values[COLUMN_IS_OUTPUT]),
				   .is_unknown = DatumGetBool(row->tts_values[COLUMN_IS_UNKNOWN]),
				   .is_run_output = !row->tts_isnull[COLUMN_LAST_OUTPUT],
				   .last_written = time_at(row, COLUMN_LAST_WRITTEN)};

	/* A step that reads its own output, as an incremental load does, makes no use of it. */
	use.last_read = use.is_run_output ? NEVER : time_at(row, COLUMN_LAST_INPUT);
	if (use.step == flow->step_count)
	{
		budget_reserve(flow->budget, flow->steps, loader->step_capacity, flow->step_count + 1);
		flow->steps[flow->step_count++] =
			(FlowStep){.name = keep_text(loader, row, COLUMN_STEP_NAME)};
	}
	if (use.source == flow->source_count)
	{
		budget_reserve(flow->budget, flow->sources, loader->source_capacity,
					   flow->source_count + 1);
		flow->sources[flow->source_count++] =
			(FlowSource){.name = keep_text(loader, row, COLUMN_SOURCE_NAME),
						 .volume = keep_text(loader, row, COLUMN_VOLUME),
						 .last_read = NEVER,
						 .last_written = NEVER};
	}

	FlowSource *source = &flow->sources[use.source];

	source->last_read = Max(source->last_read, use.last_read);
	source->last_written = Max(source->last_written, use.last_written);
	flow->steps[use.step].has_outputs |= use.is_run_output;
	budget_reserve(flow->budget, flow->uses, loader->use_capacity, flow->use_count + 1);
	flow->uses[flow->use_count++] = use;
}

static Buckets
group_uses(const Flow *flow, bool by_step)
{
	uint32 *owners = budget_array(flow->budget, uint32, flow->use_count);

	for (uint32 i = 0; i < flow->use_count; i++)
		owners[i] = by_step ? flow->uses[i].step : flow->uses[i].source;

	Buckets uses = buckets_fill(flow->budget, owners, NULL, flow->use_count,
								by_step ? flow->step_count : flow->source_count);

	budget_free(flow->budget, owners);
	return uses;
}

/* The steps that are known to be alive, and whose reads have yet to be followed. */
typedef struct PendingSteps
{
	uint32 *steps;
	uint32 count;
} PendingSteps;

static void
revive_step(Flow *flow, PendingSteps *pending, uint32 step)
{
	if (!flow->steps[step].is_alive)
		pending->steps[pending->count++] = step;
	flow->steps[step].is_alive = true;
}

static void
revive_source(Flow *flow, PendingSteps *pending, uint32 source)
{
	if (flow->sources[source].is_alive)
		return;
	flow->sources[source].is_alive = true;
	for_each_in_bucket(use, flow->uses_of_source, source)
		if (flow->uses[*use].is_run_output)
			revive_step(flow, pending, flow->uses[*use].step);
}

/* A use of an unknown type may be a read by a consumer, so it keeps its source alive. */
static void
spread_life(Flow *flow)
{
	Buckets uses_of_step = group_uses(flow, true);
	PendingSteps pending = {.steps = budget_array(flow->budget, uint32, flow->step_count)};

	for (const FlowUse *use = flow->uses; use < flow->uses + flow->use_count; use++)
	{
		CHECK_FOR_INTERRUPTS();
		if (use->is_unknown)
			revive_source(flow, &pending, use->source);
		if (!flow->steps[use->step].has_outputs)
			revive_step(flow, &pending, use->step);
	}
	while (pending.count > 0)
	{
		uint32 step = pending.steps[--pending.count];

		CHECK_FOR_INTERRUPTS();
		for_each_in_bucket(use, uses_of_step, step)
			if (flow_is_recent(flow, flow->uses[*use].last_read))
				revive_source(flow, &pending, flow->uses[*use].source);
	}
}

Flow *
flow_load(const char *log, TimestampTz since, Budget *budget)
{
	Flow *flow = budget_array0(budget, Flow, 1);
	FlowLoader loader = {.flow = flow};
	QueryCursor *cursor = query_open(USES_SQL, log);
	MemoryContext per_row =
		AllocSetContextCreate(budget->context, "eventmine use", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(per_row);

	*flow = (Flow){.budget = budget, .since = since};
	arena_init(&loader.texts, budget);
	name_set_init(&loader.step_ids, budget);
	name_set_init(&loader.source_ids, budget);
	for (const TupleTableSlot *row; (row = query_next(cursor)); MemoryContextReset(per_row))
		add_use(&loader, row);
	MemoryContextSwitchTo(caller);
	query_close(cursor);
	name_set_free(&loader.step_ids);
	name_set_free(&loader.source_ids);
	flow->uses_of_source = group_uses(flow, false);
	spread_life(flow);
	return flow;
}

const char *
flow_dark_reason(const Flow *flow, const FlowSource *source)
{
	if (source->is_alive || source->last_written == NEVER)
		return NULL;
	if (source->last_read == NEVER)
		return "never read";
	return flow_is_recent(flow, source->last_read) ? "feeds only dark data" : "not read since";
}
