#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/vetoes.h"
#include "pattern/run/windows.h"

/* Fewer runs than this are cheaper to move one by one than to gather and cut. */
#define FEWEST_IN_CROWD 4
#define FEWEST_IF_CLOSING_DECIDES 10

typedef enum WindowEnd
{
	WINDOW_HAS_CLOSED,
	WINDOW_MAY_HAVE_CLOSED,
	WINDOW_IS_OPEN,   /* so it gives its GREEDY matches so far, but no absence and no timeout */
	WINDOW_IS_DROPPED /* so it gives nothing */
} WindowEnd;

typedef struct Closer
{
	Windows *windows;
	WindowEnd end;
} Closer;

void
windows_init(Windows *windows, Stepper *stepper, Selection *selection)
{
	*windows =
		(Windows){.stepper = stepper, .selection = selection, .clock = stepper->stepping->clock};
	crowds_init(&windows->crowds, stepper->stepping, &stepper->runs, selection);
	pool_init(&windows->pool, stepper->runs.buffer->budget, sizeof(MatchWindow));
	dlist_init(&windows->all);
}

static inline Crowd *
gathering_crowd(const Partition *partition)
{
	Crowd *crowd = partition->newest_window ? partition->newest_window->crowd : NULL;

	return crowd && !crowd->is_cut ? crowd : NULL;
}

static MatchWindow *
add_window(Windows *windows, Partition *partition, Crowd *crowd)
{
	MatchWindow *newest = partition->newest_window;
	MatchWindow *window = pool_take(&windows->pool);

	window->next = NULL;
	window->partition = partition_hold(partition);
	window->crowd = crowd;
	cohort_init(&window->cohort, OF_ONE_WINDOW);
	if (crowd)
		crowd->windows++;
	*(newest ? &newest->next : &partition->oldest_window) = window;
	return partition->newest_window = window;
}

static void
note_veto(Windows *windows, MatchWindow *window, const Event *event)
{
	const Program *program = windows->stepper->stepping->program;

	window->cohort.veto_end = vetoes_end(program, linitial(program->recalled), event);
	if (window->crowd)
		crowd_note_veto(&windows->crowds, window->crowd, window->start, window->cohort.veto_end);
}

Cohort *
windows_cohort_for(void *state, const Event *event)
{
	Windows *windows = state;
	MatchWindow *window = event->partition->newest_window;
	Crowd *crowd = gathering_crowd(event->partition);

	if (!windows->clock->has_window)
		return NULL;
	if (window == NULL || moment_compare(window->start, event->time) != 0)
	{
		/* If closing decides nothing, a crowd needs one window to cut it, and one to end it. */
		if (window && crowd && crowd->windows > 1 && !windows->crowds.decides_at_close)
			dlist_delete(&window->among_all);
		else
			window = add_window(windows, event->partition, crowd);
		window->start = event->time;
		window->deadline = clock_deadline(windows->clock, event->time);
		dlist_push_tail(&windows->all, &window->among_all);
		if (windows->crowds.veto_slot != NO_SLOT)
			note_veto(windows, window, event);
	}
	return crowd ? &crowd->cohort : &window->cohort;
}

Bindings
windows_strand_matches(void *state, Cohort *strand, Bindings tails, const Event *event)
{
	return crowd_strand_matches(&((Windows *) state)->crowds, strand, tails, event);
}

/* A cut makes a strand for each place at which there are runs, so those must be the fewer. */
void
windows_consider_crowd(Windows *windows, Partition *partition, int alike_runs)
{
	int fewest = windows->crowds.decides_at_close ? FEWEST_IF_CLOSING_DECIDES : FEWEST_IN_CROWD;
	int places = 0;

	if (alike_runs < fewest || !windows->stepper->stepping->program->has_few_futures)
		return;
	for (const RunGroup *group = partition->groups; group; group = group->next)
		places++;
	if (places == 0 || places > alike_runs)
		return;

	Crowd *crowd = NULL;

	for (MatchWindow *window = partition->oldest_window; window; window = window->next)
	{
		CHECK_FOR_INTERRUPTS();
		if (window->crowd)
			continue;
		if (crowd == NULL)
			crowd = crowd_create(&windows->crowds, window->deadline);
		crowd_absorb(&windows->crowds, crowd, &window->cohort, window->start);
		window->crowd = crowd;
		crowd->windows++;
	}
}

static Closing
closing_of(void *state, Cohort *cohort)
{
	Windows *windows = ((Closer *) state)->windows;
	WindowEnd end = ((Closer *) state)->end;
	Stepper *stepper = windows->stepper;
	MatchBuffer *buffer = stepper->runs.buffer;
	Closing closing = {.matches = bindings_hold(buffer, cohort->matches)};
	dlist_iter runs;

	if (end == WINDOW_IS_OPEN)
		return closing;
	dlist_foreach(runs, &cohort->runs)
	{
		Run *run = dlist_container(Run, in_cohort, runs.cur);
		bool is_match = stepper_is_match_at_close(stepper, run);

		CHECK_FOR_INTERRUPTS();
		if (!is_match && !(stepper->stepping->has_timeouts && stepper_is_timeout(stepper, run)))
			continue;
		if (end == WINDOW_MAY_HAVE_CLOSED)
			windows->is_in_doubt = true;
		else if (is_match)
			closing.matches = cohort_join_finished(cohort, buffer, closing.matches,
												   bindings_hold(buffer, run->bindings));
		else
			closing.timeouts =
				bindings_join(buffer, closing.timeouts, bindings_hold(buffer, run->bindings));
	}
	return closing;
}

static void
end_cohort(Windows *windows, Cohort *cohort, WindowEnd end, Moment deadline)
{
	Selection *selection = windows->selection;

	if (end == WINDOW_IS_DROPPED)
		cohort_leave_open(selection, cohort, NO_MOMENT);
	else if (windows->crowds.decides_at_close)
	{
		Closing closing = closing_of(&(Closer){windows, end}, cohort);

		selection_decide(selection, closing.matches, deadline, true);
		selection_decide(selection, closing.timeouts, deadline, false);
	}
	runs_drop_cohort(&windows->stepper->runs, cohort);
	bindings_release(windows->stepper->runs.buffer, cohort->matches);
	cohort->matches = (Bindings){0};
}

static WindowEnd
end_at(const Windows *windows, const MatchWindow *window, Horizon horizon, bool leaves_open)
{
	if (selection_is_too_large(windows->selection))
		return WINDOW_IS_DROPPED;
	if (window_is_over(window, horizon.surely))
		return WINDOW_HAS_CLOSED;
	if (leaves_open)
		return WINDOW_IS_DROPPED;
	return window_is_over(window, horizon.perhaps) ? WINDOW_MAY_HAVE_CLOSED : WINDOW_IS_OPEN;
}

static void
end_in_crowd(Windows *windows, const MatchWindow *window, Horizon horizon, bool leaves_open)
{
	Crowds *crowds = &windows->crowds;
	Crowd *crowd = window->crowd;
	WindowEnd end = end_at(windows, window, horizon, leaves_open);

	if (!crowd->is_cut)
	{
		/* If all its windows end now, and in the same way, no start need be told from another. */
		if (end == end_at(windows, window->partition->newest_window, horizon, leaves_open) &&
			selection_wants(windows->selection, window->deadline))
			end_cohort(windows, &crowd->cohort, end, LAST_MOMENT);
		crowd_cut(crowds, crowd);
	}
	if (end == WINDOW_IS_DROPPED)
		crowd_leave_open(crowds, crowd, horizon.surely);
	else
		crowd_close_window(crowds, crowd, window->start, closing_of, &(Closer){windows, end});
	if (--crowd->windows == 0 || end == WINDOW_IS_DROPPED)
		crowd_clear(crowds, crowd);
	if (crowd->windows == 0)
		budget_free(windows->stepper->runs.buffer->budget, crowd);
}

static void
end_window(Windows *windows, MatchWindow *window, Horizon horizon, bool leaves_open)
{
	Partitions *partitions = windows->stepper->stepping->partitions;
	Partition *partition = window->partition;

	CHECK_FOR_INTERRUPTS();
	Assert(window == partition->oldest_window);
	if (window->crowd)
		end_in_crowd(windows, window, horizon, leaves_open);
	else if (!dlist_is_empty(&window->cohort.runs) || !bindings_are_empty(window->cohort.matches))
		end_cohort(windows, &window->cohort, end_at(windows, window, horizon, leaves_open),
				   window->deadline);
	history_forget(partitions, partition, window->start);
	partition->oldest_window = window->next;
	if (window->next == NULL)
		partition->newest_window = NULL;
	dlist_delete(&window->among_all);
	pool_give(&windows->pool, window);
	partition_release(partitions, partition);
}

void
windows_close(Windows *windows, MatchWindow *window, Moment time)
{
	end_window(windows, window, (Horizon){time, time}, true);
}

void
windows_end_all(Windows *windows, Horizon horizon, bool leaves_open)
{
	for (MatchWindow *window; (window = windows_oldest(windows));)
		end_window(windows, window, horizon, leaves_open);
}
