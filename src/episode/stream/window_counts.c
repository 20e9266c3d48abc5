/*
 * How supports follow a window.
 *
 * The window is mined once, as episode_miner.c mines it. That leaves the paper's frequent episode
 * tree: the frequent episodes, and the rare ones that extend them by a stage. Its passes are kept.
 *
 * When events come or go at one end, those passes run again on the region around them (region.h),
 * once with those events and once without, and the difference is added to the supports. The passes
 * prune by the supports of the first mining, so they always count the same episodes. If one that
 * they do not extend becomes frequent, the window must be mined again.
 *
 * The support of an episode whose first stage has several events is no sum over events: in each
 * case it is the least of several counts. So a small case is its own region, and is mined again
 * whole. For a large one, those counts are kept, and its stages of two events need no region
 * (pair_changes.h).
 */
#include "postgres.h"

#include "episode/stream/pair_changes.h"
#include "episode/stream/region.h"
#include "episode/stream/window_counts.h"

/* The tree has room for more activities than there are: a quarter more, and so many. */
#define SPARE_ACTIVITIES 4

/* A move may take half the steps of mining the window, and so many more. */
#define SPARE_STEPS 100000

static void
reserve_supports(WindowCounts *counts)
{
	Size had = counts->support_capacity;

	budget_reserve(counts->budget, counts->supports, counts->support_capacity,
				   counts->common.tree->count);
	memset(counts->supports + had, 0, (counts->support_capacity - had) * sizeof(uint32));
}

typedef struct TalliedCase
{
	WindowCounts *counts;
	uint32 case_id;
} TalliedCase;

/* `changes` has a count for each event of the node's first stage. */
static void
change_tally(void *state, uint32 node, const uint32 *changes)
{
	const TalliedCase *one = state;
	WindowCounts *counts = one->counts;
	const EpisodeTree *tree = counts->common.tree;
	uint32 before[MAX_STAGE_WIDTH];
	uint32 after[MAX_STAGE_WIDTH];

	for (uint32 place = 0; place < tree->nodes[tree->nodes[node].first_stage].size; place++)
	{
		bool is_there;
		PairEntry *entry = pairs_insert(
			counts->tallies, pair_key(one->case_id, node * MAX_STAGE_WIDTH + place), &is_there);

		before[place] = is_there ? entry->value : 0;
		Assert(counts->sign > 0 || before[place] >= changes[place]);
		entry->value = after[place] = before[place] + counts->sign * changes[place];
		if (after[place] == 0)
			pairs_delete_item(counts->tallies, entry);
	}
	reserve_supports(counts);
	counts->supports[node] +=
		tree_support_of_tally(tree, node, after) - tree_support_of_tally(tree, node, before);
}

static void
take_tallies(const Pass *pass, const PosetCase *one)
{
	WindowCounts *counts = pass->tally_keeper;
	uint32 case_id = kept_chain_of(counts->kept, pass->poset->row[one->first_event])->case_id;

	if (counts->has_whole_cases && one->end_event - one->first_event < LARGE_CASE_EVENTS)
		tree_end_case(pass->tree);
	else
		tree_take_tallies(pass->tree, change_tally, &(TalliedCase){counts, case_id});
}

static void
take_counters(WindowCounts *counts)
{
	const EpisodeTree *tree = counts->common.tree;

	reserve_supports(counts);

	uint32 *restrict supports = counts->supports;
	const NodeCounter *restrict counters = tree->counters;

	for (uint32 node = 0, end = tree->count, sign = counts->sign; node < end; node++)
		supports[node] += sign * counters[node].support;
	memset(tree->counters, 0, tree->count * sizeof(NodeCounter));
}

static void
count_singles(WindowCounts *counts, Stretch change)
{
	for (uint32 event = change.first; event < change.end; event++)
	{
		uint32 activity = counts->kept->events[event].activity;

		allow_cancel(event);
		if (activity != NO_EPISODE_ACTIVITY)
			counts->supports[tree_child(counts->common.tree, TREE_ROOT, activity, true, false)] +=
				counts->sign;
	}
}

static void
settle_supports(WindowCounts *counts)
{
	EpisodeTree *tree = counts->common.tree;

	take_counters(counts);
	for (uint32 node = 0; node < tree->count; node++)
		tree->nodes[node].support[0] = counts->supports[node];
}

/* Of the cases of those events, and whether or not a chain has a live event. */
static uint32
most_chains(const KeptEvents *kept, Stretch events)
{
	uint32 most = 0;

	for (uint32 event = events.first; event < events.end; event++)
		most = Max(most, kept_case_of(kept, event)->chains.count);
	return most;
}

WindowCounts *
window_counts_create(KeptEvents *kept, Stretch window, Wanted wanted, uint64 threshold,
					 Effort *effort, Budget *work)
{
	Budget *budget = budget_create_part(kept->budget);
	Budget *scratch = budget_create_part(work);
	WindowCounts *counts = budget_alloc(budget, sizeof(WindowCounts));
	uint32 activities = name_set_count(&kept->activities);
	uint32 room = activities + activities / 4 + SPARE_ACTIVITIES;
	uint64 earlier_steps = effort->steps;
	Region whole = region_create(kept, window, effort, 0, scratch);
	Poset *poset = region_whole_poset(&whole, room);
	ActivityLinks links = {0};

	*counts = (WindowCounts){
		.budget = budget,
		.kept = kept,
		.window = window,
		.min_support = wanted.min_support,
		.wanted_width = Min(Min(wanted.max_width, wanted.max_size), poset->bounds.max_span),
		.tallies = pair_table_create(budget),
		.has_whole_cases = true,
		.sign = 1};

	/* An episode that does not occur yet costs nothing to extend, so then 1 is as good as 0. */
	wanted.min_support = threshold > 1 ? threshold : 0;

	Pass *pass =
		miner_create((MinedEvents){room, poset->bounds.max_span, most_chains(kept, window)}, wanted,
					 effort, budget);

	pass->take_tallies = take_tallies;
	pass->tally_keeper = counts;
	counts->common = *pass;
	for (uint32 activity = 0; activity < room; activity++)
		(void) tree_child(pass->tree, TREE_ROOT, activity, true, true);
	reserve_supports(counts);
	count_singles(counts, window);
	for (settle_supports(counts); miner_next_pass(pass); settle_supports(counts))
	{
		if (wanted.min_support == 0 && pass->known_stages > 0)
			pass->last_stage = pass->max_size;
		budget_reserve(budget, counts->passes, counts->pass_capacity, counts->pass_count + 1);
		counts->passes[counts->pass_count++] = *pass;
		miner_begin_phase(pass);
		miner_count(pass, poset, &links);
		effort_require(effort, 0);
	}
	counts->common.single = pass->single;
	counts->steps = effort->steps - earlier_steps;
	budget_destroy(scratch);
	return counts;
}

typedef enum PassKinds
{
	SINGLE_STAGES = 1,
	SEVERAL_STAGES = 2,
	ALL_STAGES = SINGLE_STAGES | SEVERAL_STAGES
} PassKinds;

static void
count_in_region(WindowCounts *counts, Region *region, Stretch only, PassKinds kinds)
{
	Poset *poset = region_poset(region, only, counts->common.activity_count);
	ActivityLinks links = {0};

	for (Size number = 0; number < counts->pass_count; number++)
	{
		Pass pass = counts->passes[number];

		if ((kinds & (pass.known_stages == 0 ? SINGLE_STAGES : SEVERAL_STAGES)) == 0)
			continue;
		pass.effort = region->effort;
		miner_begin_phase(&pass);
		miner_count(&pass, poset, &links);
	}
	take_counters(counts);
}

/* What is added comes first, so that no tally falls below 0. */
static void
count_difference(WindowCounts *counts, Region *region, Stretch window, PassKinds kinds)
{
	if (region->events.count == 0)
		return;
	counts->has_whole_cases = kinds == ALL_STAGES;
	counts->sign = 1;
	count_in_region(counts, region, window, kinds);
	counts->sign = -1;
	count_in_region(counts, region, counts->window, kinds);
}

static void
tally_pair(void *state, uint32 event, uint32 other)
{
	WindowCounts *counts = state;
	const uint32 *single = counts->common.single;
	uint32 own = counts->kept->events[event].activity;

	if (own == NO_EPISODE_ACTIVITY || single[own] == NO_NODE || single[other] == NO_NODE)
		return;

	uint32 tally[] = {own <= other, other < own};
	uint32 node =
		tree_child(counts->common.tree, single[Min(own, other)], Max(own, other), false, true);

	change_tally(&(TalliedCase){counts, kept_chain_of(counts->kept, event)->case_id}, node, tally);
}

static bool
is_in_large_case(KeptEvents *kept, uint32 event, Stretch window)
{
	const EventList *chains = &kept_case_of(kept, event)->chains;
	uint32 size = 0;

	for (uint32 column = 0; column < chains->count && size < LARGE_CASE_EVENTS; column++)
	{
		EventList *list = &kept->chains[chains->items[column]].events;

		size += event_list_from(list, window.end) - event_list_from(list, window.first);
	}
	return size >= LARGE_CASE_EVENTS;
}

/* Some events come or go at one end of the window. */
typedef struct WindowMove
{
	Stretch change;
	Stretch without; /* the smaller of the two windows; the regions have the larger */
	Region small_cases;
	Region linked;
	Region concurrent;
} WindowMove;

static bool
is_too_large(const WindowMove *move)
{
	return region_is_too_large(&move->small_cases) || region_is_too_large(&move->linked) ||
		   region_is_too_large(&move->concurrent);
}

/*
 * Events come or go one at a time, and each is the first or the last of the window that it is in.
 */
static void
take_changed_events(WindowCounts *counts, WindowMove *move)
{
	KeptEvents *kept = counts->kept;
	Stretch change = move->change;
	bool is_at_start = change.first < move->without.first;
	PairChanges pairs = {
		.kept = kept,
		.effort = move->linked.effort,
		.marks = budget_array0(move->linked.budget, uint32, counts->common.activity_count),
		.give = tally_pair,
		.state = counts};

	for (uint32 done = 0; done < change.end - change.first && !is_too_large(move); done++)
	{
		uint32 event =
			counts->sign > 0 || is_at_start ? change.first + done : change.end - 1 - done;
		uint32 activity = kept->events[event].activity;

		if (!is_in_large_case(kept, event, move->without))
		{
			region_add_case(&move->small_cases, event);
			continue;
		}
		region_add(&move->linked, event);
		if (counts->common.max_width == 1 || !kept_case_of(kept, event)->has_lanes ||
			activity == NO_EPISODE_ACTIVITY || counts->common.single[activity] == NO_NODE)
			continue;
		if (counts->common.max_width > 2)
			region_add(&move->concurrent, event);
		else
			pair_changes_find(&pairs,
							  is_at_start ? (Stretch){event, move->without.end}
										  : (Stretch){move->without.first, event + 1},
							  event);
	}
}

/* The window differs from that of the counts at one end at most. */
static bool
move_one_end(WindowCounts *counts, Stretch window, Effort *effort, Budget *work)
{
	Stretch old = counts->window;

	if (window.first == old.first && window.end == old.end)
		return true;

	Budget *scratch = budget_create_part(work);
	Stretch with = {old.first, Max(window.end, old.end)};
	Stretch without = {window.first, Min(window.end, old.end)};
	uint64 most_steps = effort->steps + counts->steps / 2 + SPARE_STEPS;
	WindowMove move = {
		.change = window.first > old.first ? (Stretch){with.first, without.first}
										   : (Stretch){without.end, with.end},
		.without = without,
		.small_cases = region_create(counts->kept, with, effort, most_steps, scratch),
		.linked = region_create(counts->kept, with, effort, most_steps, scratch),
		.concurrent = region_create(counts->kept, with, effort, most_steps, scratch)};

	effort_phase(effort, "following the window", "Lower max_span, within, max_size or max_width.");
	counts->sign = window.end > old.end ? 1 : -1;
	count_singles(counts, move.change);
	take_changed_events(counts, &move);
	region_spread_along_edges(&move.linked);
	region_spread_to_concurrent(&move.concurrent);

	bool is_worth_it = !is_too_large(&move);

	if (is_worth_it)
	{
		count_difference(counts, &move.small_cases, window, ALL_STAGES);
		count_difference(counts, &move.concurrent, window, SINGLE_STAGES);
		count_difference(counts, &move.linked, window, SEVERAL_STAGES);
		counts->window = window;
	}
	budget_destroy(scratch);
	return is_worth_it;
}

/* Says whether the tree has room for the activities and the stages that these events bring. */
static bool
has_room_for(const WindowCounts *counts, Stretch added)
{
	uint32 chains = most_chains(counts->kept, added);

	return Min(chains, counts->wanted_width) <= (uint32) counts->common.max_width &&
		   name_set_count(&counts->kept->activities) <= counts->common.activity_count;
}

bool
window_counts_move(WindowCounts *counts, Stretch window, Effort *effort, Budget *work)
{
	Stretch old = counts->window;
	uint32 shared_end = Min(old.end, window.end);

	if (window.first < old.first || window.first >= shared_end ||
		shared_end - window.first < Max(old.end - old.first, window.end - window.first) / 2 ||
		!has_room_for(counts, (Stretch){old.end, window.end}))
		return false;

	/* The start goes first, since new events have no links to those that were no longer live. */
	return move_one_end(counts, (Stretch){window.first, old.end}, effort, work) &&
		   move_one_end(counts, window, effort, work);
}

bool
window_counts_lack_episodes(const WindowCounts *counts)
{
	const EpisodeTree *tree = counts->common.tree;
	const Pass *last = counts->pass_count > 0 ? &counts->passes[counts->pass_count - 1] : NULL;

	for (uint32 node = TREE_ROOT + 1; node < tree->count; node++)
	{
		const EpisodeNode *episode = &tree->nodes[node];

		allow_cancel(node);
		if (counts->supports[node] < counts->min_support ||
			episode->size >= counts->common.max_size)
			continue;

		/* The last pass extended all that it found itself, up to its last stage. */
		if (last == NULL || episode->stages >= last->last_stage ||
			(episode->stages <= last->known_stages && !tree_is_frequent(tree, node)))
			return true;
	}
	return false;
}
