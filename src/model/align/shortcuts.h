/*
 * Where a marking can get for nothing by matching the next event: by silent transitions, and then
 * one of the event's own. They are worked out once and serve every variant.
 *
 * A discovered net is mostly silent transitions, and a search would otherwise walk through dozens
 * of them for each event.
 */
#ifndef EVENTMINE_SHORTCUTS_H
#define EVENTMINE_SHORTCUTS_H

#include "model/align/successors.h"

typedef struct ShortcutList
{
	const Successor *matches; /* those after the fewest silent transitions come first */
	uint32 count;
	bool is_complete; /* or else there were too many ways to try, and it is empty */
	bool reaches_end; /* for END_OF_TRACE: silent transitions lead to a final marking */
} ShortcutList;

typedef struct Shortcuts
{
	Successors *successors;
	pairs_hash *numbers; /* by marking and activity, into `known` */
	ShortcutList *known;
	Size known_capacity;
	Arena lists;

	/* Of the list that is being worked out. */
	pairs_hash *seen;
	uint32 *passed;
	Successor *matched;
	Size passed_capacity;
	Size matched_capacity;
} Shortcuts;

extern Shortcuts shortcuts_begin(Successors *successors);

/* The answer depends on nothing that was asked before. */
extern ShortcutList shortcuts_of(Shortcuts *shortcuts, uint32 marking, uint32 activity);

#endif
