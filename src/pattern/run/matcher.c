#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/matcher.h"
#include "pattern/run/negation_search.h"
#include "pattern/run/partition_key.h"
#include "pattern/run/vetoes.h"

struct Matcher
{
	const MatchRequest *request;
	const Program *program;
	const Clock *clock;
	PartitionKeyReader *key; /* NULL if a group is one partition */
	Partitions *partitions;
	MatchBuffer *buffer;
	Selection *selection;
	Stepping stepping;
	Stepper *stepper;
	Windows windows;
	dlist_head vetoes;
	ReplayedRow last_row;
	Partition *previous; /* of the last row, held if an edge is strict */
	Bindings undecided;  /* matches that wait for the end, since no window decides them */
	Datum *room;
	bool can_match;   /* the conditions that name no variable hold */
	bool checks_time; /* each partition has a clock of its own, which must not go back */
	bool has_stopped;
};

static void
advance_all(Matcher *matcher, Moment time)
{
	Windows *windows = &matcher->windows;

	while (window_is_over(windows_oldest(windows), time))
		windows_close(windows, windows_oldest(windows), time);
	if (!dlist_is_empty(&matcher->vetoes))
		vetoes_forget(&matcher->vetoes, matcher->partitions, time);
	if (matcher->selection->waiting_count > 0)
		selection_flush(matcher->selection, time);
}

static void
advance_partition(Matcher *matcher, Partition *partition)
{
	while (window_is_over(partition->oldest_window, partition->time))
		windows_close(&matcher->windows, partition->oldest_window, partition->time);
}

/*
 * When a row is of another partition than the last, the strict edges of that one's runs close. The
 * partition is NULL for a row that has none, or whose partition has no runs.
 */
static void
break_contiguity(Matcher *matcher, Partition *partition)
{
	Partition *previous = matcher->previous;

	if (previous == partition)
		return;
	matcher->previous = partition ? partition_hold(partition) : NULL;
	if (previous == NULL)
		return;
	stepper_skip(matcher->stepper, &previous->groups, previous, PARTITION_CONTIGUITY);
	partition_release(matcher->partitions, previous);
}

static void
step(Matcher *matcher, Event *event, bool goes_in_history)
{
	Partition *partition = event->partition;
	Stepper *stepper = matcher->stepper;

	partition->rows_seen++;
	event->history_before = history_end(partition);
	event->history_after = event->history_before + goes_in_history;
	stepper->alike_runs = 0;
	stepper_step(stepper, &partition->groups, event, matcher->program->slots->initial);
	if (stepper->alike_runs > 0)
		windows_consider_crowd(&matcher->windows, partition, stepper->alike_runs);
	if (partition->vetoes)
		matcher->last_row.veto_before = partition->vetoes->last_position;
	if (matcher->last_row.vetoes != 0)
		vetoes_add(&matcher->vetoes, &matcher->stepping, event, matcher->last_row.vetoes);
	if (goes_in_history)
	{
		if (event->row == NULL)
			event->row = row_create(matcher->partitions, partition, event->keyed, event->time,
									event->position);
		history_add(matcher->partitions, event->row);

		/* The row leaves the history when the window of its time closes, so there must be one. */
		(void) windows_cohort_for(&matcher->windows, event);
	}

	/* Without a window, the history is needed only while a run is alive that may search it. */
	if (!matcher->clock->has_window && partition->groups == NULL &&
		!matcher->program->searches_back)
		history_forget(matcher->partitions, partition, LAST_MOMENT);
	if (event->row)
		row_release(matcher->partitions, event->row);
	if (bindings_are_empty(stepper->matches))
		return;
	if (pattern_decides_late(matcher->program->pattern))
		matcher->undecided = bindings_join(matcher->buffer, matcher->undecided, stepper->matches);
	else
		selection_decide(matcher->selection, stepper->matches, event->time, true);
	stepper->matches = (Bindings){0};
}

/* Returns NULL for a row that is in no partition, or that would leave its partition empty. */
static inline Partition *
hold_partition(Matcher *matcher, const Event *event, bool goes_in_history)
{
	Value key =
		matcher->key ? partition_key_read(matcher->key, event->values) : value_of_string("");

	if (key.data == NULL)
		return NULL;

	Partition *partition = partitions_find(matcher->partitions, key);

	if (matcher->program->recalled != NIL && !matcher->has_stopped)
		matcher->last_row.vetoes = vetoes_of_row(matcher->program, event);
	if (partition || !(matcher->checks_time || goes_in_history || matcher->last_row.vetoes != 0 ||
					   stepper_may_start(matcher->stepper, event)))
		return partition;
	partition = partitions_add(matcher->partitions, key);

	/* To remember its time, it is held until the end of the group. */
	return matcher->checks_time ? partition_hold(partition) : partition;
}

static inline bool
has_stopped(const Matcher *matcher)
{
	return matcher->has_stopped || selection_is_too_large(matcher->selection);
}

bool
matcher_add_row(Matcher *matcher, const KeyedRow *row)
{
	if (!matcher->can_match || (has_stopped(matcher) && !matcher->checks_time))
		return true;

	const RowFormat *format = matcher->request->format;
	Event event = {.keyed = row,
				   .type = *row_type(format, row),
				   .time = row_time(format, row),
				   .values = row_values(format, row, matcher->room),
				   .position = ++*matcher->request->position};
	bool goes_in_history = matcher->program->goes_in_history[event.type];
	bool goes_back = false;

	CHECK_FOR_INTERRUPTS();
	if (matcher->clock->has_window && !matcher->checks_time)
		advance_all(matcher, event.time);
	event.partition = hold_partition(matcher, &event, goes_in_history);
	if (matcher->program->has_strict_edge)
		break_contiguity(matcher, event.partition);
	if (event.partition == NULL)
		return true;
	if (matcher->checks_time)
	{
		goes_back = moment_is_before(event.time, event.partition->time);
		event.partition->time = event.time;
		matcher->has_stopped |= goes_back;
		if (!has_stopped(matcher))
			advance_partition(matcher, event.partition);
	}
	if (!has_stopped(matcher))
		step(matcher, &event, goes_in_history);
	partition_release(matcher->partitions, event.partition);
	return !goes_back;
}

ReplayedRow
matcher_replay_row(Matcher *matcher, const KeyedRow *row, bool may_start)
{
	Stepper *stepper = matcher->stepper;

	stepper->starts_no_run = !may_start;
	stepper->has_changed_a_run = false;
	matcher->last_row = (ReplayedRow){0};
	(void) matcher_add_row(matcher, row);
	matcher->last_row.had_effect = stepper->has_changed_a_run;
	return matcher->last_row;
}

/* Without a window, a trailing gap reaches to the end of its partition. */
static void
end_trailing_gaps(Matcher *matcher, const Partition *partition)
{
	dlist_iter runs;

	for (RunGroup *group = partition->groups; group; group = group->next)
		dlist_foreach(runs, &group->runs)
		{
			Run *run = dlist_container(Run, in_group, runs.cur);

			CHECK_FOR_INTERRUPTS();
			if (stepper_is_match_at_close(matcher->stepper, run))
				matcher->undecided = bindings_join(matcher->buffer, matcher->undecided,
												   bindings_hold(matcher->buffer, run->bindings));
		}
}

/* Frees the runs that no window has ended, and with them the partitions. */
static void
drop_partitions(Matcher *matcher)
{
	dlist_mutable_iter partitions;

	if (matcher->previous)
		partition_release(matcher->partitions, matcher->previous);
	matcher->previous = NULL;
	dlist_foreach_modify(partitions, &matcher->partitions->all)
	{
		Partition *partition = dlist_container(Partition, among_all, partitions.cur);

		CHECK_FOR_INTERRUPTS();
		if (!matcher->checks_time)
			(void) partition_hold(partition);
		runs_drop_all(&matcher->stepper->runs, &partition->groups);
		history_forget(matcher->partitions, partition, LAST_MOMENT);
		partition_release(matcher->partitions, partition);
	}
	Assert(dlist_is_empty(&matcher->partitions->all));
}

void
matcher_end_group(Matcher *matcher)
{
	dlist_iter partitions;

	if (has_stopped(matcher))
		windows_end_all(&matcher->windows, (Horizon){NO_MOMENT, NO_MOMENT}, true);
	else
		windows_end_all(&matcher->windows, matcher->request->horizon, matcher->request->is_poll);
	if (matcher->program->has_trailing_negation && !has_stopped(matcher))
		dlist_foreach(partitions, &matcher->partitions->all)
			end_trailing_gaps(matcher, dlist_container(Partition, among_all, partitions.cur));
	if (has_stopped(matcher))
		bindings_release(matcher->buffer, matcher->undecided);
	else
		selection_decide(matcher->selection, matcher->undecided, NO_MOMENT, true);
	matcher->undecided = (Bindings){0};
	selection_flush(matcher->selection, LAST_MOMENT);
	vetoes_forget(&matcher->vetoes, matcher->partitions, LAST_MOMENT);
	drop_partitions(matcher);
}

static void
create_steppers(Matcher *matcher, Budget *budget)
{
	const Program *program = matcher->program;
	const Pattern *pattern = program->pattern;
	ListCell *cell;

	matcher->stepping =
		(Stepping){.program = program,
				   .clock = matcher->clock,
				   .format = matcher->request->format,
				   .partitions = matcher->partitions,
				   .has_timeouts = matcher->request->selection.has_timeouts,
				   .of_negation = budget_array(budget, Stepper *, list_length(pattern->parts)),
				   .negation_occurs = negation_search,
				   .cohort_for = windows_cohort_for,
				   .strand_matches = windows_strand_matches,
				   .state = &matcher->windows};
	matcher->stepper = stepper_create(&matcher->stepping, &program->machine, matcher->buffer);
	matcher->stepper->delays_matches = pattern_decides_late(pattern) && matcher->clock->has_window;
	foreach(cell, program->negations)
		matcher->stepping.of_negation[((Part *) lfirst(cell))->number] =
			stepper_create(&matcher->stepping, &program_guard(program, lfirst(cell))->machine,
						   buffer_create(matcher->partitions, true));
}

Matcher *
matcher_create(const MatchRequest *request, Budget *budget)
{
	const Program *program = request->program;
	const Compiled *constant = program->conditions.constant.of_row;
	const Clock *clock = request->selection.clock;
	Matcher *matcher = budget_alloc(budget, sizeof(Matcher));

	*matcher = (Matcher){.request = request,
						 .program = program,
						 .clock = clock,
						 .partitions = partitions_create(budget),
						 .room = budget_array(budget, Datum, request->format->layout.count),
						 .checks_time = clock->has_window && !request->is_in_time_order};
	if (request->key_fields != NIL)
		matcher->key = partition_key_create(request->key_fields, request->format->fields, budget);
	matcher->buffer =
		buffer_create(matcher->partitions, request->selection.give == NULL &&
											   !pattern_chooses_matches(program->pattern));
	buffer_set_preference(matcher->buffer, program->pattern);
	matcher->selection = selection_create(&request->selection, matcher->buffer);
	create_steppers(matcher, budget);
	windows_init(&matcher->windows, matcher->stepper, matcher->selection);
	dlist_init(&matcher->vetoes);
	matcher->can_match = constant == NULL ||
						 slots_test(program->slots, constant, (Values){0}, program->slots->initial);
	return matcher;
}

Selection *
matcher_selection(const Matcher *matcher)
{
	return matcher->selection;
}

void
matcher_stop(Matcher *matcher)
{
	matcher->has_stopped = true;
}

bool
matcher_checks_time(const Matcher *matcher)
{
	return matcher->checks_time;
}

bool
matcher_is_in_doubt(const Matcher *matcher)
{
	return matcher->windows.is_in_doubt;
}
