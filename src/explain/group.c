#include "postgres.h"

#include "port/pg_bswap.h"

#include "base/containers/bit_set.h"
#include "explain/group.h"

#define EVERY_BYTE UINT64CONST(0x0101010101010101)

/* Each size gets half of what the smaller have left, and the greatest gets it all. */
double
group_size_cost(int tests, int max_conditions)
{
	double cost = log(2) * (1 + Min(tests, max_conditions - 1));

	/* The same tests can be taken in any order. */
	for (int i = 2; i <= tests; i++)
		cost -= log(i);
	return cost;
}

double
group_cost(const Conjunction *tests, int max_conditions)
{
	double cost = group_size_cost(tests->count, max_conditions);

	for (int i = 0; i < tests->count; i++)
		cost += tests->tests[i]->cost;
	return cost;
}

int
group_compare(const void *x, const void *y, void *unused)
{
	const Subgroup *a = x;
	const Subgroup *b = y;

	if (a->quality != b->quality)
		return a->quality > b->quality ? -1 : 1;
	if (a->tests.count != b->tests.count)
		return a->tests.count - b->tests.count;
	if (tally_cases(a->tally) != tally_cases(b->tally))
		return tally_cases(a->tally) < tally_cases(b->tally) ? -1 : 1;
	if (a->is_high != b->is_high)
		return a->is_high ? -1 : 1;
	for (int i = 0; i < a->tests.count; i++)
		if (a->tests.tests[i] != b->tests.tests[i])
			return a->tests.tests[i]->number < b->tests.tests[i]->number ? -1 : 1;
	return 0;
}

/* Sets a bit for each of 64 cases that passes. Bins are under 128, so no sum leaves its byte. */
static inline uint64
select_bins(const uint8 *codes, const CaseTest *test)
{
	uint64 selected = 0;

	for (int i = 0; i < 64; i += sizeof(uint64))
	{
		uint64 bins = load_word(codes + i);

#ifdef WORDS_BIGENDIAN
		bins = pg_bswap64(bins);
#endif

		uint64 from_first = bins + (128 - test->first_bin) * EVERY_BYTE;
		uint64 past_last = bins + (127 - test->last_bin) * EVERY_BYTE;
		uint64 marks = (from_first & ~past_last) >> 7 & EVERY_BYTE;

		selected |= (marks * UINT64CONST(0x0102040810204080) >> 56) << i;
	}
	return selected;
}

static void
select_cases(const CaseTest *test, uint64 *cases, uint32 words)
{
	const Feature *feature = test->feature;
	bool has_unlisted = test->first_bin == 0;

	if (feature->cases == NULL)
	{
		for (uint32 word = 0; word < words; word++)
		{
			allow_cancel(word);
			cases[word] = select_bins(feature->codes + (Size) word * 64, test);
		}
		return;
	}
	memset(cases, has_unlisted ? 0xFF : 0, words * sizeof(uint64));
	for (uint32 i = 0; i < feature->count; i++)
	{
		bool passes = feature->codes[i] >= test->first_bin && feature->codes[i] <= test->last_bin;

		allow_cancel(i);
		cases[feature->cases[i] / 64] ^= (uint64) (passes != has_unlisted)
										 << feature->cases[i] % 64;
	}
}

uint64 *
group_cases(const FeatureSet *set, const Conjunction *tests)
{
	uint32 words = bit_set_words(set->outcomes->count);
	uint64 *cases = budget_array(set->workers->budget, uint64, words);
	uint64 *more = budget_array(set->workers->budget, uint64, words);

	select_cases(tests->tests[0], cases, words);
	for (int i = 1; i < tests->count; i++)
	{
		select_cases(tests->tests[i], more, words);
		for (uint32 word = 0; word < words; word++)
			cases[word] &= more[word];
	}
	cases[words - 1] &= (UINT64CONST(1) << set->outcomes->count % 64) - 1;
	budget_free(set->workers->budget, more);
	return cases;
}

ScoreCounts
group_score_counts(const FeatureSet *set, const uint64 *cases)
{
	ScoreCounts counts = {0};

	for (uint32 word = 0; word < bit_set_words(set->outcomes->count); word++)
	{
		allow_cancel(word);
		for (uint64 bits = cases[word]; bits != 0; bits &= bits - 1)
			counts.at[set->outcomes->scores[word * 64 + pg_rightmost_one_pos64(bits)]]++;
	}
	workers_sum(set->workers, counts.at, SCORE_LEVELS);
	return counts;
}

bool
group_stands_out(const ScoreCounts *around, ScoreSum group, bool is_high, double cost)
{
	ScoreSum all = score_counts_sum(around);
	double bar = log(SIGNIFICANCE) - cost;

	return (group.scores * all.cases > all.scores * group.cases) == is_high &&
		   log_chance(around, group, bar) < bar;
}

bool
group_needs_every_test(const FeatureSet *set, const Subgroup *group, int max_conditions)
{
	double cost = group_cost(&group->tests, max_conditions);

	/* The search has seen to the last test, and to both of two. */
	for (int i = 0; group->tests.count > 2 && i < group->tests.count - 1; i++)
	{
		Conjunction others = group->tests;

		others.tests[i] = others.tests[--others.count];

		uint64 *cases = group_cases(set, &others);
		ScoreCounts around = group_score_counts(set, cases);

		budget_free(set->workers->budget, cases);
		if (!group_stands_out(&around, tally_scores(group->tally), group->is_high, cost))
			return false;
	}
	return true;
}
