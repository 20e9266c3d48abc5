#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "pattern/run/gaps.h"
#include "pattern/run/stepper.h"

/* A run that ends sooner costs little, however many there are. */
#define OLD_RUN_AGE 4

/* With more of the 64, the runs may well all differ in their slots. */
#define MOST_SLOT_HASHES 32

Stepper *
stepper_create(Stepping *stepping, const Machine *machine, MatchBuffer *buffer)
{
	Budget *budget = buffer->budget;
	Stepper *stepper = budget_alloc(budget, sizeof(Stepper));

	*stepper = (Stepper){.stepping = stepping,
						 .configs = configs_create(stepping->program, machine, budget),
						 .is_search = machine != &stepping->program->machine,
						 .room = budget_array(budget, Datum, stepping->format->layout.count)};
	runs_init(&stepper->runs, stepping->program->slots, buffer);
	return stepper;
}

static inline bool
holds(const Stepper *stepper, Test *test, const Event *event, Values run)
{
	return (test->of_row == NULL && test->of_run == NULL) ||
		   test_holds(test, stepper->runs.slots, event->position, event->values, run);
}

static inline bool
fits_row(const Stepper *stepper, const Arrow *arrow, const Event *event)
{
	Slots *slots = stepper->runs.slots;

	return event_has_type(event, arrow->part) &&
		   ((arrow->may_be_first &&
			 test_fits_row(&arrow->tests->first, slots, event->position, event->values)) ||
			(arrow->may_be_later &&
			 test_fits_row(&arrow->tests->later, slots, event->position, event->values)));
}

static inline bool
may_use(const Stepper *stepper, const Config *config, const Event *event)
{
	for (const Arrow *arrow = config->arrows; arrow < config->arrows + config->arrow_count; arrow++)
		if (fits_row(stepper, arrow, event))
			return true;
	return false;
}

bool
stepper_may_start(Stepper *stepper, const Event *event)
{
	return may_use(stepper, stepper->configs->start, event);
}

static bool
may_meet_guard(const Stepper *stepper, const Config *config, const Event *event)
{
	const Program *program = stepper->stepping->program;
	ListCell *cell;

	foreach(cell, config->watched)
		if (event_has_type(event, lfirst(cell)) &&
			test_fits_row(&program_tests(program, lfirst(cell))->first, program->slots,
						  event->position, event->values))
			return true;
	foreach(cell, config->untils)
		if (test_fits_row(&program_tests(program, lfirst(cell))->until, program->slots,
						  event->position, event->values))
			return true;
	return false;
}

static uint64
guards_met(const Stepper *stepper, const Config *config, const Event *event, Values run)
{
	const Program *program = stepper->stepping->program;
	uint64 hits = 0;
	ListCell *cell;

	foreach(cell, config->watched)
		if (event_has_type(event, lfirst(cell)) &&
			holds(stepper, &program_tests(program, lfirst(cell))->first, event, run))
			hits |= program_guard(program, part_negation(lfirst(cell)))->negation_bit;
	foreach(cell, config->untils)
		if (holds(stepper, &program_tests(program, lfirst(cell))->until, event, run))
			hits |= program_guard(program, lfirst(cell))->until_bit;
	return hits;
}

static bool
may_leave(const Stepper *stepper, const Edge *edge, const Event *event, Values run)
{
	ListCell *cell;

	foreach(cell, edge->leaves)
		if (!holds(stepper, &program_tests(stepper->stepping->program, lfirst(cell))->leaving,
				   event, run))
			return false;
	return true;
}

static inline bool
can_use(const Stepper *stepper, const Arrow *arrow, const Event *event, Values run)
{
	PartTests *tests = arrow->tests;
	bool is_later = arrow->may_be_later &&
					(!arrow->may_be_first ||
					 (tests->bound_slot != NO_SLOT && DatumGetBool(run.datums[tests->bound_slot])));
	ListCell *cell;

	if (!event_has_type(event, arrow->part))
		return false;
	if (!arrow->is_plain)
	{
		foreach(cell, arrow->untils)
			if (holds(stepper, &program_tests(stepper->stepping->program, lfirst(cell))->until,
					  event, run))
				return false;
		if (!may_leave(stepper, arrow->edge, event, run))
			return false;
	}
	return holds(stepper, is_later ? &tests->later : &tests->first, event, run);
}

static inline void
keep_moved(Stepper *stepper, Run *run)
{
	budget_reserve(stepper->configs->budget, stepper->moved, stepper->moved_capacity,
				   stepper->moved_count + 1);
	stepper->moved[stepper->moved_count++] = run;
}

/* Leaves a copy of the run at the drafted endings, where it waits for its window to close. */
static void
wait_for_window(Stepper *stepper, Run *run, const Event *event)
{
	Runs *runs = &stepper->runs;
	Config *config = configs_finish(stepper->configs);
	Run *waiting = run_fork(runs, run, config, bindings_hold(runs->buffer, run->bindings));

	slots_copy(runs->slots, run_values(runs, run), config->keeps, run_values(runs, waiting));
	if (config->needs_mark)
		set_mark(run_values(runs, waiting), stepper->stepping->program->mark_slot,
				 event->history_after);
	keep_moved(stepper, waiting);
}

static void
add_matches(Stepper *stepper, const Run *run, const Event *event)
{
	Stepping *stepping = stepper->stepping;
	MatchBuffer *buffer = stepper->runs.buffer;
	Cohort *cohort = run->cohort;

	if (cohort && stepper->delays_matches)
		cohort->matches = cohort_join_finished(cohort, buffer, cohort->matches,
											   bindings_hold(buffer, run->bindings));
	else
		stepper->matches = bindings_join(
			buffer, stepper->matches,
			cohort && cohort->kind == OF_STRAND
				? stepping->strand_matches(stepping->state, cohort, run->bindings, event)
				: bindings_hold(buffer, run->bindings));
}

/* Sees whether a run that has just taken a row is a match, or will be if no negation follows. */
static void
try_endings(Stepper *stepper, Run *run, const Event *event)
{
	Configs *configs = stepper->configs;
	Config *config = run->config;
	Values values = run_values(&stepper->runs, run);
	bool has_reached_end = false;
	bool is_match = false;
	ListCell *cell;

	for (const RunThread *thread = config->threads;
		 thread < config->threads + config->thread_count && !is_match; thread++)
		foreach(cell, configs->machine->automaton.states[thread->state].endings)
		{
			const Edge *ending = lfirst(cell);

			if (!may_leave(stepper, ending, event, values))
				continue;
			has_reached_end = true;
			if (thread->deferred != 0 &&
				deferred_gap_has_negated(stepper->stepping, thread, event, run->cohort, values))
				break;
			if ((is_match = ending->negations == NIL))
				break;
			configs_draft(configs, (RunThread){.state = thread->state,
											   .ending = foreach_current_index(cell)});
		}
	if (is_match)
	{
		configs->draft_count = 0;
		add_matches(stepper, run, event);
	}
	else if (configs->draft_count > 0)
		wait_for_window(stepper, run, event);
	if (has_reached_end && stepper->stepping->has_timeouts)
		run->config = configs_matched(configs, config);
}

static Config *
arrival_of(Configs *configs, const Arrow **arrows, int count)
{
	Arrow *first = unconstify(Arrow *, arrows[0]);

	if (count == 1 && first->alone)
		return first->alone;
	for (int i = 0; i < count; i++)
		configs_draft(configs, arrows[i]->arrival);

	Config *config = configs_finish(configs);

	if (count == 1)
		first->alone = config;
	return config;
}

static Run *
start_run(Stepper *stepper, Config *config, Bindings bindings, const Event *event)
{
	Stepping *stepping = stepper->stepping;
	Cohort *cohort = stepper->is_search ? NULL : stepping->cohort_for(stepping->state, event);
	Run *run = run_create(&stepper->runs, config, cohort, bindings);

	if (cohort && cohort->kind == OF_CROWD)
		run_note_start(&stepper->runs, run, event->time);
	return run;
}

/* Makes the run that follows these arrows, which bind one variable. With no `run`, it is new. */
static void
take_row(Stepper *stepper, const Run *run, Values from, const Arrow **arrows, int count,
		 Event *event)
{
	Stepping *stepping = stepper->stepping;
	Runs *runs = &stepper->runs;
	int variable = arrows[0]->part->variable;
	Config *config = arrival_of(stepper->configs, arrows, count);

	stepper->has_changed_a_run |= run != NULL;
	if (event->row == NULL && !runs->buffer->only_counts)
		event->row = row_create(stepping->partitions, event->partition, event->keyed, event->time,
								event->position);

	/* A search asks only whether there is a match, so its runs need no count. */
	Bindings bindings = stepper->is_search
							? EMPTY_BINDING
							: bindings_extend(runs->buffer, run ? run->bindings : EMPTY_BINDING,
											  event->row, variable);
	Run *next =
		run ? run_fork(runs, run, config, bindings) : start_run(stepper, config, bindings, event);
	Values to = run_values(runs, next);

	if (runs->slots->count > 0)
		slots_bind(runs->slots, from, variable, event->values, config->keeps, to);
	for (int i = 0; i < count; i++)
		note_gaps(stepping, arrows[i], event, from, to);
	if (run == NULL && next->cohort && stepping->program->veto_slot != NO_SLOT)
		leave_veto_to_cohort(stepping, event, next->cohort, to);
	if (config->needs_mark)
		set_mark(to, stepping->program->mark_slot, event->history_after);
	if (config->can_end)
		try_endings(stepper, next, event);
	if (config->is_alive)
		keep_moved(stepper, next);
	else
		run_free(runs, next);
}

/* Forks the run for each variable that can take the row. Says whether any thread could use it. */
static bool
fork_run(Stepper *stepper, const Config *config, const Run *run, Datum *slots, Event *event)
{
	Values values = slots_at(stepper->runs.slots, slots);
	bool is_usable = false;
	int count = 0;

	for (const Arrow *arrow = config->arrows; arrow < config->arrows + config->arrow_count; arrow++)
	{
		if (!can_use(stepper, arrow, event, values))
			continue;
		if (!is_usable)
		{
			budget_reserve(stepper->configs->budget, stepper->usable, stepper->usable_capacity,
						   config->thread_count);
			budget_reserve(stepper->configs->budget, stepper->fired, stepper->fired_capacity,
						   config->arrow_count);
			if (config->thread_count > 1)
				memset(stepper->usable, false, config->thread_count);
		}
		is_usable = stepper->usable[arrow->thread - config->threads] = true;
		if (arrow->is_vetoed ||
			(arrow->edge->negations &&
			 gap_has_negated(stepper->stepping, arrow->thread, arrow->edge, event->partition,
							 values, event->history_before, SEARCHED)))
			continue;
		if (count > 0 && stepper->fired[0]->part->variable != arrow->part->variable)
		{
			take_row(stepper, run, values, stepper->fired, count, event);
			count = 0;
		}
		stepper->fired[count++] = arrow;
	}
	if (count > 0)
		take_row(stepper, run, values, stepper->fired, count, event);
	return is_usable;
}

static inline void
move_run(Stepper *stepper, Run *run, Config *config)
{
	if (config == run->config)
		return;
	stepper->has_changed_a_run = true;
	runs_remove(&stepper->runs, run);
	if (config->is_alive)
		keep_moved(stepper, run_move(&stepper->runs, run, config));
	else
		run_free(&stepper->runs, run);
}

static inline bool
is_spent(const Stepper *stepper, const Run *run, const Event *event)
{
	if (stepper->stepping->has_timeouts)
		return false;
	if (run->cohort && event && event->position > run->cohort->spent_after)
		return true;
	return !stepper->runs.buffer->only_counts &&
		   ((const BufferNode *) run->bindings.shared)->is_spent;
}

/* With no event, the runs only skip. The group may be freed on the way, with its last run. */
static void
step_group(Stepper *stepper, RunGroup *group, Event *event, Strategy strictest)
{
	Config *config = group->config;
	Config *idle = configs_skip(stepper->configs, config, strictest, NULL, 0);
	bool may_be_used = event && may_use(stepper, config, event);
	bool may_be_met =
		event && (config->watched || config->untils) && may_meet_guard(stepper, config, event);
	const dlist_node *end = &group->runs.head;
	int old_runs = 0;
	uint64 slot_hashes = 0;

	if (idle == config && !may_be_used && !may_be_met)
		return;
	for (dlist_node *node = end->next, *next; node != end; node = next)
	{
		Run *run = dlist_container(Run, in_group, node);
		Values values = run_values(&stepper->runs, run);

		CHECK_FOR_INTERRUPTS();
		next = node->next;
		if (is_spent(stepper, run, event))
		{
			runs_drop(&stepper->runs, run);
			continue;
		}
		if (run->age < OLD_RUN_AGE)
			run->age++;
		else if (run->cohort && run->cohort->kind == OF_ONE_WINDOW)
		{
			old_runs++;
			slot_hashes |= UINT64CONST(1) << run->slot_hash;
		}

		bool is_usable = may_be_used && fork_run(stepper, config, run, values.datums, event);
		uint64 hits = may_be_met ? guards_met(stepper, config, event, values) : 0;

		move_run(stepper, run,
				 is_usable || hits != 0 ? configs_skip(stepper->configs, config, strictest,
													   is_usable ? stepper->usable : NULL, hits)
										: idle);
	}
	if (old_runs > stepper->alike_runs && pg_popcount64(slot_hashes) <= MOST_SLOT_HASHES)
		stepper->alike_runs = Max(stepper->alike_runs, old_runs / pg_popcount64(slot_hashes));
}

/* Runs that have moved join the others only now, so that none meets the row twice. */
static void
settle(Stepper *stepper, RunGroup **groups, Partition *partition)
{
	if (stepper->moved_count == 0)
		return;
	runs_turn_to(&stepper->runs, *groups);
	for (Size i = 0; i < stepper->moved_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		runs_add(&stepper->runs, groups, stepper->is_search ? NULL : partition, stepper->moved[i]);
	}
	stepper->moved_count = 0;
}

static inline void
step_groups(Stepper *stepper, RunGroup *groups, Event *event, Strategy strictest)
{
	for (RunGroup *group = groups, *next; group; group = next)
	{
		next = group->next;
		step_group(stepper, group, event, strictest);
	}
}

void
stepper_step(Stepper *stepper, RunGroup **groups, Event *event, Values start)
{
	step_groups(stepper, *groups, event, SKIP_TILL_NEXT);
	if (!stepper->starts_no_run)
		(void) fork_run(stepper, stepper->configs->start, NULL, start.datums, event);
	settle(stepper, groups, event->partition);
}

void
stepper_skip(Stepper *stepper, RunGroup **groups, Partition *partition, Strategy strictest)
{
	step_groups(stepper, *groups, NULL, strictest);
	settle(stepper, groups, partition);
}

bool
stepper_is_match_at_close(Stepper *stepper, Run *run)
{
	Partition *partition = run->group->partition;
	const Config *config = run->config;

	for (int i = 0; config->is_pending && i < config->thread_count; i++)
		if (!gap_has_negated(stepper->stepping, &config->threads[i],
							 configs_ending(stepper->configs, &config->threads[i]), partition,
							 run_values(&stepper->runs, run), history_end(partition), DEFERRED))
			return true;
	return false;
}

bool
stepper_is_timeout(Stepper *stepper, Run *run)
{
	Partition *partition = run->group->partition;
	const Config *config = run->config;

	for (const Arrow *arrow = config->arrows; arrow < config->arrows + config->arrow_count; arrow++)
		if (!arrow->is_vetoed && !arrow->thread->has_matched &&
			!gap_has_negated(stepper->stepping, arrow->thread, arrow->edge, partition,
							 run_values(&stepper->runs, run), history_end(partition), SEARCHED))
			return true;
	return false;
}
