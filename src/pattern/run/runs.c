#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/runs.h"

#define FIRST_RUNS 16

typedef struct RunEntry
{
	Run *run;
	uint32 hash;
	char status;
} RunEntry;

static inline bool
have_same_future(const Runs *runs, Run *a, Run *b)
{
	return a == b || (a->group == b->group && a->cohort == b->cohort &&
					  slots_equal(runs->slots, run_values(runs, a), run_values(runs, b)));
}

#define SH_PREFIX futures
#define SH_ELEMENT_TYPE RunEntry
#define SH_KEY_TYPE Run *
#define SH_KEY run
#define SH_HASH_KEY(table, key) ((key)->hash)
#define SH_EQUAL(table, a, b) have_same_future((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static inline void *
futures_allocate(futures_hash *type, Size size)
{
	return budget_alloc0(((Runs *) type->private_data)->buffer->budget, size);
}

static inline void
futures_free(futures_hash *type, void *pointer)
{
	budget_free(((Runs *) type->private_data)->buffer->budget, pointer);
}

void
runs_init(Runs *runs, Slots *slots, MatchBuffer *buffer)
{
	*runs = (Runs){.slots = slots, .buffer = buffer};
	if (buffer->only_counts)
		runs->seed_buffer = buffer_create(buffer->partitions, false);
	pool_init(&runs->runs, buffer->budget, offsetof(Run, slots) + slots_bytes(slots));
	pool_init(&runs->groups, buffer->budget, sizeof(RunGroup));
	runs->table = futures_create(buffer->budget->context, FIRST_RUNS, runs);
}

Run *
run_create(Runs *runs, Config *config, Cohort *cohort, Bindings bindings)
{
	Run *run = pool_take(&runs->runs);

	run->group = NULL;
	run->config = config;
	run->cohort = cohort;
	run->bindings = bindings;
	run->seeds = NULL;
	run->slot_hash = 0;
	run->age = 0;
	return run;
}

static inline Bindings
seeds_of(const Run *run)
{
	return (Bindings){.shared = run->seeds};
}

Run *
run_fork(Runs *runs, const Run *from, Config *config, Bindings bindings)
{
	Run *run = run_create(runs, config, from->cohort, bindings);

	run->age = from->age;
	if (from->seeds)
		run->seeds = bindings_hold(runs->seed_buffer, seeds_of(from)).shared;
	return run;
}

Run *
run_move(Runs *runs, Run *run, Config *config)
{
	if (memcmp(run->config->keeps, config->keeps, runs->slots->count * sizeof(bool)) == 0)
	{
		run->config = config;
		return run;
	}

	Run *moved = run_fork(runs, run, config, bindings_hold(runs->buffer, run->bindings));

	slots_copy(runs->slots, run_values(runs, run), config->keeps, run_values(runs, moved));
	run_free(runs, run);
	return moved;
}

void
run_note_start(Runs *runs, Run *run, Moment start)
{
	if (runs->buffer->only_counts)
		run->seeds =
			bindings_seed(runs->seed_buffer, start, bindings_hold(runs->buffer, run->bindings));
}

void
run_free(Runs *runs, Run *run)
{
	Assert(run->group == NULL);
	if (runs->slots->count > 0)
		slots_release(runs->slots, run_values(runs, run));
	bindings_release(runs->buffer, run->bindings);
	if (run->seeds)
		bindings_release(runs->seed_buffer, seeds_of(run));
	pool_give(&runs->runs, run);
}

void
runs_turn_to(Runs *runs, RunGroup *groups)
{
	runs->stamp++;
	for (RunGroup *group = groups; group; group = group->next)
	{
		group->config->group = group;
		group->config->stamp = runs->stamp;
	}
}

static RunGroup *
group_for(Runs *runs, RunGroup **groups, Partition *partition, Config *config)
{
	if (config->stamp == runs->stamp)
		return config->group;

	RunGroup *group = pool_take(&runs->groups);

	*group = (RunGroup){.next = *groups,
						.link = groups,
						.config = config,
						.partition = partition ? partition_hold(partition) : NULL};
	dlist_init(&group->runs);
	if (group->next)
		group->next->link = &group->next;
	config->stamp = runs->stamp;
	return *groups = config->group = group;
}

/* Returns the run of the table that has the same future, which is this one if it is new. */
static Run *
enter_table(Runs *runs, Run *run)
{
	uint64 place =
		(uintptr_t) run->group * UINT64CONST(0xD6E8FEB86659FD93) + (uintptr_t) run->cohort;
	uint64 of_slots = slots_hash(runs->slots, run_values(runs, run));
	uint64 hash = of_slots ^ place;
	bool has_twin;

	run->slot_hash = (uint8) (of_slots >> 58);
	run->hash = (uint32) ((hash ^ hash >> 32) * UINT64CONST(0x9E3779B97F4A7C15) >> 32);
	run->is_in_table = true;
	return futures_insert(runs->table, run, &has_twin)->run;
}

/* A run that has been alone in its group stays out of the table until another comes. */
static inline Run *
find_twin(Runs *runs, Run *run)
{
	run->is_in_table = false;
	if (dlist_is_empty(&run->group->runs))
		return run;

	Run *first = dlist_head_element(Run, in_group, &run->group->runs);

	if (!first->is_in_table)
	{
		if (have_same_future(runs, first, run))
			return first;
		(void) enter_table(runs, first);
	}
	return enter_table(runs, run);
}

/* Puts a run into its group and its cohort, or merges it with one that is there. */
static inline void
enter_run(Runs *runs, Run *run)
{
	Run *twin = find_twin(runs, run);

	if (twin != run)
	{
		twin->bindings = cohort_join_finished(run->config->is_pending ? run->cohort : NULL,
											  runs->buffer, twin->bindings, run->bindings);
		if (run->seeds)
			twin->seeds = bindings_join(runs->seed_buffer, seeds_of(twin), seeds_of(run)).shared;
		twin->age = Max(twin->age, run->age);
		run->seeds = NULL;
		run->bindings = (Bindings){0};
		run->group = NULL;
		run_free(runs, run);
		return;
	}
	dlist_push_tail(&run->group->runs, &run->in_group);
	if (run->cohort)
		dlist_push_tail(&run->cohort->runs, &run->in_cohort);
}

static inline void
unlink_run(Runs *runs, Run *run)
{
	Assert(run->group != NULL);
	if (run->is_in_table)
		futures_delete(runs->table, run);
	dlist_delete(&run->in_group);
	if (run->cohort)
		dlist_delete(&run->in_cohort);
}

void
runs_add(Runs *runs, RunGroup **groups, Partition *partition, Run *run)
{
	Assert(run->group == NULL);
	run->group = group_for(runs, groups, partition, run->config);
	enter_run(runs, run);
}

void
runs_change_cohort(Runs *runs, Run *run, Cohort *cohort)
{
	unlink_run(runs, run);
	run->cohort = cohort;
	enter_run(runs, run);
}

void
runs_remove(Runs *runs, Run *run)
{
	RunGroup *group = run->group;

	unlink_run(runs, run);
	run->group = NULL;
	if (!dlist_is_empty(&group->runs))
		return;
	*group->link = group->next;
	if (group->next)
		group->next->link = group->link;
	if (group->partition)
		partition_release(runs->buffer->partitions, group->partition);
	pool_give(&runs->groups, group);
}

void
runs_drop(Runs *runs, Run *run)
{
	CHECK_FOR_INTERRUPTS();
	runs_remove(runs, run);
	run_free(runs, run);
}

void
runs_drop_cohort(Runs *runs, Cohort *cohort)
{
	while (!dlist_is_empty(&cohort->runs))
		runs_drop(runs, dlist_head_element(Run, in_cohort, &cohort->runs));
}

void
runs_drop_all(Runs *runs, RunGroup **groups)
{
	while (*groups)
		runs_drop(runs, dlist_head_element(Run, in_group, &(*groups)->runs));
}
