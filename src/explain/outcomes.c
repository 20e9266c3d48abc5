#include "postgres.h"

#include <float.h>

#include "base/containers/bit_set.h"
#include "explain/outcomes.h"
#include "explain/scale.h"
#include "explain/sorted_keys.h"

#define LEVELS_PER_DEVIATION 8

#define LIMB_BITS 32
#define LIMB_MASK ((INT64CONST(1) << LIMB_BITS) - 1)
#define FRACTION_BITS (DBL_MANT_DIG - 1)
#define LEAST_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG)
#define LIMBS ((DBL_MAX_EXP - LEAST_EXPONENT) / LIMB_BITS + 3)

StaticAssertDecl(SCORE_LEVELS == MOST_BOUNDS + 1, "keys_number() gives the scores");

/* A sum of doubles, in fixed point over their whole range. Carries wait in the limbs' high bits. */
typedef struct ExactSum
{
	int64 limbs[LIMBS];
	int64 count;
} ExactSum;

/* What the leader learns from the sorted outcomes. */
typedef struct OutcomeRanks
{
	int64 bounds[SCORE_LEVELS - 1]; /* the greatest key of each level but the last */
	double least;
	double greatest;
} OutcomeRanks;

static inline void
exact_sum_add(ExactSum *sum, double number)
{
	int64 bits = key_of_double(fabs(number));
	int exponent = (int) (bits >> FRACTION_BITS);
	uint64 digits = bits - ((int64) Max(exponent - 1, 0) << FRACTION_BITS);
	int place = Max(exponent - 1, 0);
	int64 *limbs = sum->limbs + place / LIMB_BITS;
	uint64 higher = digits >> (LIMB_BITS - place % LIMB_BITS);
	int64 sign = number < 0 ? -1 : 1;

	limbs[0] += sign * (int64) (digits << place % LIMB_BITS & LIMB_MASK);
	limbs[1] += sign * (int64) (higher & LIMB_MASK);
	limbs[2] += sign * (int64) (higher >> LIMB_BITS);
	sum->count++;
}

/* Collective. */
static double
exact_sum_mean(Workers *workers, ExactSum *sum)
{
	int top = LIMBS - 1;
	long double leading = 0;

	workers_sum(workers, (uint64 *) sum, sizeof(ExactSum) / sizeof(uint64));

	/* A limb is left with either sign, so that a small negative sum has no high limbs. */
	for (int limb = 0; limb < LIMBS - 1; limb++)
	{
		int64 kept = (int32) (sum->limbs[limb] & LIMB_MASK);

		sum->limbs[limb + 1] += (sum->limbs[limb] - kept) / (LIMB_MASK + 1);
		sum->limbs[limb] = kept;
	}
	while (top > 2 && sum->limbs[top] == 0)
		top--;
	for (int limb = top; limb >= top - 2; limb--)
		leading = ldexpl(leading, LIMB_BITS) + sum->limbs[limb];
	return (double) ldexpl(leading / Max(sum->count, 1), (top - 2) * LIMB_BITS + LEAST_EXPONENT);
}

double
outcomes_mean(Workers *workers, const Outcomes *outcomes, const uint64 *cases)
{
	ExactSum sum = {0};

	for (uint32 word = 0; word < bit_set_words(outcomes->count); word++)
	{
		uint64 all = word < outcomes->count / 64 ? PG_UINT64_MAX
												 : (UINT64CONST(1) << outcomes->count % 64) - 1;

		allow_cancel(word);
		for (uint64 bits = cases ? cases[word] : all; bits != 0; bits &= bits - 1)
			exact_sum_add(&sum, outcomes->values[word * 64 + pg_rightmost_one_pos64(bits)]);
	}
	return exact_sum_mean(workers, &sum);
}

/* Equal outcomes share the level of their middle rank. */
static OutcomeRanks
rank_outcomes(KeyList sorted)
{
	OutcomeRanks ranking = {.least = key_as_double(sorted.keys[0]),
							.greatest = key_as_double(sorted.keys[sorted.count - 1])};

	for (int level = 1; level < SCORE_LEVELS; level++)
	{
		double deviations = (level - SCORE_LEVELS / 2.0) / LEVELS_PER_DEVIATION;
		double rank = sorted.count * erfc(-deviations / sqrt(2)) / 2;
		int64 key = sorted.keys[(uint32) rank];
		double middle = (keys_below(sorted, key) + keys_run_end(sorted, (uint32) rank)) / 2.0;

		ranking.bounds[level - 1] = middle < rank ? key : key - 1;
	}
	return ranking;
}

static OutcomeRanks
set_scores(Workers *workers, Outcomes *outcomes)
{
	int64 *keys = budget_array(workers->budget, int64, outcomes->count);

	for (uint32 i = 0; i < outcomes->count; i++)
	{
		allow_cancel(i);
		keys[i] = key_of_double(outcomes->values[i]);
	}

	KeyList sorted = sorted_keys(workers, keys, outcomes->count);
	OutcomeRanks ranking = sorted.count > 0 ? rank_outcomes(sorted) : (OutcomeRanks){0};

	budget_free(workers->budget, sorted.keys);
	workers_broadcast(workers, &ranking, sizeof(ranking));
	outcomes->scores = budget_array(workers->budget, uint8, outcomes->count);
	keys_number(keys, outcomes->count, (KeyList){ranking.bounds, lengthof(ranking.bounds)}, 0,
				outcomes->scores);
	budget_free(workers->budget, keys);
	return ranking;
}

Outcomes
outcomes_create(Workers *workers, const double *values, uint32 count)
{
	Outcomes outcomes = {.count = count, .values = values};
	uint64 cases = count;
	ExactSum squares = {0};

	workers_sum(workers, &cases, 1);
	if (cases > MAX_EXPLAINED_CASES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("source has more than %d cases with an outcome", MAX_EXPLAINED_CASES),
				errhint("Read a part of it, with a query as the source."));

	/* The range is halved so that it cannot overflow, and scaled to what a sum can hold. */
	OutcomeRanks ranking = set_scores(workers, &outcomes);
	double half_range = Max(ranking.greatest / 2 - ranking.least / 2, DBL_MIN);
	double fixed_range = ldexp(1, 61 - pg_leftmost_one_pos64(cases | 1));

	outcomes.tallies = budget_array(workers->budget, Tally, count);
	for (uint32 i = 0; i < count; i++)
	{
		int64 fixed = (int64) ((values[i] / 2 - ranking.least / 2) / half_range * fixed_range);

		allow_cancel(i);
		outcomes.tallies[i] = (Tally){(uint64) outcomes.scores[i] << TALLY_CASE_BITS | 1, fixed};
		outcomes.total += outcomes.tallies[i];
		outcomes.score_counts.at[outcomes.scores[i]]++;
		exact_sum_add(&squares, (double) fixed * (double) fixed);
	}
	workers_sum(workers, (uint64 *) &outcomes.total, sizeof(Tally) / sizeof(uint64));
	workers_sum(workers, outcomes.score_counts.at, SCORE_LEVELS);
	outcomes.score_variance = score_counts_variance(&outcomes.score_counts);
	if (cases > 0)
		outcomes.variance = exact_sum_mean(workers, &squares) - pow(tally_mean(outcomes.total), 2);
	return outcomes;
}
