/*
 * Lets a partition's runs merge although their windows close at different times. crowd.c says how.
 */
#ifndef EVENTMINE_CROWD_H
#define EVENTMINE_CROWD_H

#include "pattern/run/selection.h"
#include "pattern/run/stepping.h"

/* What all the crowds of one matcher use. */
typedef struct Crowds
{
	Runs *runs;
	Selection *selection;
	const Clock *clock;
	Turner turner;
	Pool strands;
	int veto_slot;
	bool chooses_matches;
	bool decides_at_close; /* a window that closes can give a match or a timeout, or end a veto */
} Crowds;

typedef struct Crowd
{
	Cohort cohort; /* which has its runs, unless strands do */
	Size windows;  /* those of its starts that are still open */
	bool is_cut;
	struct Strand *strands;

	/* When the veto of each start ends, noted wherever that changes. */
	struct VetoChange *veto_changes;
	Size veto_change_count;
	Size veto_change_capacity;

	/* Those of all the strands, by their starts, if `decides_at_close`. */
	struct Head **heads;
	Size head_count;
	Size next_head;
} Crowd;

/* What some runs give when their window closes. */
typedef struct Closing
{
	Bindings matches;
	Bindings timeouts;
} Closing;

/* Says what a cohort would give if its window closed now. The cohort stays as it is. */
typedef Closing (*CohortCloser)(void *state, Cohort *cohort);

extern void crowds_init(Crowds *crowds, const Stepping *stepping, Runs *runs, Selection *selection);
extern Crowd *crowd_create(Crowds *crowds, Moment first_deadline);

/* For each window that opens in the crowd, if the program has a veto_slot. */
extern void crowd_note_veto(Crowds *crowds, Crowd *crowd, Moment start, Moment veto_end);

/* Takes over the runs and matches of a cohort that began at this time. */
extern void crowd_absorb(Crowds *crowds, Crowd *crowd, Cohort *cohort, Moment start);

/* Comes before the first of its windows closes. No start may join it afterwards. */
extern void crowd_cut(Crowds *crowds, Crowd *crowd);

/* Gives the selection what is decided as the window from `start` closes. Older ones must have. */
extern void crowd_close_window(Crowds *crowds, Crowd *crowd, Moment start, CohortCloser closer,
							   void *state);

/* Returns the whole matches of a strand whose runs end on the event. The caller keeps the tails. */
extern Bindings crowd_strand_matches(Crowds *crowds, Cohort *cohort, Bindings tails,
									 const Event *event);

/* Both show the selection the starts that could still give a match after this time. */
extern void cohort_leave_open(Selection *selection, Cohort *cohort, Moment time);
extern void crowd_leave_open(Crowds *crowds, Crowd *crowd, Moment time);

/* Frees its runs and strands. */
extern void crowd_clear(Crowds *crowds, Crowd *crowd);

#endif
