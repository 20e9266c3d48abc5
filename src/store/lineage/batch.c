#include "postgres.h"

#include "utils/memutils.h"

#include "base/text/excerpt.h"
#include "store/lineage/batch.h"
#include "store/pipeline/ids.h"
#include "store/xes/xes_node.h"

const char *const event_kind_names[EVENT_KINDS] = {
	[EVENT_START] = "START",       [EVENT_RUNNING] = "RUNNING", [EVENT_OTHER] = "OTHER",
	[EVENT_COMPLETE] = "COMPLETE", [EVENT_ABORT] = "ABORT",     [EVENT_FAIL] = "FAIL"};

EventKind
batch_kind_named(const char *name)
{
	EventKind kind = 0;

	while (kind < EVENT_KINDS && pg_strcasecmp(name, event_kind_names[kind]) != 0)
		kind++;
	return kind;
}

LineageBatch *
batch_create(Budget *budget)
{
	LineageBatch *batch = budget_array0(budget, LineageBatch, 1);

	batch->budget = budget;
	batch->line_word = "row";
	batch->per_item =
		AllocSetContextCreate(budget->context, "eventmine lineage", ALLOCSET_DEFAULT_SIZES);
	arena_init(&batch->texts, budget);
	name_set_init(&batch->step_names, budget);
	name_set_init(&batch->source_names, budget);
	name_set_init(&batch->run_ids, budget);
	dictionary_init(&batch->declared, budget, dictionary_random_seed());
	return batch;
}

const char *
batch_name(const NameSet *names, uint32 number)
{
	Value name = name_set_name(names, number);

	return pnstrdup(name.data, name.length);
}

const char *
batch_id(const NameSet *names, uint32 number)
{
	return ids_shorten(batch_name(names, number));
}

bool
batch_is_test(const LineageBatch *batch, uint32 step)
{
	return batch->steps[step].type && strcmp(batch->steps[step].type, TEST_STEP) == 0;
}

/* The lesser of two that may be NULL, and TEST_STEP before all. */
static const char *
first_word(const char *a, const char *b)
{
	if (a == NULL || b == NULL)
		return a ? a : b;
	if (strcmp(a, TEST_STEP) == 0)
		return a;
	return strcmp(b, TEST_STEP) == 0 || strcmp(b, a) < 0 ? b : a;
}

static void
merge_word(LineageBatch *batch, const char **kept, const char *word)
{
	if (first_word(*kept, word) != *kept)
		*kept = xes_copy_string(&batch->texts, word);
}

uint32
batch_step(LineageBatch *batch, const char *name, const char *pipeline, const char *type)
{
	uint32 fresh = name_set_count(&batch->step_names);
	uint32 step = name_set_add(&batch->step_names, value_of_string(name));

	if (step == fresh)
	{
		budget_reserve(batch->budget, batch->steps, batch->step_capacity, fresh + 1);
		batch->steps[step] = (BatchStep){0};
	}
	merge_word(batch, &batch->steps[step].pipeline,
			   pipeline && *pipeline ? ids_shorten(pipeline) : NULL);
	merge_word(batch, &batch->steps[step].type, type);
	return step;
}

uint32
batch_source(LineageBatch *batch, const char *name)
{
	uint32 fresh = name_set_count(&batch->source_names);
	uint32 source = name_set_add(&batch->source_names, value_of_string(name));

	if (source == fresh)
	{
		budget_reserve(batch->budget, batch->last_uses, batch->source_capacity, fresh + 1);
		batch->last_uses[source] = 0;
	}
	return source;
}

uint32
batch_run(LineageBatch *batch, const char *id)
{
	uint32 fresh = name_set_count(&batch->run_ids);
	uint32 run = name_set_add(&batch->run_ids, value_of_string(ids_shorten(id)));

	if (run == fresh)
	{
		budget_reserve(batch->budget, batch->runs, batch->run_capacity, fresh + 1);
		batch->runs[run] = (BatchRun){.parent = NO_VALUE};
	}
	return run;
}

void
batch_link(LineageBatch *batch, uint32 run, uint32 parent, int64 line)
{
	BatchRun *child = &batch->runs[run];

	if (parent == run || parent == child->parent)
		return;
	if (child->parent != NO_VALUE)
		ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
				errmsg("%s %lld gives run %s a second parent", batch->line_word, (long long) line,
					   excerpt_quoted(name_set_name(&batch->run_ids, run))),
				errdetail("Its parents are %s and %s.",
						  excerpt_quoted(name_set_name(&batch->run_ids, child->parent)),
						  excerpt_quoted(name_set_name(&batch->run_ids, parent))),
				errhint("Each run needs a runId of its own. Correct the event, or leave it out "
						"with a WHERE."));
	child->parent = parent;
	child->line = line;
}

void
batch_use(LineageBatch *batch, uint32 step, BatchUse use)
{
	uint32 fresh = batch->declared.count;
	uint32 pair;

	dictionary_add_pairs(&batch->declared, &step, &use.source, 1, &pair);
	if (pair == fresh)
	{
		budget_reserve(batch->budget, batch->declared_uses, batch->declared_capacity, fresh + 1);
		batch->declared_uses[pair] = 0;
	}
	batch->declared_uses[pair] |= use.use;

	if (batch->last_uses[use.source] > batch->first_open_use)
	{
		BatchUse *earlier = &batch->uses[batch->last_uses[use.source] - 1];

		earlier->use |= use.use;
		if (use.volume != NO_VOLUME)
			earlier->volume = use.volume;
		return;
	}
	budget_reserve(batch->budget, batch->uses, batch->use_capacity, batch->use_count + 1);
	batch->uses[batch->use_count++] = use;
	batch->last_uses[use.source] = batch->use_count;
}

void
batch_event(LineageBatch *batch, BatchEvent event)
{
	event.first_use = batch->first_open_use;
	event.use_count = batch->use_count - batch->first_open_use;
	batch->first_open_use = batch->use_count;
	batch->runs[event.run].has_events = true;
	budget_reserve(batch->budget, batch->events, batch->event_capacity, batch->event_count + 1);
	batch->events[batch->event_count++] = event;
}

void
batch_no_event(LineageBatch *batch)
{
	while (batch->use_count > batch->first_open_use)
		batch->last_uses[batch->uses[--batch->use_count].source] = 0;
}
