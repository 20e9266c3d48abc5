/*
 * All the events that hold one shared value are in one instance, so the instances of a = b are the
 * components of a graph over the shared values, with an edge for each event that holds two. That
 * graph is smaller than the paper's, which is over events.
 */
#include "postgres.h"

#include "core/union_find.h"
#include "correlate/verify.h"

typedef struct Verifier
{
	Budget *budget;

	/* By value, an attribute that it is in, plus one. A stale mark is still true. */
	AttributeNumber *in_a;
	AttributeNumber *in_b;
	int marked_a;

	uint32 *forest;
	uint32 *joined; /* the values that are no longer roots, to be set back after the rule */
	Size joined_capacity;
	Size joined_count;
} Verifier;

static void
mark_values(AttributeNumber *marks, const Column *column, int attribute)
{
	for (Size s = 0; s < column->stripe_count; s++)
	{
		const uint32 *ids = stripe_ids(column->stripes[s]);
		uint32 count = column->stripes[s]->cells;

		for (uint32 i = 0; i < count; i++)
			marks[ids[i]] = (AttributeNumber) (attribute + 1);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Spreads a block's ids over its events. Returns the events whose value is in the other attribute.
 */
static inline uint64
find_shared(uint64 present, const uint32 **ids, const AttributeNumber *in_other, int other,
			uint32 by_event[BLOCK_EVENTS])
{
	const uint32 *next = *ids;
	uint64 shared = 0;

	for (; present != 0; present &= present - 1)
	{
		int event = pg_rightmost_one_pos64(present);
		uint32 id = *next++;

		by_event[event] = id;
		shared |= (uint64) (in_other[id] == other + 1) << event;
	}
	*ids = next;
	return shared;
}

/* One of the stripes may be null. */
static void
verify_stripe(Verifier *verifier, Candidate *rule, Stripe *a, Stripe *b)
{
	const uint32 *a_ids = a ? stripe_ids(a) : NULL;
	const uint32 *b_ids = b ? stripe_ids(b) : NULL;
	uint64 a_present[STRIPE_BLOCKS];
	uint64 b_present[STRIPE_BLOCKS];

	stripe_presence(a, a_present);
	stripe_presence(b, b_present);
	budget_reserve(verifier->budget, verifier->joined, verifier->joined_capacity,
				   verifier->joined_count + (Size) STRIPE_EVENTS);
	for (int block = 0; block < STRIPE_BLOCKS; block++)
	{
		uint32 a_values[BLOCK_EVENTS];
		uint32 b_values[BLOCK_EVENTS];
		uint64 a_shared =
			a ? find_shared(a_present[block], &a_ids, verifier->in_b, rule->b, a_values) : 0;
		uint64 b_shared =
			b ? find_shared(b_present[block], &b_ids, verifier->in_a, rule->a, b_values) : 0;

		rule->non_null_events += pg_popcount64(a_present[block] | b_present[block]);
		rule->correlated_events += pg_popcount64(a_shared | b_shared);
		for (uint64 both = a_shared & b_shared; both != 0; both &= both - 1)
		{
			int event = pg_rightmost_one_pos64(both);
			uint32 child = union_find_join(verifier->forest, a_values[event], b_values[event]);

			verifier->joined[verifier->joined_count] = child;
			verifier->joined_count += child != 0;
		}
	}
}

static uint32
next_number(const Column *column, Size next)
{
	return next < column->stripe_count ? column->stripes[next]->number : PG_UINT32_MAX;
}

static void
verify_reference_rule(Verifier *verifier, const GroupCells *cells, Candidate *rule)
{
	const Column *a = &cells->columns[rule->a];
	const Column *b = &cells->columns[rule->b];
	Size next_a = 0;
	Size next_b = 0;

	if (verifier->forest == NULL)
	{
		verifier->in_a = budget_array0(verifier->budget, AttributeNumber, cells->id_count);
		verifier->in_b = budget_array0(verifier->budget, AttributeNumber, cells->id_count);
		verifier->forest = budget_array0(verifier->budget, uint32, cells->id_count);
	}
	if (verifier->marked_a != rule->a)
		mark_values(verifier->in_a, a, verifier->marked_a = rule->a);
	mark_values(verifier->in_b, b, rule->b);

	while (next_a < a->stripe_count || next_b < b->stripe_count)
	{
		uint32 a_number = next_number(a, next_a);
		uint32 b_number = next_number(b, next_b);

		verify_stripe(verifier, rule, a_number <= b_number ? a->stripes[next_a++] : NULL,
					  b_number <= a_number ? b->stripes[next_b++] : NULL);
		CHECK_FOR_INTERRUPTS();
	}
	rule->instances = rule->values - (uint32) verifier->joined_count;
	while (verifier->joined_count > 0)
	{
		allow_cancel(verifier->joined_count);
		verifier->forest[verifier->joined[--verifier->joined_count]] = 0;
	}
}

void
verify_key_rule(Candidate *rule)
{
	rule->instances = rule->values;
	rule->correlated_events = rule->non_null_events = rule->out_of;
}

Size
verify_group(const GroupCells *cells, Candidate *rules, Size rule_count, int group, Budget *budget,
			 Progress *progress)
{
	Verifier verifier = {.budget = budget, .marked_a = -1};
	Size verified = 0;

	for (Size i = 0; i < rule_count; i++)
	{
		if (rules[i].group != group)
			continue;

		/* Counting in shared memory would fight other members for the cache line. */
		Candidate rule = rules[i];

		if (rule.a == rule.b)
			verify_key_rule(&rule);
		else
			verify_reference_rule(&verifier, cells, &rule);
		rules[i].instances = rule.instances;
		rules[i].correlated_events = rule.correlated_events;
		rules[i].non_null_events = rule.non_null_events;
		verified++;
		progress_advance(progress, 1);
	}
	budget_free(budget, verifier.in_a);
	budget_free(budget, verifier.in_b);
	budget_free(budget, verifier.forest);
	budget_free(budget, verifier.joined);
	return verified;
}
