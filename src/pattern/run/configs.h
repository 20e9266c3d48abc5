/*
 * Where in the automaton a run is. One binding may have come by several ways, as through two
 * branches of a union. Each way is a thread, and a run is at a set of threads, called a
 * configuration. Since a binding has one run, a match counts once however many ways lead to it.
 * Configurations are made when they are first met, as in a lazy subset construction.
 */
#ifndef EVENTMINE_CONFIGS_H
#define EVENTMINE_CONFIGS_H

#include "base/containers/name_set.h"
#include "pattern/compile/program.h"

#define NO_ENDING (-1)

typedef struct RunThread
{
	int32 state;
	int16 strictest;  /* the edges of a stricter Strategy have been closed by what it skipped */
	bool has_matched; /* its binding has reached the end */
	bool padding;     /* threads are compared as bytes */
	int64 ending;     /* at which it waits for its window to close, or NO_ENDING */
	uint64 hits;      /* the watched negations and UNTILs that a row of this gap has met */
	uint64 deferred;  /* the negations that it has crossed and that are still to be tested */
} RunThread;

/* An open edge of a thread. */
typedef struct Arrow
{
	const RunThread *thread;
	const Edge *edge;
	const Part *part; /* that takes the row */
	PartTests *tests;
	List *untils; /* the parts whose UNTIL the row must not meet */
	bool may_be_first;
	bool may_be_later;
	bool is_vetoed;
	bool is_plain; /* it has no conditions on leaving and no UNTIL */
	RunThread arrival;
	struct Config *alone; /* where it leads if no other binds the row to its variable */
} Arrow;

typedef struct Config
{
	RunThread *threads;
	int thread_count;
	Arrow *arrows; /* by variable */
	int arrow_count;
	List *watched; /* the events of the negations that are watched */
	List *untils;
	bool *keeps; /* by slot */
	bool is_alive;
	bool is_pending; /* its threads wait at endings */
	bool can_end;
	bool needs_mark;
	struct Config *skipping[NO_STRATEGY]; /* by the strictest strategy that allows the skip */
	struct Config *matched;

	/* Its runs in the partition at hand, if the stamp is current. */
	struct RunGroup *group;
	uint64 stamp;
} Config;

typedef struct Configs
{
	const Program *program;
	const Machine *machine;
	Budget *budget;
	NameSet numbers;
	Config **items;
	Size capacity;
	RunThread *draft;
	int draft_count;
	Size draft_capacity;
	Config *start;
} Configs;

extern Configs *configs_create(const Program *program, const Machine *machine, Budget *budget);

/* Add threads with the first. The second returns their configuration, which may be empty. */
extern void configs_draft(Configs *configs, RunThread thread);
extern Config *configs_finish(Configs *configs);

/*
 * Returns where a run is once it has skipped a row that meets the guards in `hits`. `usable` says
 * for each thread whether it could have used the row, and is NULL if none could.
 */
extern Config *configs_work_out_skip(Configs *configs, const Config *config, Strategy strictest,
									 const bool *usable, uint64 hits);

/* The same, but it remembers the usual answers. */
static inline Config *
configs_skip(Configs *configs, Config *config, Strategy strictest, const bool *usable, uint64 hits)
{
	if (usable && config->thread_count == 1)
	{
		strictest = usable[0] ? SKIP_TILL_ANY : strictest;
		usable = NULL;
	}
	if (usable || hits != 0)
		return configs_work_out_skip(configs, config, strictest, usable, hits);
	if (config->skipping[strictest] == NULL)
		config->skipping[strictest] = configs_work_out_skip(configs, config, strictest, NULL, 0);
	return config->skipping[strictest];
}

/* Returns the same configuration with each thread marked as having reached the end. */
extern Config *configs_matched(Configs *configs, Config *config);

static inline const Edge *
configs_ending(const Configs *configs, const RunThread *thread)
{
	Assert(thread->ending != NO_ENDING);
	return list_nth(configs->machine->automaton.states[thread->state].endings,
					(int) thread->ending);
}

#endif
