/*
 * Happen-before as a graph over the rows. Each row has the one before it in its chain, and causes:
 * the sender of its message, and what its clock and the bound on skew add. The order is their
 * transitive closure.
 */
#ifndef EVENTMINE_CAUSALITY_H
#define EVENTMINE_CAUSALITY_H

#include "episode/order/chains.h"
#include "episode/order/effort.h"

typedef struct RowLinks
{
	uint32 previous; /* or NO_ROW */
	uint32 first_cause;
	uint32 cause_count;
	bool lacks_sender;
	bool clock_is_ahead; /* it names a seq above 0 that its chain has not reached */
} RowLinks;

typedef struct Causality
{
	const EventRows *rows;
	Chains chains;
	RowLinks *links;
	uint32 *causes;
	uint32 *order; /* the rows in topological order */
} Causality;

/* `max_skew` may be NULL. Refuses a message that is sent twice. It leaves `order` to the caller. */
extern Causality *causality_find(EventRows *rows, const Chains *found, const Moment *max_skew,
								 Effort *effort);

/* The error for more edges than 32 bits can number. */
extern void causality_refuse_too_many(void) __attribute__((noreturn));

/*
 * These two give the rows that are directly before a row: its causes, and then its chain's previous
 * row.
 */
static inline uint32
causality_count(const Causality *causality, uint32 row)
{
	return causality->links[row].cause_count + (causality->links[row].previous != NO_ROW);
}

static inline uint32
causality_nth(const Causality *causality, uint32 row, uint32 nth)
{
	const RowLinks *links = &causality->links[row];

	Assert(nth < causality_count(causality, row));
	return nth < links->cause_count ? causality->causes[links->first_cause + nth] : links->previous;
}

#endif
