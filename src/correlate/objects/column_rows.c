#include "postgres.h"

#include "correlate/objects/column_rows.h"
#include "engine/exec/shared_tasks.h"

/* Of the rows that follow each other in an instance. */
typedef struct Agreement
{
	uint32 pairs; /* in which the witness has two values */
	uint32 equal;
} Agreement;

/* An array that repeats an element keeps it once. */
static ColumnRows
count_links(Budget *budget, Labelling *cells)
{
	uint32 *row_after = budget_array0(budget, uint32, cells->instances);
	ColumnRows counted = {0};

	for (uint32 i = 0; i < cells->count; i++)
	{
		uint32 row = cells->events[i];
		uint32 label = cells->labels[i];

		allow_cancel(i);
		if (row_after[label] == row + 1)
			continue;
		row_after[label] = row + 1;
		counted.rows += counted.links == 0 || cells->events[counted.links - 1] != row;
		cells->events[counted.links] = row;
		cells->labels[counted.links++] = label;
	}
	cells->count = counted.links;
	budget_free(budget, row_after);
	return counted;
}

/* The values are by place in the sample, with a null after the last. */
static Agreement
measure_agreement(Arrangement *arrangement, LayoutKind kind, const uint32 *values)
{
	const uint32 *layout = arrangement_layout(arrangement, kind, 0);
	Agreement found = {0};
	uint32 last = NO_VALUE;

	for (uint32 i = 1; i < arrangement->length; i++)
	{
		uint32 value = values[layout[i]];

		if (value == NO_VALUE && layout[i] < arrangement->sample->count)
			continue;
		found.pairs += value != NO_VALUE && last != NO_VALUE;
		found.equal += value != NO_VALUE && value == last;
		last = value;
	}
	return found;
}

/*
 * A coarser column is no evidence for words. The rows of one city agree in its country, and those
 * of one activity in who does it, though neither is an object.
 */
static bool
may_testify(const ObjectSearch *search, int witness, int column)
{
	const uint32 *distinct = search->log->profile.distinct;

	return search->looks[column].contents != HOLDS_WORDS || distinct[witness] >= distinct[column];
}

static void
hear_witnesses(ObjectSearch *search, int column, Arrangement *arrangement, ColumnRows *found)
{
	const Sample *sample = arrangement->sample;
	uint32 *values = budget_array(search->budget, uint32, sample->count + 1);

	values[sample->count] = NO_VALUE;
	for (int i = 0; i < search->witness_count; i++)
	{
		int witness = search->witnesses[i];

		if (witness == column)
			continue;
		encoded_log_ids(search->log, witness, sample->events, sample->count, values);

		Agreement own = measure_agreement(arrangement, LAYOUT_AS_IT_CAME, values);
		Agreement drawn = measure_agreement(arrangement, LAYOUT_DRAWN, values);
		double expected = (double) drawn.equal / Max(drawn.pairs, 1) * own.pairs;

		if (own.pairs > 0 && is_nearly_all(own.equal, own.pairs))
			found->determines |= UINT64CONST(1) << i;

		/* Drawn rows are never neighbours, so they agree a little less than by chance. */
		found->ties_rows |=
			may_testify(search, witness, column) &&
			own.equal - expected > margin_for_noise(expected + 1) + SLIGHT * own.pairs;
	}
	budget_free(search->budget, values);
}

static bool
shows_order(ObjectSearch *search, int column, Arrangement *arrangement)
{
	const EncodedLog *log = search->log;
	bool is_shown = false;

	for (int i = 0; i < search->witness_count && !is_shown; i++)
	{
		int witness = search->witnesses[i];

		if (witness == column || log->profile.distinct[witness] > MAX_SCORED_ACTIVITIES ||
			log->profile.cells[witness] <= log->rows / 2)
			continue;

		Activities activities = sample_activities(&search->labeller, arrangement->sample, witness);

		is_shown = scorer_score(&search->scorer, arrangement, &activities).bits >=
				   SOME_PROCESS * arrangement->sample->count;
		budget_free(search->budget, activities.numbers);
	}
	return is_shown;
}

static void
examine_column(int column, void *result, void *state)
{
	ObjectSearch *search = state;
	const ColumnLooks *looks = &search->looks[column];
	Budget *budget = search->budget;
	ColumnRows *found = result;

	if (looks->likeness == UNLIKE_IDS)
		return;

	Labelling cells = object_search_cells(search, &column, 1);

	*found = count_links(budget, &cells);

	Sample sample = sample_take(budget, &cells, SCREENED_EVENTS);

	budget_free(budget, cells.events);

	Timeline timeline = sample_timeline(search->log, &sample, search->time);
	Arrangement arrangement = arrangement_create(budget, &sample, &timeline);

	hear_witnesses(search, column, &arrangement, found);
	if (looks->likeness == MAYBE_IDS && !found->ties_rows && timeline.count > 0)
		found->ties_rows = shows_order(search, column, &arrangement);

	/* Scattered numbers that come one at a time are a running total. */
	if (looks->contents == HOLDS_NUMBERS && !looks->may_count &&
		arrangement_is_one_at_a_time(&arrangement))
		found->ties_rows = false;
	arrangement_free(&arrangement);
	budget_free(budget, timeline.places);
	sample_free(budget, &sample);
}

void
column_rows_examine(ObjectSearch *search)
{
	workers_phase(search->log->workers, "looking for ids", "attributes");
	search->rows = shared_tasks_run(search->log->workers, search->log->column_count,
									sizeof(ColumnRows), examine_column, search);
}
