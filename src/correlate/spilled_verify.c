#include "postgres.h"

#include "core/union_find.h"
#include "correlate/spilled_verify.h"
#include "correlate/value_parts.h"
#include "correlate/verify.h"

#define NO_STRIPE PG_UINT32_MAX

/* One attribute of the rule. */
typedef struct Side
{
	int attribute; /* whose values are marked, or -1 */
	TempFile *file;
	Stripe *stripe;
	uint64 *values; /* a bit for each */
} Side;

typedef struct Verifier
{
	Budget *budget;
	Size value_count;
	Side sides[2];
	uint32 *forest; /* NULL until an event holds two shared values */
	uint32 joins;
} Verifier;

void
stripe_write(TempFile *file, const Stripe *stripe)
{
	Size bytes = stripe_size(stripe);

	temp_file_write(file, &bytes, sizeof(bytes));
	temp_file_write(file, stripe, bytes);
}

void
stripe_read(TempFile *file, Stripe *stripe)
{
	Size bytes;

	temp_file_read(file, &bytes, sizeof(bytes));
	if (bytes > MAX_STRIPE_BYTES)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a temporary file is damaged"));
	temp_file_read(file, stripe, bytes);
}

static bool
next_stripe(const Side *side)
{
	if (temp_file_has_more(side->file))
		stripe_read(side->file, side->stripe);
	else
		side->stripe->number = NO_STRIPE;
	return side->stripe->number != NO_STRIPE;
}

static Size
mark_bytes(const Verifier *verifier)
{
	return (verifier->value_count / 64 + 1) * sizeof(uint64);
}

static void
begin_side(const Verifier *verifier, Side *side, int attribute, TempFile *file)
{
	side->file = file;
	if (side->attribute != attribute)
	{
		side->attribute = attribute;
		memset(side->values, 0, mark_bytes(verifier));
		for (temp_file_rewind(file); next_stripe(side);)
		{
			const uint32 *ids = stripe_ids(side->stripe);
			uint64 *values = side->values;

			for (uint32 cell = 0, count = side->stripe->cells; cell < count; cell++)
				values[ids[cell] / 64] |= UINT64CONST(1) << ids[cell] % 64;
		}
		side->values[0] &= ~(UINT64CONST(1) << UNSHARED);
	}
	temp_file_rewind(file);
	(void) next_stripe(side);
}

/* Spreads a block's ids over its events. Returns the events whose value the other side has. */
static inline uint64
find_shared(uint64 present, const uint32 **ids, const Side *other, uint32 by_event[BLOCK_EVENTS])
{
	const uint64 *values = other->values;
	const uint32 *next = *ids;
	uint64 shared = 0;

	for (; present != 0; present &= present - 1)
	{
		int event = pg_rightmost_one_pos64(present);
		uint32 id = *next++;

		by_event[event] = id;
		shared |= (values[id / 64] >> id % 64 & 1) << event;
	}
	*ids = next;
	return shared;
}

static void
verify_stripe(Verifier *verifier, Candidate *rule, uint32 number)
{
	uint64 present[2][STRIPE_BLOCKS];
	const uint32 *ids[2];

	for (int i = 0; i < 2; i++)
	{
		Stripe *stripe = verifier->sides[i].stripe;

		stripe_presence(stripe->number == number ? stripe : NULL, present[i]);
		ids[i] = stripe->number == number ? stripe_ids(stripe) : NULL;
	}
	for (int block = 0; block < STRIPE_BLOCKS; block++)
	{
		uint32 values[2][BLOCK_EVENTS];
		uint64 a =
			ids[0] ? find_shared(present[0][block], &ids[0], &verifier->sides[1], values[0]) : 0;
		uint64 b =
			ids[1] ? find_shared(present[1][block], &ids[1], &verifier->sides[0], values[1]) : 0;

		rule->non_null_events += pg_popcount64(present[0][block] | present[1][block]);
		rule->correlated_events += pg_popcount64(a | b);
		if ((a & b) != 0 && verifier->forest == NULL)
			verifier->forest = budget_array0(verifier->budget, uint32, verifier->value_count);
		for (uint64 both = a & b; both != 0; both &= both - 1)
		{
			int event = pg_rightmost_one_pos64(both);

			verifier->joins +=
				union_find_join(verifier->forest, values[0][event], values[1][event]) != 0;
		}
	}
}

static void
verify_reference_rule(Verifier *verifier, Candidate *rule, TempFile **files)
{
	Side *sides = verifier->sides;

	begin_side(verifier, &sides[0], rule->a, files[rule->a]);
	begin_side(verifier, &sides[1], rule->b, files[rule->b]);
	for (uint32 number;
		 (number = Min(sides[0].stripe->number, sides[1].stripe->number)) != NO_STRIPE;)
	{
		verify_stripe(verifier, rule, number);
		for (int i = 0; i < 2; i++)
			if (sides[i].stripe->number == number)
				(void) next_stripe(&sides[i]);
	}
	rule->instances = rule->values - verifier->joins;
	if (verifier->joins > 0)
		memset(verifier->forest, 0, verifier->value_count * sizeof(uint32));
	verifier->joins = 0;
}

void
spilled_verify(TempFile **files, uint32 shared_count, Candidates *candidates, Budget *budget,
			   Progress *progress)
{
	Verifier verifier = {.budget = budget, .value_count = (Size) shared_count + 1};

	budget->hint = "Even with temporary files, each value that attributes share takes four bytes. "
				   "Raise eventmine.max_memory, or read fewer attributes.";
	for (int i = 0; i < 2; i++)
		verifier.sides[i] = (Side){.attribute = -1,
								   .stripe = budget_alloc(budget, MAX_STRIPE_BYTES),
								   .values = budget_alloc(budget, mark_bytes(&verifier))};
	for (Candidate *rule = candidates->rules; rule < candidates->rules + candidates->count; rule++)
	{
		if (rule->a == rule->b)
			verify_key_rule(rule);
		else
			verify_reference_rule(&verifier, rule, files);
		progress_advance(progress, 1);
	}
}
