/*
 * For each first stage of an anchor, this walks the tree and the neighborhood together.
 *
 * The anchor counts for an episode if some occurrence's span holds none with another first stage:
 * the smallest occurrence in that span is then minimal. Once a span does hold one, so do the spans
 * of all its extensions, and the walk turns back.
 */
#include "postgres.h"

#include "episode/embedding.h"
#include "episode/growth.h"

#define SETS_PER_EVENT 3
#define UNCHECKED_DEPTH 16

struct Growth
{
	const Pass *pass;
	Neighborhood *near;
	Anchor anchor;
	Partners partners;
	Episode episode; /* so far */
	Size activity_capacity;
	Size start_capacity;
	Embedder embedder;
	uint64 *sets;
	Size set_capacity;
};

/* The last stage of the occurrence so far. */
typedef struct Stage
{
	uint32 prefix;
	uint32 number;
	uint32 first_place;
	const uint64 *eligible; /* the members after the stage before */
	const uint64 *span;
	const uint64 *later;
	TimeRange times;
} Stage;

static void choose(Growth *growth, const Stage *so_far, uint32 place, const uint64 *choices,
				   uint32 from);

Growth *
growth_create(const Pass *pass)
{
	Growth *growth = budget_alloc(pass->poset->budget, sizeof(Growth));

	*growth = (Growth){.pass = pass, .near = neighborhood_create(pass->poset, pass->effort)};
	growth->embedder = (Embedder){.near = growth->near, .episode = &growth->episode};
	return growth;
}

void
growth_free(Growth *growth)
{
	Budget *budget = growth->pass->poset->budget;

	neighborhood_free(growth->near);
	budget_free(budget, growth->partners.events);
	budget_free(budget, growth->sets);
}

static bool
starts_elsewhere_too(Growth *growth, const uint64 *span, uint32 size)
{
	growth->episode.size = size;
	for (int first = 0; first < growth->near->first_width; first++)
		if (embedding_does_without(&growth->embedder, span, first))
			return true;
	return false;
}

/* The occurrence has `size` events, and the stage is whole. */
static inline void
reach(Growth *growth, const Stage *stage, uint32 size)
{
	const Pass *pass = growth->pass;
	const Neighborhood *near = growth->near;
	const uint32 *activities = growth->episode.activities + stage->first_place;
	int width = (int) (size - stage->first_place);
	bool is_known = stage->number <= pass->known_stages;
	bool goes_on = stage->number < pass->last_stage && size < pass->max_size &&
				   set_overlaps(stage->later, stage->later, near->words);
	uint32 node = width == 1 ? tree_child(pass->tree, stage->prefix, *activities, true, !is_known)
							 : tree_stage(pass->tree, stage->prefix, activities, width, !is_known);

	if (is_known && !(goes_on && tree_is_frequent(pass->tree, node)))
		return;
	if (set_overlaps(stage->span, near->rivals, near->words) &&
		((!goes_on && tree_has_counted(pass->tree, node, growth->anchor)) ||
		 starts_elsewhere_too(growth, stage->span, size)))
		return;
	if (!is_known)
		tree_count(pass->tree, node, growth->anchor);
	if (!goes_on)
		return;

	Stage next = {
		.prefix = node, .number = stage->number + 1, .first_place = size, .eligible = stage->later};

	choose(growth, &next, size, stage->later, 0);
}

/* Returns false if the span no longer fits. */
static inline bool
widen(const Neighborhood *near, Stage *stage, const Stage *so_far, uint32 member, uint64 *sets)
{
	const Bounds *bounds = &near->poset->bounds;

	set_union(sets, so_far->span, neighborhood_up_to(near, member), near->words);
	if (set_count(sets, near->words) > bounds->max_span)
		return false;
	set_intersect(sets + near->words, so_far->later, neighborhood_after(near, member), near->words);
	stage->span = sets;
	stage->later = sets + near->words;
	if (!bounds->has_within)
		return true;
	stage->times = time_range_union(so_far->times, near->times[member]);
	return bounds_fit_times(bounds, stage->times.earliest, stage->times.latest);
}

/* Adds to the stage each of the choices in turn, from the member `from` on. */
static void
choose(Growth *growth, const Stage *so_far, uint32 place, const uint64 *choices, uint32 from)
{
	const Pass *pass = growth->pass;
	const Neighborhood *near = growth->near;
	int words = near->words;
	uint64 *sets = growth->sets + (Size) place * SETS_PER_EVENT * words;
	uint64 *beside = sets + (Size) 2 * words;
	bool is_first = place == so_far->first_place;
	bool may_widen =
		place + 1 < pass->max_size && (int) (place - so_far->first_place) + 1 < pass->max_width;
	Stage stage = *so_far;

	if (unlikely(place > UNCHECKED_DEPTH))
		check_stack_depth();
	growth->episode.starts_stage[place] = is_first;
	for (uint32 member = set_next(choices, from, words); member != NO_MEMBER;
		 member = set_next(choices, member + 1, words))
	{
		effort_spend(pass->effort, words + 1);
		if (near->members[member].activity == NO_ACTIVITY)
			continue;
		if (is_first)
		{
			stage.span = neighborhood_up_to(near, member);
			stage.later = neighborhood_after(near, member);
			if (pass->poset->time)
				stage.times = near->times[member];
		}
		else if (!widen(near, &stage, so_far, member, sets))
			continue;
		growth->episode.activities[place] = near->members[member].activity;
		if (!is_first || !neighborhood_is_outdone(near, member, stage.eligible))
			reach(growth, &stage, place + 1);
		if (!may_widen || near->members[member].size >= pass->poset->bounds.max_span)
			continue;
		set_subtract(beside, choices, neighborhood_after(near, member), words);
		if (set_next(beside, member + 1, words) != NO_MEMBER)
			choose(growth, &stage, place + 1, beside, member + 1);
	}
}

/* The neighborhood is that of the first stage, whose episode is `node`. */
static void
grow(Growth *growth, uint32 node)
{
	const Neighborhood *near = growth->near;
	Budget *budget = near->poset->budget;
	Episode *episode = &growth->episode;
	Size longest = Min(near->count, growth->pass->max_size) + 1;
	Stage second = {
		.prefix = node, .number = 2, .first_place = near->first_width, .eligible = near->later};

	budget_reserve(budget, episode->activities, growth->activity_capacity, longest);
	budget_reserve(budget, episode->starts_stage, growth->start_capacity, longest);
	budget_reserve(budget, growth->sets, growth->set_capacity,
				   longest * SETS_PER_EVENT * near->words);
	for (int first = 0; first < near->first_width; first++)
	{
		episode->activities[first] = near->members[first].activity;
		episode->starts_stage[first] = first == 0;
	}
	choose(growth, &second, second.first_place, near->later, 0);
}

static void
grow_from_stage(const uint32 *events, int width, void *state)
{
	Growth *growth = state;
	EpisodeTree *tree = growth->pass->tree;
	uint32 activities[MAX_STAGE_WIDTH];

	growth->anchor = pass_anchor(growth->pass, events, width, activities);

	uint32 node = tree_stage(tree, TREE_ROOT, activities, width, false);

	if (!tree_is_frequent(tree, node))
		return;
	neighborhood_find(growth->near, events, width);
	grow(growth, node);
}

static void
keep_frequent_partners(Growth *growth)
{
	Partners *partners = &growth->partners;
	uint32 kept = 0;

	for (uint32 i = 0; i < partners->count; i++)
		if (pass_single(growth->pass, partners->events[i]) != NO_NODE)
			partners->events[kept++] = partners->events[i];
	partners->count = kept;
}

void
growth_count(Growth *growth, const PosetCase *one)
{
	const Pass *pass = growth->pass;

	/* A first stage leaves an event for each stage up to the first that is counted. */
	StageSearch search = {
		.poset = pass->poset,
		.effort = pass->effort,
		.least_width = 2,
		.most_width = (int) Min((uint32) pass->max_width, pass->max_size - pass->known_stages),
		.visit = grow_from_stage,
		.state = growth};

	for (uint32 anchor = one->first_event; anchor < one->end_event; anchor++)
	{
		pass->effort->events_done = anchor;
		effort_spend(pass->effort, 1);
		if (pass_single(pass, anchor) == NO_NODE)
			continue;
		growth->anchor = (Anchor){anchor, ALONE};
		neighborhood_find(growth->near, &anchor, 1);
		grow(growth, pass_single(pass, anchor));
		if (search.most_width < 2 || growth->near->join_count == 0)
			continue;
		neighborhood_partners(growth->near, &growth->partners);
		keep_frequent_partners(growth);
		concurrency_each_stage(&search, anchor, &growth->partners);
	}
	tree_end_case(pass->tree);
}
