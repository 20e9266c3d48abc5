/*
 * The runs that are alive. A partition's runs are grouped by their place in the automaton, so a row
 * passes over those that cannot use it. A run that is added merges with one that has the same
 * future.
 */
#ifndef EVENTMINE_RUNS_H
#define EVENTMINE_RUNS_H

#include "lib/ilist.h"

#include "pattern/run/configs.h"
#include "pattern/run/turning.h"

typedef struct RunGroup
{
	struct RunGroup *next;
	struct RunGroup **link; /* what points to it */
	Config *config;
	dlist_head runs;
	Partition *partition; /* which it holds, or NULL in a search for a negation */
} RunGroup;

/* Runs can merge only within a cohort. crowd.c explains the last two kinds. */
typedef enum CohortKind
{
	OF_ONE_WINDOW, /* they began in one partition at one time */
	OF_CROWD,
	OF_STRAND
} CohortKind;

typedef struct Cohort
{
	dlist_head runs;
	Bindings matches; /* that are decided when a window closes */
	Moment veto_end;  /* for those of its runs that leave that to it (gaps.h) */
	CohortKind kind;
	bool keeps_best;    /* of its finished bindings, since they all follow the same first rows */
	uint64 spent_after; /* no row past this position can give it a match that is kept */
} Cohort;

typedef struct Run
{
	dlist_node in_group;
	dlist_node in_cohort;
	RunGroup *group; /* NULL while it is not among the runs */
	Config *config;
	Cohort *cohort; /* NULL without a window */
	Bindings bindings;
	BufferNode *seeds; /* where its bindings began, if it is of a crowd and they are only counted */
	uint32 hash;
	bool is_in_table;
	uint8 slot_hash; /* six bits, to estimate how many runs could merge */
	uint8 age;       /* the rows that it and its forebears have been tried on, up to a limit */
	uint64 slots[FLEXIBLE_ARRAY_MEMBER];
} Run;

typedef struct Runs
{
	Slots *slots;
	MatchBuffer *buffer;
	MatchBuffer *seed_buffer;
	Pool runs;
	Pool groups;
	struct futures_hash *table;
	uint64 stamp;
} Runs;

extern void runs_init(Runs *runs, Slots *slots, MatchBuffer *buffer);

/* The caller fills the slots of the new run, which is not among the runs until runs_add(). */
extern Run *run_create(Runs *runs, Config *config, Cohort *cohort, Bindings bindings);

/* The same, for a run that goes on from another. */
extern Run *run_fork(Runs *runs, const Run *from, Config *config, Bindings bindings);

/* Returns a run that takes this one's place, and forgets what the configuration does not keep. */
extern Run *run_move(Runs *runs, Run *run, Config *config);

/* Notes when the bindings of a run that joins a crowd began, if the buffer does not know. */
extern void run_note_start(Runs *runs, Run *run, Moment start);

/* The run must not be among the runs. */
extern void run_free(Runs *runs, Run *run);

/* Call the first before adding runs to a list of groups, and again after adding to another. */
extern void runs_turn_to(Runs *runs, RunGroup *groups);
extern void runs_add(Runs *runs, RunGroup **groups, Partition *partition, Run *run);

/* The run may merge with one of that cohort, and is then freed. */
extern void runs_change_cohort(Runs *runs, Run *run, Cohort *cohort);

/* It does not free the run. It frees the group if that has no other run. */
extern void runs_remove(Runs *runs, Run *run);

/* Removes the run, and frees it. */
extern void runs_drop(Runs *runs, Run *run);

/* Drops every run of these groups. The caller must hold their partition, if any. */
extern void runs_drop_all(Runs *runs, RunGroup **groups);

extern void runs_drop_cohort(Runs *runs, Cohort *cohort);

static inline void
cohort_init(Cohort *cohort, CohortKind kind)
{
	*cohort = (Cohort){.kind = kind, .spent_after = PG_UINT64_MAX};
	dlist_init(&cohort->runs);
}

/* Joins two sets of the cohort's bindings that take no more rows. */
static inline Bindings
cohort_join_finished(const Cohort *cohort, MatchBuffer *buffer, Bindings a, Bindings b)
{
	return cohort && cohort->keeps_best ? bindings_join_best(buffer, a, b)
										: bindings_join(buffer, a, b);
}

static inline Values
run_values(const Runs *runs, Run *run)
{
	return slots_at(runs->slots, run->slots);
}

#endif
