/*
 * Searches for the tree with the best f_score, among those that have no activity twice.
 *
 * 1. The inductive miner gives the seeds: the plain trees, which are those of the whole log at five
 *    values of noise, and the trees of the commonest variants alone.
 * 2. From the best few seeds, and then from the best result, random edits climb to better trees
 *    (climb.h). They are scored on a sample, and by the wary score (tree_scorer.h), so that a climb
 *    gains nothing by hiding cases from the precision. The last climbs pay more and more for each
 *    node, to find the smaller trees that are nearly as good.
 * 3. The seeds and the best of each size are scored on the whole log. A plain tree that has no
 *    automaton is scored through its net (net_score.h), and any other such seed is left out.
 * 4. The result is the smallest of those that are close to the best, and no worse than a plain one.
 *
 * Work is counted in steps of about a nanosecond, the random numbers have a fixed seed, and nothing
 * depends on the memory that is free. So the result is the same on any machine. The result must
 * not be worse than a plain tree, so those are mined and measured whatever that takes.
 */
#include "postgres.h"

#include "base/containers/number_order.h"
#include "base/memory/context_charge.h"
#include "model/search/climb.h"
#include "model/search/net_score.h"
#include "model/search/tree_search.h"

/* A smaller tree is preferred if its f_score is no more than this below the best. */
#define CLOSE_ENOUGH 0.005

/* A tree that is further behind on the sample is not scored on the whole log. */
#define SAMPLE_MARGIN 0.02

#define SEEDING_STEPS 200000000
#define CLIMBING_STEPS 1500000000
#define JUDGING_STEPS 300000000

/* What an event takes when it is mined, and a prefix when it goes through a net. */
#define MINING_STEPS 500
#define NET_STEPS 1000

/* A log with few activities has few trees, so its climbs end sooner. */
#define TRIES_PER_PAIR_OF_ACTIVITIES 500

#define CLIMBED_SEEDS 4

/* In millionths of the score. */
#define NODE_COST 200
#define TOLERANCE 1000

static const double plain_noises[] = {0, 0.1, 0.2, 0.3, 0.5};
static const double seed_noises[] = {0, 0.2, 0.5};

typedef struct TreeCandidate
{
	ScoredTree scored;
	bool is_plain;
	bool is_sampled; /* it has a score on the sample */
	bool is_judged;  /* its score is now that on the whole log */
} TreeCandidate;

typedef struct TreeSearch
{
	InductiveMiner miner;
	const Sublog *log;
	Prefixes prefixes;
	Climber *climber;
	TreeCandidate *candidates;
	uint32 count;
	Size capacity;
	Meter trees;
} TreeSearch;

static bool
are_same_tree(const Tree *a, const Tree *b)
{
	check_stack_depth();
	if (a->kind != b->kind || a->activity != b->activity ||
		list_length(a->children) != list_length(b->children))
		return false;
	for (int i = 0; i < list_length(a->children); i++)
		if (!are_same_tree(list_nth(a->children, i), list_nth(b->children, i)))
			return false;
	return true;
}

/* Returns NULL if the tree is a candidate already. */
static TreeCandidate *
add_candidate(TreeSearch *search, Tree *tree)
{
	for (uint32 i = 0; i < search->count; i++)
		if (are_same_tree(search->candidates[i].scored.tree, tree))
			return NULL;
	budget_reserve(search->log->budget, search->candidates, search->capacity, search->count + 1);
	search->candidates[search->count] = (TreeCandidate){.scored.tree = tree};
	return &search->candidates[search->count++];
}

static void
add_seed(TreeSearch *search, uint32 variants, double noise)
{
	Sublog *log = sublog_commonest(search->log, variants);

	search->climber->automaton.steps +=
		(uint64) log->event_count * (MINING_STEPS + log->activity_count);

	TreeCandidate *seed = add_candidate(search, miner_discover(search->miner, log, noise));

	meter_charge(&search->trees);
	if (seed == NULL)
		return;
	seed->is_plain = variants == search->log->trace_count;
	seed->is_sampled = climber_score(search->climber, &search->climber->sample, &seed->scored);
}

static void
add_seeds(TreeSearch *search)
{
	const uint64 *steps = &search->climber->automaton.steps;

	for (Size i = 0; i < lengthof(plain_noises); i++)
		add_seed(search, search->log->trace_count, plain_noises[i]);

	uint64 end = *steps + SEEDING_STEPS;

	for (uint64 variants = 1; variants < search->log->trace_count && *steps < end;
		 variants += 1 + variants / 3)
		for (Size i = 0; i < lengthof(seed_noises); i++)
			add_seed(search, (uint32) variants, seed_noises[i]);
}

/* Returns the seed with the most merit below a bound, or one with no tree. */
static ScoredTree
next_best_seed(const TreeSearch *search, int64 below)
{
	ScoredTree best = {0};

	for (const TreeCandidate *seed = search->candidates; seed < search->candidates + search->count;
		 seed++)
	{
		int64 merit = climb_merit(seed->scored, NODE_COST);

		if (seed->is_sampled && merit < below &&
			(best.tree == NULL || merit > climb_merit(best, NODE_COST)))
			best = seed->scored;
	}
	return best;
}

/* Climbs with so many hundredths of the work. */
static ScoredTree
climb_from(TreeSearch *search, ScoredTree start, uint64 percent, int64 node_cost, int64 tolerance)
{
	uint64 activities = search->log->activity_count;
	uint64 tries = TRIES_PER_PAIR_OF_ACTIVITIES * activities * activities;

	meter_charge(&search->trees);
	return climber_climb(search->climber, start,
						 (Climb){.steps = CLIMBING_STEPS / 100 * percent,
								 .tries = tries * percent / 100,
								 .node_cost = node_cost,
								 .tolerance = tolerance});
}

static void
climb_from_seeds(TreeSearch *search)
{
	ScoredTree best = {0};
	int64 below = PG_INT64_MAX;

	for (int i = 0; i < CLIMBED_SEEDS; i++)
	{
		ScoredTree seed = next_best_seed(search, below);

		if (seed.tree == NULL)
			break;
		below = climb_merit(seed, NODE_COST);

		ScoredTree top = climb_from(search, seed, 60 / CLIMBED_SEEDS, NODE_COST, TOLERANCE);

		if (best.tree == NULL || climb_merit(top, NODE_COST) > climb_merit(best, NODE_COST))
			best = top;
	}
	if (best.tree == NULL)
		return;
	best = climb_from(search, best, 28, NODE_COST, TOLERANCE / 2);
	for (int64 dearer = 2; dearer <= 16; dearer *= 2)
		best = climb_from(search, best, 3, NODE_COST * dearer, 0);
}

/* Adds each remembered tree that beats all smaller ones. */
static void
add_climbed(TreeSearch *search)
{
	double best = 0;

	for (uint32 size = 1; size <= MAX_EDITED_NODES; size++)
	{
		ScoredTree scored = search->climber->best_by_size[size];
		TreeCandidate *candidate;

		if (scored.score.f_score > best && (candidate = add_candidate(search, scored.tree)))
			*candidate = (TreeCandidate){.scored = scored, .is_sampled = true};
		best = Max(best, scored.score.f_score);
	}
}

/* The best on the sample come first, and those with no score last. */
static int
compare_candidates(const void *first, const void *second, void *candidates)
{
	uint32 a = *(const uint32 *) first;
	uint32 b = *(const uint32 *) second;
	double a_score = ((const TreeCandidate *) candidates)[a].scored.score.f_score;
	double b_score = ((const TreeCandidate *) candidates)[b].scored.score.f_score;

	return a_score != b_score ? (a_score > b_score ? -1 : 1) : (a > b) - (a < b);
}

/* Scores the candidates that may win on the whole log. Returns the least f_score that will do. */
static double
judge_candidates(TreeSearch *search)
{
	uint32 *order = numbers_in_order(search->count, compare_candidates, search->candidates,
									 search->log->budget);
	uint64 *steps = &search->climber->automaton.steps;
	uint64 end = *steps + JUDGING_STEPS;
	double promising = search->candidates[order[0]].scored.score.f_score - SAMPLE_MARGIN;
	double wanted = 0;

	for (uint32 i = 0; i < search->count; i++)
	{
		TreeCandidate *candidate = &search->candidates[order[i]];
		double *score = &candidate->scored.score.f_score;

		candidate->is_judged =
			candidate->is_plain || (*steps < end && candidate->is_sampled && *score >= promising);
		if (!candidate->is_judged)
			continue;
		if (!climber_score(search->climber, &search->prefixes, &candidate->scored))
		{
			*score =
				net_score(search->miner.traces, &search->prefixes, candidate->scored.tree, wanted);
			*steps += (uint64) NET_STEPS * search->prefixes.count;
		}
		ereport(DEBUG1,
				errmsg_internal("scored %.12f for %s", *score, tree_text(candidate->scored.tree)));
		wanted = Max(wanted, candidate->is_plain ? *score : *score - CLOSE_ENOUGH);
	}
	return wanted;
}

static Tree *
smallest_candidate(const TreeSearch *search, double wanted)
{
	ScoredTree best = {.size = PG_UINT32_MAX};

	for (uint32 i = 0; i < search->count; i++)
	{
		ScoredTree scored = search->candidates[i].scored;

		if (search->candidates[i].is_judged && scored.score.f_score >= wanted &&
			(scored.size < best.size ||
			 (scored.size == best.size && tree_score_beats(scored.score, best.score))))
			best = scored;
	}
	Assert(best.tree != NULL);
	return best.tree;
}

Tree *
tree_search(InductiveMiner miner, Sublog *log)
{
	if (log->trace_count == 0)
		return miner_discover(miner, log, 0);

	log->budget->hint = "Raise eventmine.max_memory, or give noise a number.";

	TreeSearch search = {.miner = miner,
						 .log = log,
						 .prefixes = prefixes_of_log(log),
						 .trees = meter_create(log->budget)};
	MemoryContext caller = MemoryContextSwitchTo(search.trees.context);

	search.climber = climber_create(&miner, &search.prefixes);
	add_seeds(&search);
	progress_phase(miner.traces->progress, "searching for a better tree", "trees");
	climb_from_seeds(&search);
	add_climbed(&search);

	Tree *best = smallest_candidate(&search, judge_candidates(&search));

	MemoryContextSwitchTo(caller);
	return best;
}
