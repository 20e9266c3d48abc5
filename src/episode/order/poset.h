/*
 * Some of the rows as a partial order that answers "is a before b?" at once.
 *
 * Events are numbered case by case, and each after all that is before it. An event has a vector
 * clock over its own case's chains. It shares that of the event before it in its chain unless it
 * has another cause, so the clocks take 4 bytes for each such event and chain.
 */
#ifndef EVENTMINE_POSET_H
#define EVENTMINE_POSET_H

#include "episode/order/causality.h"
#include "episode/order/time_range.h"

/* The place of the clock that the events share which are after no event of another chain. */
#define EMPTY_CLOCK 0

#define FEWER_ORIGINS_HINT "Give a case_id, so that each event meets fewer origins."

/* What the span of an occurrence must fit. */
typedef struct Bounds
{
	uint32 max_span; /* PG_UINT32_MAX for none */
	bool has_within;
	Moment within;
} Bounds;

typedef struct PosetCase
{
	uint32 first_event;
	uint32 end_event;
	uint32 first_chain;
	uint32 chain_count;
	bool is_total; /* no two events are concurrent, and with `within` their times never go back */
} PosetCase;

typedef struct Poset
{
	Budget *budget;
	Bounds bounds;
	uint32 events;
	uint32 activity_count;
	PosetCase *cases;
	uint32 case_count;
	uint32 most_chains; /* of a case */

	/* By event. */
	uint32 *row;
	uint32 *activity;
	TimeRange *time; /* NULL without `within` */

	/* These are there only if a case has several chains. */
	uint32 *column;    /* its chain's number in its case */
	Size *clock_place; /* where its clock begins among the `clocks` */
	uint32 *clocks;
	Size clock_entries;
	Buckets chains; /* by chain: its events in order */
	Buckets before; /* by event: those directly before it */
	Buckets after;  /* and those directly after it */
} Poset;

/*
 * What the posets of one set of rows share. With it, making a poset takes time in proportion to its
 * own events, and not to all the rows.
 */
typedef struct PosetMaker
{
	const Causality *causality;
	Bounds bounds;
	Effort *effort;
	TimeRange *time_of_row; /* NULL without `within` */

	/* Each holds a number plus 1 while a poset is made, and 0 otherwise. */
	uint32 *event_of_row;
	uint32 *column_of_chain;
	uint32 *number_of_case;
} PosetMaker;

extern PosetMaker *poset_maker_create(const Causality *causality, Bounds bounds, Effort *effort);

/*
 * The rows must be in a topological order. Two rows of one chain always keep their order. Any other
 * two lose it if a row that links them is left out.
 */
extern Poset *poset_make(const PosetMaker *maker, const uint32 *rows, uint32 count, Budget *budget);

/* By other column: the last event that is before this one, plus 1, or 0. */
static inline const uint32 *
poset_clock(const Poset *poset, uint32 event)
{
	return poset->clocks + poset->clock_place[event];
}

/* For two events of a case that has several chains. */
static inline bool
poset_is_before(const Poset *poset, uint32 a, uint32 b)
{
	Assert(poset->most_chains > 1 && a < poset->events && b < poset->events);
	return a < b &&
		   (poset->column[a] == poset->column[b] || poset_clock(poset, b)[poset->column[a]] > a);
}

static inline bool
poset_are_concurrent(const Poset *poset, uint32 a, uint32 b)
{
	return a != b && !poset_is_before(poset, Min(a, b), Max(a, b));
}

static inline bool
poset_are_close(const Poset *poset, uint32 a, uint32 b)
{
	return !poset->time || time_range_fits(time_range_union(poset->time[a], poset->time[b]));
}

#endif
