/*
 * Events that are near in the order mostly have near numbers too. So for a stretch of the events,
 * this keeps which of the 63 on either side of each are before and after it. The span between two
 * events is then the intersection of two words, however many edges lead from one to the other.
 * A cone that may go further than those 63 is found by walking the edges (neighborhood.h).
 */
#include "postgres.h"

#include "episode/mine/cone.h"

#define FURTHEST (WORD_MEMBERS - 1)

/* The events that one reaches in one direction, with itself. */
typedef struct Reached
{
	uint64 from_low; /* itself is the lowest bit, and the furthest event the highest */
	uint64 from_high;
	uint32 longest_edge;
} Reached;

struct ConeFinder
{
	Neighborhood *near;
	bool finds_pairs;
	uint32 first; /* the stretch */
	uint32 end;
	Reached *reached[2]; /* by direction, and then from `first` */
	Size reached_capacity[2];
	Cone cones[2];
};

ConeFinder *
cone_finder_create(Neighborhood *near, bool finds_pairs)
{
	const Poset *poset = near->poset;
	ConeFinder *finder = budget_alloc0(poset->budget, sizeof(ConeFinder));

	finder->near = near;
	finder->finds_pairs = finds_pairs;
	for (OrderDirection direction = FORWARD; direction <= BACKWARD; direction++)
		finder->cones[direction].with = budget_array0(poset->budget, uint64, poset->activity_count);
	return finder;
}

void
cone_finder_free(ConeFinder *finder)
{
	Budget *budget = finder->near->poset->budget;

	for (OrderDirection direction = FORWARD; direction <= BACKWARD; direction++)
	{
		budget_free(budget, finder->reached[direction]);
		budget_free(budget, finder->cones[direction].with);
	}
	budget_free(budget, finder);
}

static pg_attribute_always_inline void
fill_stretch(ConeFinder *finder, OrderDirection direction)
{
	const Poset *poset = finder->near->poset;
	const Buckets *edges = direction == FORWARD ? &poset->after : &poset->before;
	uint32 first = finder->first;
	uint32 count = finder->end - first;

	budget_reserve(poset->budget, finder->reached[direction], finder->reached_capacity[direction],
				   count);

	Reached *reached = finder->reached[direction];

	for (uint32 done = 0; done < count; done++)
	{
		uint32 event = first + (direction == FORWARD ? count - 1 - done : done);
		Reached own = {cone_bit(0), cone_bit(FURTHEST), 0};

		for_each_in_bucket(next, *edges, event)
		{
			uint32 length = direction == FORWARD ? *next - event : event - *next;

			own.longest_edge = Max(own.longest_edge, length);
			if (length > Min(done, FURTHEST))
				continue;
			own.from_low |= reached[*next - first].from_low << length;
			own.from_high |= reached[*next - first].from_high >> length;
		}
		reached[event - first] = own;
	}
	effort_spend(finder->near->effort, edges->starts[finder->end] - edges->starts[first]);
}

void
cone_finder_begin_stretch(ConeFinder *finder, const PosetCase *one, uint32 first, uint32 end)
{
	finder->first = first - Min(first - one->first_event, FURTHEST);
	finder->end = end + Min(one->end_event - end, FURTHEST);
	fill_stretch(finder, FORWARD);
	fill_stretch(finder, BACKWARD);
}

/* Finds the times of the member's span, and says whether they fit. */
static inline bool
times_fit(Cone *cone, uint32 member, TimeRange times)
{
	for (uint64 rest = cone->span[member] ^ cone_bit(member); rest != 0;)
	{
		int nearest = pg_leftmost_one_pos64(rest);

		times = time_range_union(times, cone->times[nearest]);
		rest &= ~cone->span[nearest];
	}
	cone->times[member] = times;
	return time_range_fits(times);
}

static inline void
clear_cone(Cone *cone)
{
	for (uint64 rest = cone->members; rest != 0;)
		cone->with[cone->activity[cone_take(&rest)]] = 0;
	cone->members = cone->open = 0;
}

/* The caller has given the member its span and its times. */
static pg_attribute_always_inline void
add_member(Cone *cone, const Poset *poset, uint32 member, uint32 event, bool fits, bool is_open)
{
	uint32 activity = cone->activity[member] = poset->activity[event];

	cone->event[member] = event;
	if (unlikely(activity == NO_EPISODE_ACTIVITY))
		return;
	set_add_if(&cone->with[activity], member, fits, 1);
	set_add_if(&cone->members, member, fits, 1);
	set_add_if(&cone->open, member, is_open, 1);
}

/* Returns false if an edge leads from a span that has room to an event that is too far away. */
static pg_attribute_always_inline bool
find_in_stretch(ConeFinder *finder, Cone *cone, uint32 apex, OrderDirection direction)
{
	const Poset *poset = finder->near->poset;
	const Reached *onward = finder->reached[direction] + (apex - finder->first);
	const Reached *inward = finder->reached[!direction] + (apex - finder->first);
	int64 step = direction == FORWARD ? 1 : -1;
	uint32 max_span = poset->bounds.max_span;
	uint64 reach = onward->from_low;
	uint32 furthest = onward->longest_edge;

	for (uint64 rest = reach ^ cone_bit(0); rest != 0;)
	{
		uint32 member = cone_take(&rest);
		uint32 event = (uint32) (apex + step * member);
		uint64 span = reach & inward[step * member].from_high >> (FURTHEST - member);
		uint32 size = word_count(span);

		cone->span[member] = span;
		if (poset->time && !times_fit(cone, member, poset->time[event]))
		{
			rest &= ~(onward[step * member].from_low << member);
			continue;
		}

		/* Nothing fits beyond a span that is full. A branch could not predict which those are. */
		uint64 if_open = -(uint64) (size < max_span);

		rest &= ~(onward[step * member].from_low << member) | if_open;
		furthest = Max(furthest, (member + onward[step * member].longest_edge) & if_open);
		add_member(cone, poset, member, event, size <= max_span, size < max_span);
	}
	return furthest <= FURTHEST;
}

static bool
find_by_edges(ConeFinder *finder, Cone *cone, uint32 apex, OrderDirection direction)
{
	Neighborhood *near = finder->near;

	clear_cone(cone);
	if (!neighborhood_find_in_word(near, apex, direction))
		return false;
	for (uint32 member = 1; member < near->count; member++)
	{
		const Member *found = &near->members[member];

		cone->span[member] = *neighborhood_up_to(near, member, 1);
		if (near->poset->time)
			cone->times[member] = near->times[member];
		add_member(cone, near->poset, member, found->event, true,
				   found->size < near->poset->bounds.max_span);
	}
	return true;
}

static pg_attribute_always_inline void
find_pairs(Cone *cone, uint64 open, const Bounds *bounds)
{
	uint32 max_span = bounds->max_span;
	bool has_within = bounds->has_within;
	MemberPair *next = cone->pairs;

	for (uint64 rest = open; rest != 0;)
	{
		uint32 member = cone_take(&rest);
		uint64 span = cone->span[member];

		for (uint64 others = open & ~rest & ~span; others != 0;)
		{
			uint32 other = cone_take(&others);
			bool fits = word_count(span | cone->span[other]) <= max_span;

			if (has_within)
				fits &= time_range_fits(time_range_union(cone->times[member], cone->times[other]));
			*next = (MemberPair){other, member};
			next += fits;
		}
	}
	cone->pair_count = (uint32) (next - cone->pairs);
}

static pg_attribute_always_inline const Cone *
find(ConeFinder *finder, uint32 apex, OrderDirection direction)
{
	const Poset *poset = finder->near->poset;
	Cone *cone = &finder->cones[direction];

	clear_cone(cone);
	cone->event[0] = apex;
	cone->activity[0] = poset->activity[apex];
	cone->span[0] = cone_bit(0);
	if (poset->time)
		cone->times[0] = poset->time[apex];
	cone->is_by_distance = apex < finder->end && find_in_stretch(finder, cone, apex, direction);
	if (!cone->is_by_distance && !find_by_edges(finder, cone, apex, direction))
		return NULL;

	uint64 open = finder->finds_pairs ? cone->open : 0;

	find_pairs(cone, open, &poset->bounds);
	effort_spend(finder->near->effort,
				 1 + word_count(cone->members) + word_count(open) * word_count(open) / 8);
	return cone;
}

/* Where it may, the compiler makes one instruction of word_count(). */
#ifdef __x86_64__
static __attribute__((target("popcnt,bmi,bmi2"))) const Cone *
find_with_bit_instructions(ConeFinder *finder, uint32 apex, OrderDirection direction)
{
	return direction == FORWARD ? find(finder, apex, FORWARD) : find(finder, apex, BACKWARD);
}
#endif

const Cone *
cone_find(ConeFinder *finder, uint32 apex, OrderDirection direction)
{
	Assert(finder->near->poset->activity[apex] != NO_EPISODE_ACTIVITY && apex >= finder->first);
	Assert(direction == BACKWARD || apex < finder->end);
#ifdef __x86_64__
	if (__builtin_cpu_supports("popcnt") && __builtin_cpu_supports("bmi") &&
		__builtin_cpu_supports("bmi2"))
		return find_with_bit_instructions(finder, apex, direction);
#endif
	return find(finder, apex, direction);
}
