#include "postgres.h"

#include "base/containers/bit_set.h"
#include "explain/findings.h"
#include "explain/strata.h"

/* Two sets are nearly the same if they share so much of their union. */
#define NEARLY 0.8

/*
 * A group adds to others if it differs by so many standard errors within their strata. Among very
 * many cases a trifle does that, so beside the findings it must also keep a share of its deviation.
 */
#define NEW_DEVIATIONS 3.5
#define NEW_SHARE 0.1

typedef struct FindingList
{
	const FeatureSet *set;
	uint32 words;
	Finding *findings;
	int count;

	/* Those last made for a single test, and for more. The next group often needs the same. */
	Strata strata[2];
} FindingList;

static bool
are_nearly_same(double a, double b, double common)
{
	return common >= NEARLY * (a + b - common);
}

/* Each finding stands for the smaller of itself and the rest, in which a difference shows most. */
static bool
repeats_a_finding(const FindingList *selection, const Subgroup *group, const uint64 *cases)
{
	Workers *workers = selection->set->workers;
	uint64 *commons = budget_array0(workers->budget, uint64, selection->count);
	double all = tally_cases(selection->set->outcomes->total);
	double size = tally_cases(group->tally);
	bool repeats = false;

	for (int i = 0; i < selection->count; i++)
		for (uint32 word = 0; word < selection->words; word++)
		{
			allow_cancel(word);
			commons[i] += pg_popcount64(cases[word] & selection->findings[i].own_cases[word]);
		}
	workers_sum(workers, commons, selection->count);
	for (int i = 0; i < selection->count; i++)
	{
		double found = selection->findings[i].cases;
		double smaller = Min(found, all - found);
		double common = smaller == found ? (double) commons[i] : size - (double) commons[i];

		repeats |= are_nearly_same(size, smaller, common) ||
				   are_nearly_same(all - size, smaller, smaller - common);
	}
	budget_free(workers->budget, commons);
	return repeats;
}

static bool
has_operands_of(const Conjunction *a, const Conjunction *b)
{
	for (int i = 0; i < b->count; i++)
	{
		bool is_there = false;

		for (int j = 0; j < a->count; j++)
			is_there |= a->tests[j]->feature->operand == b->tests[i]->feature->operand;
		if (!is_there)
			return false;
	}
	return true;
}

/* Says whether the finding is one of the tests of a conjunction, or another on the same feature. */
static bool
is_part_of(const Finding *finding, const Conjunction *tests)
{
	for (int i = 0; finding->tests.count == 1 && i < tests->count; i++)
		if (tests->tests[i]->feature == finding->tests.tests[0]->feature)
			return !has_operands_of(&finding->tests, tests);
	return false;
}

/*
 * If the north is slow, every other region is quick for that reason alone. So a single test must
 * add to the findings on its own attribute, but it is shown even if another attribute says the
 * same, since either may be the cause. A conjunction must add to all, or variations on one would
 * abound.
 */
static bool
follows_from_findings(FindingList *selection, const Subgroup *group, const uint64 *cases)
{
	bool is_single = group->tests.count == 1;
	Strata *strata = &selection->strata[is_single];
	Stratifying by = {0};
	int count = 0;

	for (int i = 0; i < selection->count && count < MOST_STRATIFYING; i++)
	{
		const Finding *finding = &selection->findings[i];

		if (is_single ? has_operands_of(&group->tests, &finding->tests)
					  : !is_part_of(finding, &group->tests))
			by.groups[count++] = finding->own_cases;
	}
	if (count == 0)
		return false;
	if (memcmp(by.groups, strata->by.groups, sizeof(by.groups)) != 0)
	{
		strata_free(selection->set, strata);
		*strata = strata_create(selection->set, &by);
	}

	const Outcomes *outcomes = selection->set->outcomes;
	double alone = sqrt(squared_deviation(tally_scores(group->tally), tally_scores(outcomes->total),
										  outcomes->score_variance));

	return strata_deviation(selection->set, strata, group, cases) <=
		   fmax(NEW_DEVIATIONS, NEW_SHARE * alone);
}

static bool
follows_from(const FeatureSet *set, const Conjunction *other, const Subgroup *group,
			 const uint64 *cases)
{
	uint64 *others = group_cases(set, other);
	Strata strata = strata_create(set, &(Stratifying){{others}});
	double deviation = strata_deviation(set, &strata, group, cases);

	strata_free(set, &strata);
	budget_free(set->workers->budget, others);
	return deviation <= NEW_DEVIATIONS;
}

/*
 * Within the strata of both its parts a conjunction cannot differ, so it must add to each by
 * itself. Otherwise a wider test and a stand-in for the finding would pass for a new cause.
 */
static bool
follows_from_a_part(const FindingList *selection, const Subgroup *group, const uint64 *cases)
{
	for (int i = 0; i < selection->count; i++)
		if (is_part_of(&selection->findings[i], &group->tests) &&
			follows_from(selection->set, &selection->findings[i].tests, group, cases))
			return true;
	return false;
}

/* A cut also leaves out the nulls. If that is all that matters, a test for null says it better. */
static bool
follows_from_nulls(const FeatureSet *set, const Subgroup *group, const uint64 *cases)
{
	for (int i = 0; i < group->tests.count; i++)
	{
		const CaseTest *test = group->tests.tests[i];
		const Feature *feature = test->feature;
		Conjunction plainer = group->tests;

		plainer.tests[i] = &(CaseTest){TEST_IS_NOT_NULL, 1, feature->bins - 1, .feature = feature};
		if (test_is_cut(test) && tally_cases(feature->tallies[0]) >= LEAST_CASES &&
			!feature->operand->is_mixed && follows_from(set, &plainer, group, cases))
			return true;
	}
	return false;
}

int
findings_choose(const GroupCandidates *candidates, Finding *findings, int most)
{
	const FeatureSet *set = candidates->set;
	FindingList selection = {set, bit_set_words(set->outcomes->count), .findings = findings};

	for (Size i = 0; i < candidates->count && selection.count < most; i++)
	{
		const Subgroup *group = &candidates->groups[i];
		uint64 *cases = group_cases(set, &group->tests);

		progress_advance(set->workers->progress, set->workers->own == LEADER);
		if (repeats_a_finding(&selection, group, cases) ||
			follows_from_findings(&selection, group, cases) ||
			follows_from_a_part(&selection, group, cases) ||
			(group->rival.count > 0 && follows_from(set, &group->rival, group, cases)) ||
			follows_from_nulls(set, group, cases) ||
			!group_needs_every_test(set, group, candidates->max_conditions))
		{
			budget_free(set->workers->budget, cases);
			continue;
		}

		double chance =
			log_chance(&set->outcomes->score_counts, tally_scores(group->tally), -INFINITY);

		findings[selection.count++] = (Finding){
			.tests = group->tests,
			.cases = tally_cases(group->tally),
			.value = outcomes_mean(set->workers, set->outcomes, cases),
			.p_value = exp(chance + group_cost(&group->tests, candidates->max_conditions)),
			.own_cases = cases};
	}
	return selection.count;
}
