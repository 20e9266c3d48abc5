/*
 * RF-GraP past eventmine.max_memory, in any number of processes.
 *
 * Whenever the events that a process has read fill its share of the memory, they become a run:
 * their values go to batches (value_batches.h), their cells to a tape, and reading goes on with an
 * empty dictionary. Counting the batches gives the profile, and a number for each value that
 * attributes share. The runs' cells are then put in those numbers, on a tape for each attribute,
 * and each rule is verified over its two tapes.
 */
#ifndef EVENTMINE_SPILL_H
#define EVENTMINE_SPILL_H

#include "correlate/rfgrap/verify.h"

typedef struct Spill Spill;

/* Watches the set from now on. The driver must last as long as the spill is used. */
extern Spill *spill_watch(const Driver *driver, ColumnSet *set, RfGrapGoal goal);

/* The stripes of this process are numbered on through its runs. This is the open run's first. */
extern uint32 spill_first_stripe(const Spill *spill);

/* Ends the watch, and says whether this process has outgrown its memory. */
extern bool spill_has_begun(Spill *spill);

/*
 * Collective, after the census. It is filter_count(), unless the share is spilled or turns out to
 * have to be.
 */
extern Profile spill_profile(Spill *spill, Share *share);

/* These follow for GOAL_VERIFIED_RULES. The first says how many processes have room to verify. */
extern int spill_most_groups(const Spill *spill);

/* Collective, in place of shuffle_cells(). The caller frees the tapes. */
extern GroupCells spill_cells(Spill *spill, const Candidate *rules, Size rule_count);

/* These follow for GOAL_ENCODED_LOG. The first bounds the ids. */
extern uint32 spill_id_count(const Spill *spill);

typedef void (*StripeHandler)(int attribute, Stripe *stripe, void *state);

/* Collective. Gives this process's stripes, with the ids that all agree on, and frees the files. */
extern void spill_hand_over(Spill *spill, StripeHandler handler, void *state);

#endif
