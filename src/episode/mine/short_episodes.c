/*
 * How short episodes are counted.
 *
 * Each has a first or a last stage of one event, so each occurrence lies in one cone (cone.h), and
 * is its apex with one or two members.
 *
 * 1. A -> B, A -> B -> C and A -> B|C lie in the cone after the anchor.
 *
 * 2. A|B -> C lies in the cone before its last event, which is a member of the anchor's. The pairs
 *    of such a cone are found once, and kept for the other anchors that are in it.
 *
 * 3. The occurrences are noted by their activities, and the anchor is then counted once for each
 *    episode among them. A large case with few activities counts in a table of all the possible
 *    episodes, which goes into the tree at its end. Any other counts in the tree.
 *
 * As in growth.c, an occurrence is noted unless its span holds one with another first stage. For
 * these shapes that takes no search, but only the sets of the members that have each activity.
 */
#include "postgres.h"

#include "episode/mine/cone.h"
#include "episode/mine/short_episodes.h"

/* Both are powers of two. A smaller case takes less. */
#define MOST_KEPT_CONES 1024
#define KEPT_MEMBERS_PER_CONE 8

#define MOST_CELLS_PER_EVENT 2

/* A is the anchor's activity. */
typedef enum ShortShape
{
	SHAPE_STEP,   /* A -> B, whose C is 0 */
	SHAPE_SERIAL, /* A -> B -> C */
	SHAPE_FORK,   /* A -> B|C, where B is not the greater */
	SHAPE_JOIN,   /* A|B -> C */
	SHAPES
} ShortShape;

typedef struct Sighting
{
	uint32 b;
	uint32 c;
} Sighting;

typedef struct KeptMember
{
	uint64 partners; /* the members with which it is a first stage that counts */
	uint32 event;
	uint32 activity;
} KeptMember;

/* The cone before an event. */
typedef struct KeptCone
{
	uint64 place; /* of its members in the ring, counted from the start of the stretch */
	uint32 apex;  /* which is after some anchor, so 0 can stand for none */
	bool is_by_distance;
	bool is_too_large;
	bool has_pairs; /* its members are kept only then */
} KeptCone;

struct ShortCounter
{
	const Pass *pass;
	ConeFinder *finder;
	bool counts_pairs;

	KeptCone *kept; /* by the apex, modulo their number */
	uint32 kept_count;
	Size kept_capacity;
	KeptMember *ring; /* a cone that begins near its end runs over, and does not wrap */
	uint32 ring_size;
	Size ring_capacity;
	uint64 next_place;

	Sighting *sightings; /* of the current anchor, shape after shape */
	Size sighting_capacity;
	Sighting *ends[SHAPES];
	NodeCounter *table; /* by A, the shape, B and C; NULL if the case counts in the tree */
};

ShortCounter *
short_counter_create(const Pass *pass, Neighborhood *near)
{
	ShortCounter *counter = budget_alloc(pass->poset->budget, sizeof(ShortCounter));
	bool counts_pairs = pass->max_width > 1 && pass->max_size > 2 && pass->known_stages == 1;

	Assert(pass->max_size <= MOST_SHORT_EVENTS);
	*counter = (ShortCounter){.pass = pass,
							  .finder = cone_finder_create(near, counts_pairs),
							  .counts_pairs = counts_pairs};
	return counter;
}

void
short_counter_free(ShortCounter *counter)
{
	Budget *budget = counter->pass->poset->budget;

	cone_finder_free(counter->finder);
	budget_free(budget, counter->kept);
	budget_free(budget, counter->ring);
	budget_free(budget, counter->sightings);
	budget_free(budget, counter);
}

void
short_counter_begin_case(ShortCounter *counter, const PosetCase *one)
{
	double activities = counter->pass->activity_count;
	double cells = SHAPES * activities * activities * activities;

	if (cells <= (double) (one->end_event - one->first_event) * MOST_CELLS_PER_EVENT)
		counter->table = budget_array0(counter->pass->poset->budget, NodeCounter, (Size) cells);
}

void
short_counter_begin_stretch(ShortCounter *counter, const PosetCase *one, uint32 first, uint32 end)
{
	Budget *budget = counter->pass->poset->budget;

	cone_finder_begin_stretch(counter->finder, one, first, end);
	counter->kept_count = pg_nextpower2_32(Min(one->end_event - one->first_event, MOST_KEPT_CONES));
	counter->ring_size = counter->kept_count * KEPT_MEMBERS_PER_CONE;
	counter->next_place = 0;
	budget_reserve(budget, counter->kept, counter->kept_capacity, counter->kept_count);
	budget_reserve(budget, counter->ring, counter->ring_capacity,
				   counter->ring_size + WORD_MEMBERS);
	memset(counter->kept, 0, counter->kept_count * sizeof(KeptCone));
}

static inline bool
are_concurrent(const Cone *cone, uint32 a, uint32 b)
{
	return (cone->span[Max(a, b)] & cone_bit(Min(a, b))) == 0;
}

/* Says whether one rival is before two concurrent members, one from each set. */
static bool
has_pair_after_rival(const Cone *cone, uint64 firsts, uint64 seconds, uint64 rivals)
{
	while (firsts != 0)
	{
		uint32 first = cone_take(&firsts);

		for (uint64 rest = seconds; rest != 0;)
		{
			uint32 second = cone_take(&rest);

			if (are_concurrent(cone, first, second) &&
				(cone->span[first] & cone->span[second] & rivals) != 0)
				return true;
		}
	}
	return false;
}

/*
 * Step 1. A rival is a member with the anchor's activity. Whether an occurrence passes is hard to
 * predict, so each is written down, and the next overwrites one that does not.
 */
static void
sight_from_apex(ShortCounter *counter, const Cone *cone)
{
	const uint64 *with = cone->with;
	uint64 rivals = with[cone->activity[0]];
	uint64 shadowed = 0; /* the members that are after a rival */
	Sighting *next = counter->sightings;

	for (uint64 rest = cone->members; rest != 0;)
	{
		uint32 last = cone_take(&rest);
		bool is_shadowed = ((cone->span[last] ^ cone_bit(last)) & rivals) != 0;

		set_add_if(&shadowed, last, is_shadowed, 1);
		*next = (Sighting){cone->activity[last], 0};
		next += !is_shadowed;
	}
	if (counter->pass->known_stages > 1)
		next = counter->sightings;
	counter->ends[SHAPE_STEP] = next;

	uint64 clear = cone->members & ~shadowed;

	for (uint64 rest = counter->pass->last_stage > 2 ? cone->members : 0; rest != 0;)
	{
		uint32 last = cone_take(&rest);
		uint64 between = cone->span[last] ^ cone_bit(last);

		for (uint64 middles = between & clear; middles != 0;)
		{
			uint32 middle = cone->activity[cone_take(&middles)];

			*next = (Sighting){middle, cone->activity[last]};
			next += (with[middle] & between & shadowed) == 0;
		}
	}
	counter->ends[SHAPE_SERIAL] = next;
	for (const MemberPair *pair = cone->pairs, *end = pair + cone->pair_count; pair < end; pair++)
	{
		uint32 b = cone->activity[pair->lesser];
		uint32 c = cone->activity[pair->greater];
		uint64 suspects = (cone->span[pair->lesser] | cone->span[pair->greater]) & shadowed;
		uint64 bs = with[b] & suspects;
		uint64 cs = with[c] & suspects;

		*next = (Sighting){Min(b, c), Max(b, c)};
		next += likely(Min(bs, cs) == 0) || !has_pair_after_rival(cone, bs, cs, rivals);
	}
	counter->ends[SHAPE_FORK] = next;
}

/* Says whether the sets, each of one activity, have another concurrent pair than `own`. */
static bool
has_other_pair(const Cone *cone, uint64 firsts, uint64 seconds, uint64 own)
{
	while (firsts != 0)
	{
		uint32 first = cone_take(&firsts);

		for (uint64 rest = seconds; rest != 0;)
		{
			uint32 second = cone_take(&rest);

			if (are_concurrent(cone, first, second) && (cone_bit(first) | cone_bit(second)) != own)
				return true;
		}
	}
	return false;
}

/*
 * Returns how many places the members take. Any pair in an occurrence's span is before the apex, so
 * another pair of the same activities is another first stage.
 */
static uint32
keep_members(const Cone *cone, KeptMember *kept)
{
	for (uint64 rest = cone->members; rest != 0;)
	{
		uint32 member = cone_take(&rest);

		kept[member] = (KeptMember){0, cone->event[member], cone->activity[member]};
	}
	for (const MemberPair *pair = cone->pairs, *end = pair + cone->pair_count; pair < end; pair++)
	{
		uint32 one = pair->lesser;
		uint32 other = pair->greater;
		uint64 span = cone->span[one] | cone->span[other];
		uint64 firsts = cone->with[cone->activity[one]] & span;
		uint64 seconds = cone->with[cone->activity[other]] & span;
		uint64 own = cone_bit(one) | cone_bit(other);

		if (unlikely((firsts | seconds) != own) && has_other_pair(cone, firsts, seconds, own))
			continue;
		kept[one].partners |= cone_bit(other);
		kept[other].partners |= cone_bit(one);
	}
	return pg_leftmost_one_pos64(cone->members) + 1;
}

static inline KeptMember *
members_at(const ShortCounter *counter, uint64 place)
{
	return counter->ring + (place & (counter->ring_size - 1));
}

static inline const KeptCone *
cone_before(ShortCounter *counter, uint32 apex)
{
	KeptCone *kept = &counter->kept[apex & (counter->kept_count - 1)];

	if (kept->apex == apex && counter->next_place - kept->place <= counter->ring_size)
		return kept;

	const Cone *cone = cone_find(counter->finder, apex, BACKWARD);

	*kept = (KeptCone){.place = counter->next_place,
					   .apex = apex,
					   .is_by_distance = cone && cone->is_by_distance,
					   .is_too_large = cone == NULL,
					   .has_pairs = cone && cone->pair_count > 0};
	if (kept->has_pairs)
	{
		KeptMember *members = members_at(counter, kept->place);

		/* The search for an anchor must not find what an older cone has left in the ring. */
		if (!cone->is_by_distance)
			for (uint32 i = 0; i < (uint32) pg_leftmost_one_pos64(cone->members); i++)
				members[i].event = apex;
		counter->next_place += keep_members(cone, members);
	}
	return kept;
}

/* Step 2. Returns false if a cone is too large. */
static bool
sight_from_pairs(ShortCounter *counter, const Cone *cone)
{
	uint32 anchor = cone->event[0];
	Sighting *next = counter->ends[SHAPE_FORK];

	for (uint64 rest = counter->counts_pairs ? cone->open : 0; rest != 0;)
	{
		uint32 last = cone_take(&rest);
		uint32 activity = cone->activity[last];
		const KeptCone *kept = cone_before(counter, cone->event[last]);
		const KeptMember *members = members_at(counter, kept->place);

		if (kept->is_too_large)
			return false;
		if (!kept->has_pairs)
			continue;

		const KeptMember *own = members + (kept->is_by_distance ? kept->apex - anchor : 1);

		while (own->event != anchor)
			own++;
		for (uint64 partners = own->partners; partners != 0;)
			*next++ = (Sighting){members[cone_take(&partners)].activity, activity};
	}
	counter->ends[SHAPE_JOIN] = next;
	return true;
}

/* Returns NO_NODE if the pass does not count the episode, because its prefix is rare. */
static pg_attribute_always_inline uint32
node_of(const Pass *pass, ShortShape shape, uint32 a, Sighting seen)
{
	EpisodeTree *tree = pass->tree;
	uint32 node = pass->single[shape == SHAPE_JOIN ? Min(a, seen.b) : a];
	bool is_known = shape == SHAPE_JOIN || pass->known_stages > 1;

	if (shape != SHAPE_JOIN)
		node = tree_child(tree, node, seen.b, true, !is_known);
	else if (node != NO_NODE)
		node = tree_child(tree, node, Max(a, seen.b), false, false);
	if (is_known && !tree_is_frequent(tree, node))
		return NO_NODE;
	return shape == SHAPE_STEP ? node : tree_child(tree, node, seen.c, shape != SHAPE_FORK, true);
}

static inline int
place_of(ShortShape shape, uint32 a, Sighting seen)
{
	return shape == SHAPE_JOIN ? seen.b < a : ALONE;
}

/* Step 3. */
static pg_attribute_always_inline void
count_shape(const ShortCounter *counter, ShortShape shape, uint32 a, uint32 number)
{
	const Pass *pass = counter->pass;
	const Sighting *seen = shape == SHAPE_STEP ? counter->sightings : counter->ends[shape - 1];
	const Sighting *end = counter->ends[shape];
	Size activities = pass->activity_count;

	if (counter->table)
	{
		NodeCounter *cells = counter->table + ((Size) a * SHAPES + shape) * activities * activities;

		for (; seen < end; seen++)
		{
			NodeCounter *cell = &cells[seen->c * activities + seen->b];

			cell->support += cell->last_anchor != number + 1;
			cell->last_anchor = number + 1;
		}
		return;
	}
	for (; seen < end; seen++)
	{
		uint32 node = node_of(pass, shape, a, *seen);

		if (node != NO_NODE)
			tree_count(pass->tree, node, (Anchor){number, place_of(shape, a, *seen)});
	}
}

bool
short_counter_count(ShortCounter *counter, uint32 anchor)
{
	const Pass *pass = counter->pass;
	uint32 number = pass->earlier_events + anchor;
	const Cone *cone = cone_find(counter->finder, anchor, FORWARD);

	if (cone == NULL)
		return false;

	/* A member is seen alone, and at most once with each other member of two cones. */
	budget_reserve(pass->poset->budget, counter->sightings, counter->sighting_capacity,
				   (Size) word_count(cone->members) * 2 * WORD_MEMBERS + 1);
	sight_from_apex(counter, cone);
	if (!sight_from_pairs(counter, cone))
		return false;
	count_shape(counter, SHAPE_STEP, cone->activity[0], number);
	count_shape(counter, SHAPE_SERIAL, cone->activity[0], number);
	count_shape(counter, SHAPE_FORK, cone->activity[0], number);
	count_shape(counter, SHAPE_JOIN, cone->activity[0], number);
	effort_spend(pass->effort, counter->ends[SHAPE_JOIN] - counter->sightings);
	return true;
}

void
short_counter_end_case(ShortCounter *counter)
{
	const Pass *pass = counter->pass;
	Size activities = pass->activity_count;

	if (counter->table == NULL)
		return;
	for (Size cell = 0; cell < SHAPES * activities * activities * activities; cell++)
	{
		uint32 anchors = counter->table[cell].support;

		allow_cancel(cell);
		if (anchors == 0)
			continue;

		Size square = cell / (activities * activities);
		Sighting seen = {cell % activities, cell / activities % activities};
		ShortShape shape = square % SHAPES;
		uint32 a = square / SHAPES;
		uint32 node = node_of(pass, shape, a, seen);

		if (node != NO_NODE)
			tree_add_anchors(pass->tree, node, place_of(shape, a, seen), anchors);
	}
	budget_free(pass->poset->budget, counter->table);
	counter->table = NULL;
}
