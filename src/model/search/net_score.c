#include "postgres.h"

#include "model/align/aligner.h"
#include "model/net/tree_net.h"
#include "model/quality/precision.h"
#include "model/search/net_score.h"

typedef struct NetScorer
{
	const Prefixes *prefixes;
	Progress *progress;
	CostedNet *net;
	uint32 *numbers;    /* of the activities, among the net's */
	uint32 *activities; /* of the latest prefix */
	double wanted;
} NetScorer;

/* Finds the next prefix that is a variant, from the one with this number on. */
static bool
next_variant(NetScorer *scorer, uint32 *number, Variant *variant)
{
	progress_advance(scorer->progress, 0);
	while (*number < scorer->prefixes->count)
	{
		const Prefix *prefix = &scorer->prefixes->items[(*number)++];

		if (prefix->length > 0)
			scorer->activities[prefix->length - 1] = prefix->activity;
		*variant = (Variant){scorer->activities, prefix->length, prefix->ending};
		if (variant->cases > 0)
			return true;
	}
	return false;
}

/* This and the next return 0 as soon as the f_score is sure to be too low. */
static double
measure_precision(NetScorer *scorer)
{
	Precision precision = precision_begin(scorer->net, scorer->numbers);
	uint64 seen = 0;
	Variant variant;

	for (uint32 i = 0; i < scorer->prefixes->count; i++)
		seen += (uint64) scorer->prefixes->items[i].going_on *
				scorer->prefixes->items[i].follower_count;

	/* No more activities can be taken than are seen. */
	for (uint32 number = 0; next_variant(scorer, &number, &variant);)
	{
		precision_add(&precision, variant);
		if (f_score_of(1, precision_of(seen, precision.enabled)) < scorer->wanted)
			return 0;
	}
	return precision_end(&precision);
}

static double
add_fitness(NetScorer *scorer, double precision)
{
	Aligner *aligner = aligner_create(scorer->net);
	uint32 *trace = budget_array(scorer->net->budget, uint32, scorer->prefixes->longest);
	double cases = scorer->prefixes->items[0].ending + scorer->prefixes->items[0].going_on;
	double fitness = 1;
	Variant variant;

	for (uint32 number = 0; next_variant(scorer, &number, &variant);)
	{
		if (f_score_of(fitness, precision) < scorer->wanted)
			return 0;
		for (uint32 i = 0; i < variant.length; i++)
			trace[i] = scorer->numbers[variant.activities[i]];

		Alignment alignment =
			aligner_align(aligner, trace, variant.length, false, scorer->progress);

		fitness -= (1 - alignment_fitness(&alignment)) * variant.cases / cases;
	}
	return f_score_of(Max(fitness, 0), precision);
}

double
net_score(const Traces *traces, const Prefixes *prefixes, const Tree *tree, double wanted)
{
	Budget *budget = budget_create_part(traces->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	NetScorer scorer = {.prefixes = prefixes,
						.progress = traces->progress,
						.net = costed_net_create(tree_to_net(tree, budget), NULL),
						.activities = budget_array(budget, uint32, prefixes->longest),
						.wanted = wanted};

	scorer.numbers = costed_net_number(scorer.net, traces->activity_names, traces->activity_count);

	double precision = measure_precision(&scorer);
	double score =
		precision > 0 && f_score_of(1, precision) >= wanted ? add_fitness(&scorer, precision) : 0;

	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
	return score;
}
