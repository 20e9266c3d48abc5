/*
 * The supports of the episodes in a window of kept events, which follow the window as it moves.
 * window_counts.c says how.
 */
#ifndef EVENTMINE_WINDOW_COUNTS_H
#define EVENTMINE_WINDOW_COUNTS_H

#include "episode/stream/kept_concurrency.h"

typedef struct WindowCounts
{
	Budget *budget;
	KeptEvents *kept;
	Stretch window;
	uint64 min_support;
	uint32 wanted_width;
	uint64 steps; /* that mining the whole window took */

	/* The passes of that mining. Their tree's own supports stay as they were then. */
	Pass *passes;
	Size pass_count;
	Size pass_capacity;
	Pass common; /* has what they share, even if there are none */

	uint32 *supports; /* by node */
	Size support_capacity;
	pairs_hash *tallies;  /* by case, and by node and place, as in tree_tally(); none is 0 */
	bool has_whole_cases; /* the poset that is being counted */
	int sign;             /* of what is being counted */
} WindowCounts;

/*
 * Mines the window, and extends every episode whose support is at least `threshold`, which must not
 * be above min_support. The counts live in their own part of the kept events' budget.
 */
extern WindowCounts *window_counts_create(KeptEvents *kept, Stretch window, Wanted wanted,
										  uint64 threshold, Effort *effort, Budget *work);

/*
 * Moves the window's start forward, and its end either way. Returns false, and leaves the counts
 * useless, if the window must be mined anew.
 */
extern bool window_counts_move(WindowCounts *counts, Stretch window, Effort *effort, Budget *work);

/* Says whether an episode has become frequent whose extensions are not counted. */
extern bool window_counts_lack_episodes(const WindowCounts *counts);

#endif
