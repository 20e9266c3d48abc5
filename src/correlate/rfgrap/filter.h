/*
 * RF-GraP's filter: every ratio from one pass over the source, and the rules that pass alpha.
 */
#ifndef EVENTMINE_FILTER_H
#define EVENTMINE_FILTER_H

#include "correlate/rfgrap/attribute_sets.h"
#include "engine/columns/encoder.h"
#include "engine/exec/driver.h"

typedef enum RfGrapGoal
{
	GOAL_DISTINCT_VALUES,
	GOAL_CANDIDATES,
	GOAL_VERIFIED_RULES,
	GOAL_ENCODED_LOG /* no rules, but the profile and an id for every value */
} RfGrapGoal;

/* One process's events. Every process has the same columns. */
typedef struct Share
{
	ColumnSet *set;
	bool is_spilled;       /* in any of the processes, and then the rest means nothing */
	bool keeps_dictionary; /* a lone process may set it, for filter_count() not to free that */

	uint32 first_id;     /* the values of the processes before it */
	uint32 first_stripe; /* and their stripes */
	uint32 id_count;     /* bounds the global ids */
	uint32 *global_ids;  /* for the ids in its cells; NULL if they are global already */
} Share;

/* Over all the events. */
typedef struct Profile
{
	int attribute_count;
	uint32 *cells;
	uint32 *distinct;
	Tally tally;
} Profile;

typedef struct Candidate
{
	AttributeNumber a; /* the same as b in a key rule */
	AttributeNumber b;
	int32 group;
	uint32 values; /* distinct in a key rule, shared in a reference rule */
	uint32 out_of; /* what the ratio divides them by */

	/* In a reference rule, the distinct values of a and b, or 0 where that is not known. */
	uint32 distinct[2];

	/* Set when the rule is verified. */
	uint32 instances;
	uint32 correlated_events;
	uint32 non_null_events;
} Candidate;

typedef struct Candidates
{
	Candidate *rules; /* the key rules and then the others, each by a and then b */
	Size count;
	int group_count;
} Candidates;

/* Collective, when each encoder has had its last row. */
extern Share filter_take_census(Workers *workers, Encoder *encoder, bool is_spilled);

/*
 * Collective, after the census. It puts the columns in the order of their attributes, frees the
 * dictionary, and returns what filter_sum_tallies() does. If a process has no room to count beside
 * its cells, all keep their dictionaries, and it only sets `is_spilled`.
 */
extern Profile filter_count(const Driver *driver, Share *share, RfGrapGoal goal);

typedef struct IdRange
{
	uint32 first;
	uint32 count;
} IdRange;

/* The array of nodes may be half empty, and each node gets a count. */
#define BYTES_PER_SET_NODE (2 * sizeof(SetNode) + sizeof(uint32))

/*
 * Finds the set of attributes that holds each value in a range. The sets number those values from
 * 0. Returns false, with unfinished sets, if they would take more than `memory`. A range of one
 * value always succeeds. The progress may be NULL.
 */
extern bool filter_find_sets(const ColumnSet *set, IdRange range, Size memory, AttributeSets *sets,
							 Progress *progress);

/*
 * Collective. Adds up the processes' counts, and takes over the tally. Every process gets the
 * cells, but only the leader the distinct values and the overlaps.
 */
extern Profile filter_sum_tallies(Workers *workers, const ColumnSet *set, Tally *tally);

extern Candidates filter_candidates(const Profile *profile, double alpha, Budget *budget);

#endif
