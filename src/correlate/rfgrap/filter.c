#include "postgres.h"

#include "correlate/rfgrap/exchange.h"
#include "correlate/rfgrap/filter.h"

/* Fewer ids than this are not worth another try at the limit of the sets' nodes. */
#define FEWEST_IDS 64

/* A pair of attributes that share a value is in several tallies, and may be a candidate rule. */
#define BYTES_PER_PAIR 128

/* What one process has read. The description of its JSON paths follows it. */
typedef struct Census
{
	uint32 events;
	uint32 values;
	bool is_spilled;
} Census;

Share
filter_take_census(Workers *workers, Encoder *encoder, bool is_spilled)
{
	ColumnSet *set = encoder->set;
	Share share = {.set = set};
	StringInfoData own;
	uint64 events = 0;
	uint64 values = 0;

	column_set_finish(set);
	initStringInfo(&own);
	appendBinaryStringInfo(&own, (char *) &(Census){set->events, set->dictionary.count, is_spilled},
						   sizeof(Census));
	if (workers->processes > 1)
		json_paths_describe(&encoder->paths, &own);

	Contribution *all = workers_gather(workers, own.data, own.len);

	for (int process = 0; process < workers->processes; process++)
	{
		const Census *census = (const Census *) all[process].data;

		if (process == workers->own)
		{
			share.first_id = (uint32) values;
			share.first_stripe = (uint32) (events / (uint64) STRIPE_EVENTS);
		}
		else
			json_paths_learn(&encoder->paths, &(StringInfoData){.data = all[process].data,
																.len = (int) all[process].bytes,
																.cursor = sizeof(Census)});
		events += TYPEALIGN64(STRIPE_EVENTS, census->events);
		values += census->values;
		share.is_spilled |= census->is_spilled;
	}
	workers_free_gathered(workers, all);
	pfree(own.data);
	if (workers->processes > 1 && !share.is_spilled)
		workers_check_count(Max(events, values));
	share.id_count = (uint32) values;
	return share;
}

/* Each id makes at most one node. */
static bool
add_within(AttributeSets *sets, int attribute, const uint32 *ids, Size count, Size most_nodes)
{
	for (Size taken; count > 0; ids += taken, count -= taken)
	{
		if (sets->node_count + FEWEST_IDS > most_nodes)
			return false;
		taken = Min(count, most_nodes - sets->node_count);
		attribute_sets_add(sets, attribute, ids, taken);
	}
	return true;
}

static bool
add_stripe(AttributeSets *sets, int attribute, Stripe *stripe, IdRange range, Size most_nodes)
{
	const uint32 *ids = stripe_ids(stripe);
	uint32 in_range[STRIPE_EVENTS];
	uint32 count = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 cell = 0; cell < stripe->cells; cell++)
	{
		in_range[count] = ids[cell] - range.first;
		count += in_range[count] < range.count;
	}
	return add_within(sets, attribute, in_range, count, most_nodes);
}

bool
filter_find_sets(const ColumnSet *set, IdRange range, Size memory, AttributeSets *sets,
				 Progress *progress)
{
	Size for_nodes = memory - Min(memory, range.count * sizeof(uint32));
	Size most_nodes =
		Max(for_nodes / BYTES_PER_SET_NODE, (Size) set->column_count + FEWEST_IDS + 1);
	bool fits = true;

	attribute_sets_init(sets, set->budget, range.count);
	for (int attribute = 0; fits && attribute < set->column_count; attribute++)
	{
		const Column *column = &set->columns[attribute]->cells;

		for (Size s = 0; fits && s < column->stripe_count; s++)
			fits = range.count == set->dictionary.count
					   ? add_within(sets, attribute, stripe_ids(column->stripes[s]),
									column->stripes[s]->cells, most_nodes)
					   : add_stripe(sets, attribute, column->stripes[s], range, most_nodes);
		if (progress)
			progress_advance(progress, column->cells);
	}
	return fits;
}

/* A set of n attributes adds at most n pairs to those of the set without its last. */
static uint64
most_pairs(const AttributeSets *sets, int attribute_count)
{
	uint64 all = (uint64) attribute_count * (attribute_count + 1) / 2;
	uint64 pairs = 0;

	for (uint32 node = 0; node < sets->node_count && pairs < all; node++)
		pairs += sets->nodes[node].size;
	return Min(pairs, all);
}

/* Collective. */
static uint32 *
sum_cells(Workers *workers, const ColumnSet *set)
{
	uint64 *sums = budget_array(workers->budget, uint64, set->column_count);
	uint32 *cells = budget_array(workers->budget, uint32, set->column_count);

	for (int attribute = 0; attribute < set->column_count; attribute++)
		sums[attribute] = set->columns[attribute]->cells.cells;
	workers_sum(workers, sums, set->column_count);
	for (int attribute = 0; attribute < set->column_count; attribute++)
		cells[attribute] = (uint32) sums[attribute];
	budget_free(workers->budget, sums);
	return cells;
}

Profile
filter_sum_tallies(Workers *workers, const ColumnSet *set, Tally *tally)
{
	Budget *budget = workers->budget;
	Profile profile = {.attribute_count = set->column_count,
					   .cells = sum_cells(workers, set),
					   .distinct = budget_array0(budget, uint32, set->column_count)};
	Tally *sum = &profile.tally;
	Contribution *all = workers_gather(workers, tally->overlaps, tally->count * sizeof(Overlap));

	if (workers->own == LEADER)
	{
		*sum = *tally;
		for (int process = LEADER + 1; process < workers->processes; process++)
			tally_add(sum, (const Overlap *) all[process].data,
					  all[process].bytes / sizeof(Overlap), budget);
	}
	else
		budget_free(budget, tally->overlaps);
	workers_free_gathered(workers, all);
	tally_consolidate(sum);
	for (Size i = 0; i < sum->count; i++)
		if (sum->overlaps[i].a == sum->overlaps[i].b)
			profile.distinct[sum->overlaps[i].a] = sum->overlaps[i].values;
	return profile;
}

Profile
filter_count(const Driver *driver, Share *share, RfGrapGoal goal)
{
	Workers *workers = driver->workers;
	ColumnSet *set = share->set;
	AttributeSets sets;
	Tally tally = {.has_pairs = goal >= GOAL_CANDIDATES};

	column_set_sort(set);
	workers_phase(workers, "comparing the attributes", "values");

	bool fits = filter_find_sets(set, (IdRange){0, set->dictionary.count},
								 driver_memory_left(driver), &sets, workers->progress) &&
				(!tally.has_pairs || most_pairs(&sets, set->column_count) * BYTES_PER_PAIR <=
										 driver_memory_left(driver));

	share->is_spilled = workers_max(workers, !fits) != 0;
	if (share->is_spilled)
	{
		attribute_sets_free(&sets);
		return (Profile){0};
	}
	if (workers->processes > 1)
		share->global_ids = exchange_values(driver,
											&(Exchange){.dictionary = &set->dictionary,
														.sets = &sets,
														.attribute_count = set->column_count,
														.first_id = share->first_id,
														.id_count = share->id_count,
														.wants_ids = goal >= GOAL_VERIFIED_RULES},
											&tally);
	else if (!share->keeps_dictionary)
		dictionary_free(&set->dictionary);
	attribute_sets_tally(&sets, set->column_count, &tally);
	attribute_sets_free(&sets);
	return filter_sum_tallies(workers, set, &tally);
}

Candidates
filter_candidates(const Profile *profile, double alpha, Budget *budget)
{
	Candidates candidates = {0};
	Size capacity = 0;

	for (int keys = 1; keys >= 0; keys--)
		for (Size i = 0; i < profile->tally.count; i++)
		{
			Overlap overlap = profile->tally.overlaps[i];
			uint32 out_of = keys ? profile->cells[overlap.a]
								 : Max(profile->distinct[overlap.a], profile->distinct[overlap.b]);

			allow_cancel(i);
			if ((overlap.a == overlap.b) != keys || overlap.values == out_of ||
				(double) overlap.values / out_of < alpha)
				continue;
			budget_reserve(budget, candidates.rules, capacity, candidates.count + 1);
			candidates.rules[candidates.count++] = (Candidate){
				.a = overlap.a,
				.b = overlap.b,
				.values = overlap.values,
				.out_of = out_of,
				.distinct = {profile->distinct[overlap.a], profile->distinct[overlap.b]}};
		}
	return candidates;
}
