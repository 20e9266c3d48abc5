#include "postgres.h"

#include "base/containers/bit_set.h"
#include "base/containers/number_order.h"
#include "explain/cross_tables.h"
#include "explain/search.h"

/*
 * All pairs are tried if that takes at most this many steps, each of which tallies a case or
 * screens a pair. Otherwise one test of a pair is from a lead: one of the features that say most
 * alone.
 */
#define PAIR_WORK 2e9
#define LEAST_LEADS 48

/* Even an empty table takes as long as so many steps, mostly to fetch its feature from memory. */
#define TABLE_WORK 500.0

/* So many groups of each size are given another test, of at most so many that are looked at. */
#define BEAM_WIDTH 24
#define BEAM_LOOKS 240

typedef struct SearchStep
{
	GroupCandidates *candidates;
	const Feature *lead;  /* for pairs */
	const Parent *parent; /* for more */
} SearchStep;

static void
try_single_tests(GroupCandidates *candidates)
{
	const FeatureSet *set = candidates->set;
	Parent everyone = {.tally = set->outcomes->total,
					   .score_variance = set->outcomes->score_variance};
	Tally before[MOST_BINS + 1] = {{0}};

	for (int i = 0; i < set->count; i++)
	{
		const Feature *feature = set->features[i];

		CHECK_FOR_INTERRUPTS();
		for (int bin = 0; bin < feature->bins; bin++)
			before[bin + 1] = before[bin] + feature->tallies[bin];
		candidates_try(candidates, &everyone, feature, before);
		candidates_keep(candidates, feature);
	}
}

static void
try_pairs_of(const Feature *other, const Tally *table, void *state)
{
	const SearchStep *step = state;
	const CaseTest *end = step->lead->tests + step->lead->test_count;
	int width = other->bins + 1;
	Tally before[MOST_BINS + 1];

	for (const CaseTest *test = step->lead->tests; test < end; test++)
	{
		Parent parent = {{1, {test}}, test->tally, test->score_variance, NULL};

		CHECK_FOR_INTERRUPTS();
		for (int bin = 0; bin < width; bin++)
			before[bin] =
				table[(test->last_bin + 1) * width + bin] - table[test->first_bin * width + bin];
		candidates_try(step->candidates, &parent, other, before);
		if (test + 1 == end || !tests_are_rivals(test, test + 1))
			candidates_keep(step->candidates, other);
	}
}

/* Returns the features, those that say most alone first, and how many of them lead. */
static Feature **
choose_leads(const FeatureSet *set, int *leads)
{
	Budget *budget = set->workers->budget;
	const Outcomes *outcomes = set->outcomes;
	double *strengths = budget_array0(budget, double, set->count);
	Feature **sorted = budget_array(budget, Feature *, set->count);
	double cells = 0;
	double tests = 0;

	for (int i = 0; i < set->count; i++)
	{
		const Feature *feature = set->features[i];

		CHECK_FOR_INTERRUPTS();
		strengths[i] = -INFINITY;
		for (const CaseTest *test = feature->tests; test < feature->tests + feature->test_count;
			 test++)
			strengths[i] = fmax(strengths[i], squared_deviation(tally_scores(test->tally),
																tally_scores(outcomes->total),
																outcomes->score_variance) /
													  2 -
												  test->cost);
		cells += tally_cases(outcomes->total - feature->tallies[0]);
		tests += feature->test_count;
	}

	uint32 *order = numbers_by_weight(set->count, strengths, budget);
	double work = 0;

	*leads = 0;
	for (int i = 0; i < set->count; i++)
	{
		sorted[i] = set->features[order[i]];
		work += tally_cases(outcomes->total) + cells + sorted[i]->test_count * tests +
				TABLE_WORK * (set->count - i);
		*leads += i < LEAST_LEADS || work <= PAIR_WORK;
		cells -= tally_cases(outcomes->total - sorted[i]->tallies[0]);
		tests -= sorted[i]->test_count;
	}
	budget_free(budget, order);
	budget_free(budget, strengths);
	return sorted;
}

/* A feature is crossed with itself too, which gives the ranges between two cut points. */
static void
try_pairs(GroupCandidates *candidates)
{
	const FeatureSet *set = candidates->set;
	uint8 *spread = budget_array(set->workers->budget, uint8, set->outcomes->count);
	int leads;
	Feature **features = choose_leads(set, &leads);

	for (int i = 0; i < leads; i++)
	{
		const Feature *feature = features[i];
		Lead lead = {feature->bins, feature->cases ? spread : feature->codes, feature->tallies,
					 feature->cases, feature->count};

		if (feature->cases)
		{
			memset(spread, 0, set->outcomes->count);
			for (uint32 cell = 0; cell < feature->count; cell++)
				spread[feature->cases[cell]] = feature->codes[cell];
		}
		cross_tables(set, &lead, features + i, set->count - i, try_pairs_of,
					 &(SearchStep){.candidates = candidates, .lead = feature});
	}
	budget_free(set->workers->budget, features);
	budget_free(set->workers->budget, spread);
}

static void
try_extensions_by(const Feature *other, const Tally *table, void *state)
{
	const SearchStep *step = state;

	/* The parent's cases are the lead's bin 0, so they are the table's second row. */
	candidates_try(step->candidates, step->parent, other, table + other->bins + 1);
	candidates_keep(step->candidates, other);
}

static void
extend(GroupCandidates *candidates, const Subgroup *group)
{
	const FeatureSet *set = candidates->set;
	uint64 *cases = group_cases(set, &group->tests);
	uint8 *codes = budget_array(set->workers->budget, uint8, set->outcomes->count);
	ScoreCounts counts = group_score_counts(set, cases);
	Parent parent = {group->tests, group->tally, score_counts_variance(&counts), &counts};
	Tally tallies[] = {group->tally, set->outcomes->total - group->tally};

	for (uint32 i = 0; i < set->outcomes->count; i++)
	{
		allow_cancel(i);
		codes[i] = !bit_set_has(cases, i);
	}
	cross_tables(set, &(Lead){lengthof(tallies), codes, .tallies = tallies}, set->features,
				 set->count, try_extensions_by,
				 &(SearchStep){.candidates = candidates, .parent = &parent});
	budget_free(set->workers->budget, codes);
	budget_free(set->workers->budget, cases);
}

static bool
has_same_tally(const Subgroup *groups, int count, const Subgroup *group)
{
	for (int i = 0; i < count; i++)
		if (groups[i].tally[0] == group->tally[0] && groups[i].tally[1] == group->tally[1])
			return true;
	return false;
}

/* One set of cases has many names, which are told apart from other sets by their tallies. */
static void
extend_best_groups(GroupCandidates *candidates, int size)
{
	Budget *budget = candidates->set->workers->budget;
	double *evidence = budget_array(budget, double, candidates->count);
	Subgroup beam[BEAM_WIDTH];
	int width = 0;

	for (Size i = 0; i < candidates->count; i++)
	{
		const Subgroup *group = &candidates->groups[i];

		evidence[i] = group->tests.count == size ? group->evidence : -INFINITY;
	}

	uint32 *order = numbers_by_weight(candidates->count, evidence, budget);

	for (Size i = 0; i < Min(candidates->count, BEAM_LOOKS) && width < BEAM_WIDTH; i++)
	{
		const Subgroup *group = &candidates->groups[order[i]];

		if (group->tests.count == size && !has_same_tally(beam, width, group) &&
			group_needs_every_test(candidates->set, group, candidates->max_conditions))
			beam[width++] = *group;
	}
	for (int i = 0; i < width; i++)
		extend(candidates, &beam[i]);
	budget_free(budget, order);
	budget_free(budget, evidence);
}

GroupCandidates
search_groups(const FeatureSet *set, int max_conditions)
{
	GroupCandidates candidates = candidates_create(set, max_conditions);

	try_single_tests(&candidates);
	if (max_conditions > 1)
		try_pairs(&candidates);
	for (int size = 2; size < max_conditions; size++)
		extend_best_groups(&candidates, size);
	candidates_sort(&candidates);
	return candidates;
}
