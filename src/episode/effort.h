/*
 * Counts the steps of a call, each a few nanoseconds, to refuse work that would explode.
 *
 * A phase goes through a known number of events. Once it has run for a second or so, its steps so
 * far foretell the whole, and it is refused then rather than at the limit. The costliest event is
 * left out of that, since it may be one broadcast.
 */
#ifndef EVENTMINE_EFFORT_H
#define EVENTMINE_EFFORT_H

#include "core/progress.h"

typedef struct Effort
{
	Progress *progress;
	uint64 steps;
	uint64 next_check;
	uint64 limit;
	uint64 phase_start;
	uint32 phase_events;
	uint32 events_done; /* the phase keeps this up */
	const char *hint;

	/* As of the last check. */
	uint64 checked_steps;
	uint32 checked_events;
	uint64 current_event_steps;
	uint64 costliest_event_steps;
} Effort;

extern Effort effort_create(Progress *progress, uint32 events);

/* The hint says how to make this phase shorter. */
extern void effort_phase(Effort *effort, const char *phase, uint32 events, const char *hint);
extern void effort_check(Effort *effort);

/* These refuse at once work that is known to take at least so many steps, in all or for one event.
 */
extern void effort_expect(const Effort *effort, double steps);
extern void effort_expect_of_event(const Effort *effort, double steps);

/* Also answers a cancel, and reports progress. */
static inline void
effort_spend(Effort *effort, uint64 steps)
{
	effort->steps += steps;
	if (unlikely(effort->steps >= effort->next_check))
		effort_check(effort);
}

#endif
