/*
 * All the events that hold one shared value are in one instance, so the instances of a = b are the
 * components of a graph over the shared values, with an edge for each event that holds two. That
 * graph is smaller than the paper's, which is over events.
 */
#include "postgres.h"

#include "base/containers/bit_set.h"
#include "base/containers/union_find.h"
#include "correlate/rfgrap/value_batches.h"
#include "correlate/rfgrap/verify.h"

#define NO_ATTRIBUTE (-1)

/*
 * An array is cleared whole if one place in so many was written, and otherwise place by place. So
 * clearing costs no more than the rule did, however many rules there are.
 */
#define DENSE_ENOUGH 16

/* So few values are mostly all in an attribute's first stripes, and the rest need not be read. */
#define FEW_VALUES STRIPE_EVENTS

/* One attribute of the rule, read a stripe at a time. */
typedef struct Side
{
	int attribute;
	Stripe *stripe; /* NULL after the last */
	Size next;      /* in the column, or in the reader's block */
	TapeReader reader;
	uint64 *values; /* a bit for each that the attribute holds */
	uint64 cells;
} Side;

struct Verifier
{
	const GroupCells *cells;
	Budget *budget;
	Side a;
	Side b;
	uint32 *forest; /* NULL until an event holds two shared values */
	uint32 *joined; /* the first values that stopped being roots, and a place to spare */
	uint32 most_joined;
	uint32 joins;
};

static void
next_stripe(const GroupCells *cells, Side *side)
{
	CHECK_FOR_INTERRUPTS();
	if (cells->tapes)
	{
		const RowBlock *block = &side->reader.block;

		side->stripe = NULL;
		if (side->next == block->bytes)
		{
			side->next = 0;
			if (!tape_reader_next(&side->reader))
				return;
		}
		side->stripe = (Stripe *) (block->data + side->next);
		side->next += stripe_size(side->stripe);
		return;
	}

	const Column *column = &cells->columns[side->attribute];

	side->stripe = side->next < column->stripe_count ? column->stripes[side->next++] : NULL;
}

static void
first_stripe(const GroupCells *cells, Side *side)
{
	if (cells->tapes)
		tape_reader_begin(&side->reader, cells->tapes, side->attribute);
	side->next = 0;
	next_stripe(cells, side);
}

/* On tapes, each process has numbered its own stripes. */
static inline uint64
place_of(const Side *side)
{
	return side->stripe ? (uint64) side->reader.writer << 32 | side->stripe->number : PG_UINT64_MAX;
}

static void
unmark_values(const GroupCells *cells, Side *side)
{
	uint32 words = bit_set_words(cells->id_count);

	if (side->cells >= words / DENSE_ENOUGH)
	{
		memset(side->values, 0, words * sizeof(uint64));
		return;
	}
	for (first_stripe(cells, side); side->stripe; next_stripe(cells, side))
		for (uint32 cell = 0; cell < side->stripe->cells; cell++)
			bit_set_remove(side->values, stripe_ids(side->stripe)[cell]);
}

/*
 * Neighbouring cells mostly set bits of one word, so each store would wait for the last. It
 * therefore goes through the four quarters of the stripe side by side.
 */
static void
mark_stripe(uint64 *values, Stripe *stripe)
{
	const uint32 *ids = stripe_ids(stripe);
	uint32 count = stripe->cells;
	uint32 quarter = count / 4;

	for (uint32 cell = 0; cell < quarter; cell++)
	{
		bit_set_add(values, ids[cell]);
		bit_set_add(values, ids[cell + quarter]);
		bit_set_add(values, ids[cell + 2 * quarter]);
		bit_set_add(values, ids[cell + 3 * quarter]);
	}
	for (uint32 cell = 4 * quarter; cell < count; cell++)
		bit_set_add(values, ids[cell]);
}

/* Returns how many values it is the first to mark. */
static uint32
mark_few_values(uint64 *values, Stripe *stripe)
{
	const uint32 *ids = stripe_ids(stripe);
	uint32 marked = 0;

	for (uint32 cell = 0; cell < stripe->cells; cell++)
		if (unlikely(!bit_set_has(values, ids[cell])))
		{
			bit_set_add(values, ids[cell]);
			marked++;
		}
	return marked;
}

static void
mark_values(const Verifier *verifier, Side *side, int attribute, uint32 distinct)
{
	const GroupCells *cells = verifier->cells;
	uint32 marked = 0;

	if (side->attribute == attribute)
		return;
	if (side->attribute != NO_ATTRIBUTE)
		unmark_values(cells, side);
	else
		side->values = budget_array0(verifier->budget, uint64, bit_set_words(cells->id_count));
	side->attribute = attribute;
	side->cells = 0;
	for (first_stripe(cells, side); side->stripe; next_stripe(cells, side))
	{
		side->cells += side->stripe->cells;
		if (distinct == 0 || distinct > FEW_VALUES)
			mark_stripe(side->values, side->stripe);
		else if (marked < distinct)
			marked += mark_few_values(side->values, side->stripe);
	}
	if (cells->tapes)
		bit_set_remove(side->values, UNSHARED);
}

/* Spreads a block's ids over its events. Returns the events whose value the other side has. */
static inline uint64
find_shared(uint64 present, const uint32 **ids, const uint64 *other, uint32 by_event[BLOCK_EVENTS])
{
	const uint32 *next = *ids;
	uint64 shared = 0;

	/* With no nulls, each cell's event is known, which takes half the instructions. */
	if (present == PG_UINT64_MAX)
	{
#pragma GCC unroll 8
		for (int event = BLOCK_EVENTS - 1; event >= 0; event--)
			shared = shared * 2 + bit_set_has(other, next[event]);
		memcpy(by_event, next, BLOCK_EVENTS * sizeof(uint32));
		*ids += BLOCK_EVENTS;
		return shared;
	}
	for (; present != 0; present &= present - 1)
	{
		int event = pg_rightmost_one_pos64(present);
		uint32 id = *next++;

		by_event[event] = id;
		shared |= (uint64) bit_set_has(other, id) << event;
	}
	*ids = next;
	return shared;
}

static inline void
join_values(Verifier *verifier, uint64 events, const uint32 *a_values, const uint32 *b_values)
{
	if (unlikely(verifier->forest == NULL))
	{
		verifier->forest = budget_array0(verifier->budget, uint32, verifier->cells->id_count);
		verifier->joined = budget_array(verifier->budget, uint32, verifier->most_joined + 1);
	}

	uint32 most_joined = verifier->most_joined;
	uint32 joins = verifier->joins;

	for (; events != 0; events &= events - 1)
	{
		int event = pg_rightmost_one_pos64(events);
		uint32 child = union_find_join(verifier->forest, a_values[event], b_values[event]);

		verifier->joined[Min(joins, most_joined)] = child;
		joins += child != 0;
	}
	verifier->joins = joins;
}

static void
undo_joins(Verifier *verifier)
{
	if (verifier->joins > verifier->most_joined)
		memset(verifier->forest, 0, verifier->cells->id_count * sizeof(uint32));
	else
		for (uint32 join = 0; join < verifier->joins; join++)
		{
			allow_cancel(join);
			verifier->forest[verifier->joined[join]] = 0;
		}
	verifier->joins = 0;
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
	for (int block = 0; block < STRIPE_BLOCKS; block++)
	{
		uint32 a_values[BLOCK_EVENTS];
		uint32 b_values[BLOCK_EVENTS];
		uint64 a_shared =
			a ? find_shared(a_present[block], &a_ids, verifier->b.values, a_values) : 0;
		uint64 b_shared =
			b ? find_shared(b_present[block], &b_ids, verifier->a.values, b_values) : 0;

		rule->non_null_events += pg_popcount64(a_present[block] | b_present[block]);
		rule->correlated_events += pg_popcount64(a_shared | b_shared);
		if (a_shared & b_shared)
			join_values(verifier, a_shared & b_shared, a_values, b_values);
	}
}

void
verifier_count(Verifier *verifier, Candidate *rule)
{
	const GroupCells *cells = verifier->cells;
	Side *a = &verifier->a;
	Side *b = &verifier->b;

	Assert(rule->a != rule->b);
	undo_joins(verifier);
	mark_values(verifier, a, rule->a, rule->distinct[0]);
	mark_values(verifier, b, rule->b, rule->distinct[1]);
	first_stripe(cells, a);
	first_stripe(cells, b);
	while (a->stripe || b->stripe)
	{
		bool takes_a = place_of(a) <= place_of(b);
		bool takes_b = place_of(b) <= place_of(a);

		verify_stripe(verifier, rule, takes_a ? a->stripe : NULL, takes_b ? b->stripe : NULL);
		if (takes_a)
			next_stripe(cells, a);
		if (takes_b)
			next_stripe(cells, b);
	}
	rule->instances = rule->values - verifier->joins;
}

uint32
verifier_root(Verifier *verifier, uint32 id)
{
	return verifier->forest ? union_find_root(verifier->forest, id) : id;
}

void
verifier_list_ids(Verifier *verifier, int attribute, uint32 *ids)
{
	const GroupCells *cells = verifier->cells;
	Side side = {.attribute = attribute};

	for (first_stripe(cells, &side); side.stripe; next_stripe(cells, &side))
	{
		memcpy(ids, stripe_ids(side.stripe), side.stripe->cells * sizeof(uint32));
		ids += side.stripe->cells;
	}
	row_block_free(&side.reader.block, verifier->budget);
}

Verifier *
verifier_create(const GroupCells *cells, Budget *budget)
{
	Verifier *verifier = budget_alloc(budget, sizeof(Verifier));

	*verifier = (Verifier){.cells = cells,
						   .budget = budget,
						   .a.attribute = NO_ATTRIBUTE,
						   .b.attribute = NO_ATTRIBUTE,
						   .most_joined = cells->id_count / DENSE_ENOUGH};
	return verifier;
}

void
verifier_free(Verifier *verifier)
{
	Budget *budget = verifier->budget;

	row_block_free(&verifier->a.reader.block, budget);
	row_block_free(&verifier->b.reader.block, budget);
	budget_free(budget, verifier->a.values);
	budget_free(budget, verifier->b.values);
	budget_free(budget, verifier->forest);
	budget_free(budget, verifier->joined);
	budget_free(budget, verifier);
}

/* Each side has a block, and one more is kept for each file that is read. */
Size
verify_memory(uint32 id_count, int processes)
{
	return (Size) id_count * 9 / 2 + (2 + processes) * (TAPE_SET_BLOCK_BYTES + MAX_STRIPE_BYTES);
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
	Verifier *verifier = verifier_create(cells, budget);
	Size verified = 0;

	for (Size i = 0; i < rule_count; i++)
	{
		if (rules[i].group != group)
			continue;

		/* Counting in shared memory would fight other processes for the cache line. */
		Candidate rule = rules[i];

		if (rule.a == rule.b)
			verify_key_rule(&rule);
		else
			verifier_count(verifier, &rule);
		rules[i].instances = rule.instances;
		rules[i].correlated_events = rule.correlated_events;
		rules[i].non_null_events = rule.non_null_events;
		verified++;
		progress_advance(progress, 1);
	}
	verifier_free(verifier);
	return verified;
}
