/*
 * Runs of different windows are kept apart at first, since that is simplest. In a burst, a loop
 * then has a run for each start, and every row moves them all. So once a partition has many runs
 * that only their windows keep apart, they become a crowd. This is sliding-window aggregation with
 * two stacks, over sets of bindings:
 *
 * 1. Gather. The runs of all the open windows merge as if there were no window, and so do those
 *    that start later. That is exact until the first of those windows closes.
 *
 * 2. Cut. At that moment each merged run becomes a strand. Its bindings so far are set aside as the
 *    strand's heads, and it goes on from the empty binding. What it and its forks bind from there
 *    are the tails. Runs of different strands do not merge, so every head of a strand goes with
 *    every one of its tails. New starts belong to no crowd until another gathers.
 *
 * 3. Close. The heads are turned round (turning.h), which gives each start its own. When a window
 *    closes, only the heads of its starts are looked at and dropped. A row that ends a match goes
 *    with the heads that are left.
 *
 * A leading negation adds a moment before which a start can have no match (vetoes.h). If the row
 * that vetoes it came within the crowd, that moment lies past the cut, and past the windows of all
 * the starts before that row. So such starts merge whatever their vetoes, and their strand goes by
 * the veto of its oldest head. When that changes, the matches that the strand has found are void.
 *
 * Where only rows decide matches and a skip chooses among them, the selection passes over the
 * starts that have run out. There the cut makes no strands, and only keeps new starts out.
 *
 * Heads and tails are put together only for a match that the selection may keep, and counts are
 * just multiplied. A crowd's windows have all closed before the next crowd is cut. So with k places
 * at which a run can be, a row moves at most k + k * k runs, however many starts the window holds.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/crowd.h"
#include "pattern/run/gaps.h"

typedef struct VetoChange
{
	Moment start;
	Moment veto_end;
} VetoChange;

/* The turned bindings that lead from one start to one strand. */
typedef struct Head
{
	struct Strand *strand;
	Moment start;
	Row *first;  /* which `turned` holds, or NULL when counting */
	uint32 veto; /* its place among the changes, if its strand goes by those, and else 0 */
	TurnedSet turned;
	Bindings from_here; /* when counting, the sum from it to the last head with its veto */
	Bindings tails;     /* of its matches, while its window closes */
} Head;

typedef struct Strand
{
	Cohort cohort;
	struct Strand *next;
	Bindings unturned;              /* all its heads, or when counting their seeds */
	bool is_finished;               /* its bindings take no more rows */
	const VetoChange *veto_changes; /* NULL unless its runs leave their veto to it */
	uint64 decided_at; /* the position of the row that decided the starts of that veto, or 0 */

	/* By their starts. They are made when they are first needed. */
	Head *heads;
	Size head_count;
	Size head_capacity;
	Size first_open;
} Strand;

void
crowds_init(Crowds *crowds, const Stepping *stepping, Runs *runs, Selection *selection)
{
	const Program *program = stepping->program;

	*crowds =
		(Crowds){.runs = runs,
				 .selection = selection,
				 .clock = stepping->clock,
				 .veto_slot = program->veto_slot,
				 .chooses_matches = pattern_chooses_matches(program->pattern),
				 .decides_at_close = stepping->has_timeouts || program->veto_slot != NO_SLOT ||
									 program->has_trailing_negation ||
									 pattern_decides_late(program->pattern)};
	turner_init(&crowds->turner, runs->buffer);
	pool_init(&crowds->strands, runs->buffer->budget, sizeof(Strand));
}

Crowd *
crowd_create(Crowds *crowds, Moment first_deadline)
{
	Crowd *crowd = budget_alloc(crowds->runs->buffer->budget, sizeof(Crowd));

	*crowd = (Crowd){0};
	cohort_init(&crowd->cohort, OF_CROWD);
	crowd->cohort.veto_end = first_deadline;
	return crowd;
}

void
crowd_note_veto(Crowds *crowds, Crowd *crowd, Moment start, Moment veto_end)
{
	Size count = crowd->veto_change_count;

	if (count > 0 && moment_compare(crowd->veto_changes[count - 1].veto_end, veto_end) == 0)
		return;
	budget_reserve(crowds->runs->buffer->budget, crowd->veto_changes, crowd->veto_change_capacity,
				   count + 1);
	crowd->veto_changes[crowd->veto_change_count++] = (VetoChange){start, veto_end};
}

void
crowd_absorb(Crowds *crowds, Crowd *crowd, Cohort *cohort, Moment start)
{
	Runs *runs = crowds->runs;

	if (crowds->veto_slot != NO_SLOT)
		crowd_note_veto(crowds, crowd, start, cohort->veto_end);
	while (!dlist_is_empty(&cohort->runs))
	{
		Run *run = dlist_head_element(Run, in_cohort, &cohort->runs);

		CHECK_FOR_INTERRUPTS();
		run_note_start(runs, run, start);
		if (has_veto_of_cohort(run_values(runs, run), crowds->veto_slot) &&
			moment_is_before(cohort->veto_end, crowd->cohort.veto_end))
			set_veto_end(run_values(runs, run), crowds->veto_slot, cohort->veto_end);
		runs_change_cohort(runs, run, &crowd->cohort);
	}
	crowd->cohort.matches = bindings_join(runs->buffer, crowd->cohort.matches, cohort->matches);
	cohort->matches = (Bindings){0};
}

static Strand *
add_strand(Crowds *crowds, Crowd *crowd, Bindings heads, bool is_finished)
{
	Strand *strand = pool_take(&crowds->strands);

	*strand = (Strand){.next = crowd->strands, .unturned = heads, .is_finished = is_finished};
	cohort_init(&strand->cohort, OF_STRAND);
	strand->cohort.keeps_best = crowds->chooses_matches;
	return crowd->strands = strand;
}

typedef struct HeadMaker
{
	MatchBuffer *buffer;
	Strand *strand;
} HeadMaker;

static void
add_head(void *state, const BufferNode *first, TurnedSet turned)
{
	MatchBuffer *buffer = ((HeadMaker *) state)->buffer;
	Strand *strand = ((HeadMaker *) state)->strand;
	Head head = {.strand = strand, .first = first->row, .turned = turned};

	head.start = first->is_seed ? first->seed->start : first->row->time;
	if (first->is_seed)
	{
		head.turned.set = bindings_multiply(buffer, turned.set, first->seed->count);
		bindings_release(buffer, turned.set);
	}
	budget_reserve(buffer->budget, strand->heads, strand->head_capacity, strand->head_count + 1);
	strand->heads[strand->head_count++] = head;
}

static int
compare_heads(const void *first, const void *second, void *unused)
{
	const Head *a = first;
	const Head *b = second;
	int order = moment_compare(a->start, b->start);

	if (order != 0 || a->first == b->first)
		return order;
	return a->first->position < b->first->position ? -1 : 1;
}

static int
compare_head_pointers(const void *a, const void *b, void *unused)
{
	return compare_heads(*(Head *const *) a, *(Head *const *) b, NULL);
}

static void
find_vetoes(Strand *strand, Size change_count)
{
	uint32 change = 0;

	for (Head *head = strand->heads; head < strand->heads + strand->head_count; head++)
	{
		while (change + 1 < change_count &&
			   !moment_is_before(head->start, strand->veto_changes[change + 1].start))
			change++;
		head->veto = change;
	}
	strand->cohort.veto_end = strand->veto_changes[strand->heads[0].veto].veto_end;
}

static void
make_heads(Crowds *crowds, Strand *strand, Size veto_change_count)
{
	MatchBuffer *buffer = crowds->runs->buffer;
	Bindings sum = {0};

	turn_by_first_row(&crowds->turner, strand->unturned.shared,
					  strand->is_finished && crowds->chooses_matches, add_head,
					  &(HeadMaker){buffer, strand});
	qsort_interruptible(strand->heads, strand->head_count, sizeof(Head), compare_heads, NULL);
	if (strand->veto_changes)
		find_vetoes(strand, veto_change_count);
	for (Size i = strand->head_count; buffer->only_counts && i-- > 0;)
	{
		Head *head = &strand->heads[i];

		CHECK_FOR_INTERRUPTS();
		if (i + 1 < strand->head_count && head[1].veto != head->veto)
			sum = (Bindings){0};
		sum = head->from_here = bindings_join(buffer, bindings_hold(buffer, sum),
											  bindings_hold(buffer, head->turned.set));
	}
}

static void
list_heads(Crowds *crowds, Crowd *crowd)
{
	Size capacity = 0;

	for (Strand *strand = crowd->strands; strand; strand = strand->next)
	{
		make_heads(crowds, strand, crowd->veto_change_count);
		budget_reserve(crowds->runs->buffer->budget, crowd->heads, capacity,
					   crowd->head_count + strand->head_count);
		for (Size i = 0; i < strand->head_count; i++)
			crowd->heads[crowd->head_count++] = &strand->heads[i];
	}
	if (crowd->head_count > 1)
		qsort_interruptible(crowd->heads, crowd->head_count, sizeof(Head *), compare_head_pointers,
							NULL);
}

void
crowd_cut(Crowds *crowds, Crowd *crowd)
{
	Runs *runs = crowds->runs;
	MatchBuffer *buffer = runs->buffer;

	crowd->is_cut = true;
	if (crowds->chooses_matches && !crowds->decides_at_close)
		return;
	while (!dlist_is_empty(&crowd->cohort.runs))
	{
		Run *run = dlist_head_element(Run, in_cohort, &crowd->cohort.runs);
		Strand *strand =
			add_strand(crowds, crowd, run->seeds ? (Bindings){.shared = run->seeds} : run->bindings,
					   run->config->is_pending);

		CHECK_FOR_INTERRUPTS();
		if (has_veto_of_cohort(run_values(runs, run), crowds->veto_slot))
			strand->veto_changes = crowd->veto_changes;
		if (run->seeds)
			bindings_release(buffer, run->bindings);
		run->seeds = NULL;
		run->bindings = bindings_blank(buffer);
		runs_change_cohort(runs, run, &strand->cohort);
	}

	/* The matches that wait for their windows are a strand with no runs, and an empty tail. */
	if (!bindings_are_empty(crowd->cohort.matches))
		add_strand(crowds, crowd, crowd->cohort.matches, true)->cohort.matches =
			bindings_blank(buffer);
	crowd->cohort.matches = (Bindings){0};
	if (crowds->decides_at_close)
		list_heads(crowds, crowd);
}

/* Returns each binding of `heads`, which have not been turned, followed by each of the tails. */
static Bindings
append_tails(Crowds *crowds, Bindings heads, Bindings tails)
{
	MatchBuffer *buffer = crowds->runs->buffer;
	Bindings blank = bindings_blank(buffer);
	Bindings turned = turn_onto(&crowds->turner, blank, tails);
	Bindings whole = turn_onto(&crowds->turner, heads, turned);

	bindings_release(buffer, blank);
	bindings_release(buffer, turned);
	return whole;
}

/* The same for heads that have been turned. */
static Bindings
put_together(Crowds *crowds, Bindings turned, Bindings tails)
{
	MatchBuffer *buffer = crowds->runs->buffer;

	if (bindings_are_empty(tails))
		return tails;
	if (buffer->only_counts)
		return bindings_multiply(buffer, turned, tails);

	Bindings heads = turn_onto(&crowds->turner, EMPTY_BINDING, turned);
	Bindings whole = append_tails(crowds, heads, tails);

	bindings_release(buffer, heads);
	return whole;
}

static void
drop_oldest_head(Crowds *crowds, Strand *strand)
{
	Head *head = &strand->heads[strand->first_open++];

	CHECK_FOR_INTERRUPTS();
	bindings_release(crowds->runs->buffer, head->turned.set);
	bindings_release(crowds->runs->buffer, head->from_here);
}

Bindings
crowd_strand_matches(Crowds *crowds, Cohort *cohort, Bindings tails, const Event *event)
{
	MatchBuffer *buffer = crowds->runs->buffer;
	Strand *strand = (Strand *) cohort;
	Bindings open = {0};

	if (event->position > cohort->spent_after ||
		(strand->decided_at != 0 && event->position > strand->decided_at))
		return open;

	/* This row decides all the starts, and the selection passes over those that have run out. */
	if (crowds->chooses_matches && strand->veto_changes == NULL)
	{
		cohort->spent_after = event->position;
		return append_tails(crowds, strand->unturned, tails);
	}
	if (crowds->chooses_matches)
		strand->decided_at = event->position;
	else if (!selection_wants(crowds->selection, event->time))
		return open;
	if (strand->heads == NULL)
		make_heads(crowds, strand, 0);
	while (strand->first_open < strand->head_count &&
		   !moment_is_before(
			   event->time, clock_deadline(crowds->clock, strand->heads[strand->first_open].start)))
		drop_oldest_head(crowds, strand);
	if (strand->first_open == strand->head_count)
	{
		cohort->spent_after = event->position;
		return open;
	}
	if (buffer->only_counts)
		return put_together(crowds, strand->heads[strand->first_open].from_here, tails);
	for (Size i = strand->first_open;
		 i < strand->head_count && strand->heads[i].veto == strand->heads[strand->first_open].veto;
		 i++)
	{
		CHECK_FOR_INTERRUPTS();
		open = bindings_join(buffer, open, bindings_hold(buffer, strand->heads[i].turned.set));
	}

	Bindings whole = put_together(crowds, open, tails);

	bindings_release(buffer, open);
	return whole;
}

/* Compares the matches of two heads that have tails, as rank_compare() does. */
static int
compare_matches_of(const MatchBuffer *buffer, const Head *a, const Head *b)
{
	uint64 end_of_a = bindings_end(buffer, a->tails);
	uint64 end_of_b = bindings_end(buffer, b->tails);

	return rank_compare(buffer, a->turned.set.greed + a->tails.greed, Max(end_of_a, a->turned.end),
						b->turned.set.greed + b->tails.greed, Max(end_of_b, b->turned.end));
}

/* Returns those matches of one start that the selection needs to see. */
static Bindings
matches_of_start(Crowds *crowds, Head **heads, Size count, Moment deadline)
{
	MatchBuffer *buffer = crowds->runs->buffer;
	const SelectionRequest *request = &crowds->selection->request;
	bool is_wanted = selection_wants(crowds->selection, deadline);
	const Head *best = NULL;
	Bindings matches = {0};

	for (Size i = 0; crowds->chooses_matches && i < count; i++)
		if (!bindings_are_empty(heads[i]->tails) &&
			(best == NULL || compare_matches_of(buffer, heads[i], best) < 0))
			best = heads[i];
	if (crowds->chooses_matches ? best == NULL || row_is_passed(best->first) : !is_wanted)
		return matches;

	/* A match that is not listed and skips no row only has to show that its start has one. */
	if (best && !pattern_passes_rows(request->pattern) && !(is_wanted && request->give))
		return bindings_extend(buffer, EMPTY_BINDING, best->first, 0);
	for (Size i = 0; i < count; i++)
		if (!bindings_are_empty(heads[i]->tails) &&
			(best == NULL || compare_matches_of(buffer, heads[i], best) == 0))
			matches = bindings_join(buffer, matches,
									put_together(crowds, heads[i]->turned.set, heads[i]->tails));
	return matches;
}

static void
take_up_next_veto(Crowds *crowds, Strand *strand)
{
	Cohort *cohort = &strand->cohort;
	dlist_mutable_iter runs;

	cohort->veto_end = strand->veto_changes[strand->heads[strand->first_open].veto].veto_end;
	strand->decided_at = 0;
	bindings_release(crowds->runs->buffer, cohort->matches);
	cohort->matches = (Bindings){0};
	dlist_foreach_modify(runs, &cohort->runs)
	{
		Run *run = dlist_container(Run, in_cohort, runs.cur);

		if (run->config->is_pending)
			runs_drop(crowds->runs, run);
	}
}

static void
close_start(Crowds *crowds, Head **heads, Size count, CohortCloser closer, void *state)
{
	MatchBuffer *buffer = crowds->runs->buffer;
	Moment deadline = clock_deadline(crowds->clock, heads[0]->start);

	for (Size i = 0; i < count; i++)
	{
		Closing closing = closer(state, &heads[i]->strand->cohort);

		heads[i]->tails = closing.matches;
		if (selection_wants(crowds->selection, deadline))
			selection_decide(crowds->selection,
							 put_together(crowds, heads[i]->turned.set, closing.timeouts), deadline,
							 false);
		bindings_release(buffer, closing.timeouts);
	}
	selection_decide(crowds->selection, matches_of_start(crowds, heads, count, deadline), deadline,
					 true);
	for (Size i = 0; i < count; i++)
	{
		Strand *strand = heads[i]->strand;

		bindings_release(buffer, heads[i]->tails);
		drop_oldest_head(crowds, strand);
		if (strand->first_open == strand->head_count)
			runs_drop_cohort(crowds->runs, &strand->cohort);
		else if (strand->heads[strand->first_open].veto != heads[i]->veto)
			take_up_next_veto(crowds, strand);
	}
}

void
crowd_close_window(Crowds *crowds, Crowd *crowd, Moment start, CohortCloser closer, void *state)
{
	while (crowd->next_head < crowd->head_count &&
		   !moment_is_before(start, crowd->heads[crowd->next_head]->start))
	{
		Head **heads = &crowd->heads[crowd->next_head];
		Size count = 1;

		while (crowd->next_head + count < crowd->head_count &&
			   compare_heads(heads[0], heads[count], NULL) == 0)
			count++;
		crowd->next_head += count;
		close_start(crowds, heads, count, closer, state);
	}
}

void
cohort_leave_open(Selection *selection, Cohort *cohort, Moment time)
{
	dlist_iter runs;

	dlist_foreach(runs, &cohort->runs)
	{
		selection_leave_open(selection, dlist_container(Run, in_cohort, runs.cur)->bindings, time);
	}
	selection_leave_open(selection, cohort->matches, time);
}

void
crowd_leave_open(Crowds *crowds, Crowd *crowd, Moment time)
{
	cohort_leave_open(crowds->selection, &crowd->cohort, time);
	for (Strand *strand = crowd->strands; strand; strand = strand->next)
		if (!dlist_is_empty(&strand->cohort.runs) || !bindings_are_empty(strand->cohort.matches))
			selection_leave_open(crowds->selection, strand->unturned, time);
}

void
crowd_clear(Crowds *crowds, Crowd *crowd)
{
	Runs *runs = crowds->runs;
	MatchBuffer *buffer = runs->buffer;

	runs_drop_cohort(runs, &crowd->cohort);
	while (crowd->strands)
	{
		Strand *strand = crowd->strands;

		crowd->strands = strand->next;
		runs_drop_cohort(runs, &strand->cohort);
		while (strand->first_open < strand->head_count)
			drop_oldest_head(crowds, strand);
		bindings_release(buffer, strand->cohort.matches);
		bindings_release(buffer->only_counts ? runs->seed_buffer : buffer, strand->unturned);
		budget_free(buffer->budget, strand->heads);
		pool_give(&crowds->strands, strand);
	}
	budget_free(buffer->budget, crowd->heads);
	budget_free(buffer->budget, crowd->veto_changes);
	crowd->heads = NULL;
	crowd->veto_changes = NULL;
	crowd->head_count = 0;
}
