#include "postgres.h"

#include "episode/neighborhood.h"

typedef struct Edge
{
	uint32 from;
	uint32 to;
} Edge;

Neighborhood *
neighborhood_create(const Poset *poset, Effort *effort)
{
	Neighborhood *near = budget_alloc(poset->budget, sizeof(Neighborhood));

	*near = (Neighborhood){.poset = poset,
						   .effort = effort,
						   .base = 1,
						   .event_marks = budget_array0(poset->budget, uint64, poset->events),
						   .activity_marks =
							   budget_array0(poset->budget, uint64, poset->activity_count)};
	return near;
}

void
neighborhood_free(Neighborhood *near)
{
	void *parts[] = {near->members, near->times,          near->later, near->event_marks,
					 near->edges,   near->activity_marks, near->joins, near};
	Budget *budget = near->poset->budget;

	for (Size i = 0; i < lengthof(parts); i++)
		budget_free(budget, parts[i]);
}

static void
make_room(Neighborhood *near)
{
	Budget *budget = near->poset->budget;
	Size members = (Size) near->words * WORD_MEMBERS;

	budget_free(budget, near->members);
	budget_free(budget, near->times);
	budget_free(budget, near->later);
	near->members = budget_array(budget, Member, members);
	near->times = budget_array(budget, TimeRange, members);
	near->later = budget_array(budget, uint64, (members + 1) * 2 * near->words);
	near->word_capacity = near->words;
}

static inline uint32
member_of(const Neighborhood *near, uint64 mark)
{
	return mark >= near->base ? (uint32) (mark - near->base) : NO_MEMBER;
}

static inline void
add_edge(const Neighborhood *near, Edge **edges, Size *count, Size *capacity, Edge edge)
{
	budget_reserve(near->poset->budget, *edges, *capacity, *count + 1);
	(*edges)[(*count)++] = edge;
}

/* What is up to it must be in place, but for itself. */
static pg_attribute_always_inline void
add_member(Neighborhood *near, uint32 event, uint32 size, int words)
{
	uint32 member = near->count++;
	uint32 activity = near->poset->activity[event];
	uint32 same = NO_MEMBER;

	set_add(neighborhood_up_to(near, member), member);
	set_clear(neighborhood_after(near, member), words);
	near->event_marks[event] = near->base + member;
	if (activity != NO_ACTIVITY)
	{
		same = member_of(near, near->activity_marks[activity]);
		near->activity_marks[activity] = near->base + member;
	}
	if (same != NO_MEMBER && member >= (uint32) near->first_width &&
		(same < (uint32) near->first_width || set_has(near->rivals, same)))
		set_add(near->rivals, member);
	near->members[member] = (Member){event, activity, size, same};
}

static inline bool
is_after_first_stage(const Neighborhood *near, uint32 event)
{
	for (int first = 0; first < near->first_width; first++)
		if (poset_is_before(near->poset, near->members[first].event, event))
			return true;
	return false;
}

/*
 * Gathers what is before the event, as the next member. Returns false unless `from` is the last of
 * its edges' members and none of them is still to come, so that it joins only once.
 */
static pg_attribute_always_inline bool
gather(Neighborhood *near, uint32 event, uint32 from, int words)
{
	const Buckets *before = &near->poset->before;
	uint64 *up_to = neighborhood_up_to(near, near->count);

	effort_spend(near->effort, (uint64) buckets_size(before, event) * words);
	for (uint32 at = before->starts[event]; at < before->starts[event + 1]; at++)
	{
		uint32 cause = before->items[at];
		uint32 member = member_of(near, near->event_marks[cause]);

		if (member == from)
			continue;
		if (member == NO_MEMBER ? is_after_first_stage(near, cause) : member > from)
			return false;
		if (member == NO_MEMBER)
		{
			add_edge(near, &near->joins, &near->join_count, &near->join_capacity,
					 (Edge){cause, near->count});
			continue;
		}
		set_union(up_to, up_to, neighborhood_up_to(near, member), words);
		add_edge(near, &near->edges, &near->edge_count, &near->edge_capacity,
				 (Edge){member, near->count});
		if (near->poset->time)
			near->times[near->count] =
				time_range_union(near->times[near->count], near->times[member]);
	}
	return true;
}

static pg_attribute_always_inline void
try_to_add(Neighborhood *near, uint32 event, uint32 from, uint64 first_stage, int words)
{
	const Poset *poset = near->poset;
	uint32 member = near->count;
	uint64 *up_to = neighborhood_up_to(near, member);
	TimeRange *times = &near->times[member];
	Size edge_count = near->edge_count;
	Size join_count = near->join_count;
	uint32 size = near->members[from].size + 1;
	bool fits = true;

	set_copy(up_to, neighborhood_up_to(near, from), words);
	if (poset->time)
		*times = time_range_union(near->times[from],
								  (TimeRange){poset->time[event], poset->time[event]});
	if (buckets_size(&poset->before, event) > 1)
	{
		fits = gather(near, event, from, words);
		if (near->edge_count > edge_count)
			size = set_count(up_to, words) + word_count(first_stage & ~up_to[0]) + 1;
	}

	/* One that is after only a part of the first stage needs room for one that is after it all. */
	bool is_later = (first_stage & ~up_to[0]) == 0;

	if (!fits || size + !is_later > poset->bounds.max_span ||
		(poset->time && !bounds_fit_times(&poset->bounds, times->earliest, times->latest)))
	{
		near->edge_count = edge_count;
		near->join_count = join_count;
		return;
	}
	add_edge(near, &near->edges, &near->edge_count, &near->edge_capacity, (Edge){from, member});
	add_member(near, event, size, words);
	if (is_later)
		set_add(near->later, member);
}

static pg_attribute_always_inline void
begin(Neighborhood *near, const uint32 *first_stage, int words)
{
	const Moment *time = near->poset->time;

	near->base += near->count;
	near->count = 0;
	near->edge_count = near->join_count = 0;
	near->rivals = near->later + words;
	near->sets = near->rivals + words;
	set_clear(near->later, words);
	set_clear(near->rivals, words);
	for (int first = 0; first < near->first_width; first++)
	{
		set_clear(neighborhood_up_to(near, first), words);
		add_member(near, first_stage[first], near->first_width, words);
	}
	if (time == NULL)
		return;

	TimeRange all = {time[first_stage[0]], time[first_stage[0]]};

	for (int first = 1; first < near->first_width; first++)
		all =
			time_range_union(all, (TimeRange){time[first_stage[first]], time[first_stage[first]]});
	for (int first = 0; first < near->first_width; first++)
		near->times[first] = all;
}

/* Returns false if the members outgrow the words. */
static pg_attribute_always_inline bool
find_in_words(Neighborhood *near, const uint32 *first_stage, int words)
{
	const Buckets *after = &near->poset->after;
	uint64 first_bits = PG_UINT64_MAX >> (WORD_MEMBERS - near->first_width);

	begin(near, first_stage, words);
	for (uint32 from = 0; from < near->count; from++)
	{
		uint32 event = near->members[from].event;

		if (near->members[from].size >= near->poset->bounds.max_span)
			continue;
		effort_spend(near->effort, (uint64) buckets_size(after, event) * (words + 2));
		for (uint32 at = after->starts[event]; at < after->starts[event + 1]; at++)
		{
			if (unlikely(near->count == (uint32) words * WORD_MEMBERS))
				return false;
			try_to_add(near, after->items[at], from, first_bits, words);
		}
	}

	/* The edges are in the order of their ends, so each end's set is whole when it is passed on. */
	for (Size at = near->edge_count; at-- > 0;)
	{
		uint64 *later = neighborhood_after(near, near->edges[at].from);

		set_union(later, later, neighborhood_after(near, near->edges[at].to), words);
		set_add(later, near->edges[at].to);
	}
	return true;
}

void
neighborhood_find(Neighborhood *near, const uint32 *first_stage, int width)
{
	near->first_width = width;

	/* It is mostly as large as the last. */
	for (near->words = (int) (near->count / WORD_MEMBERS) + 1;; near->words *= 2)
	{
		if (unlikely(near->words > near->word_capacity))
			make_room(near);
		if (near->words == 1 ? find_in_words(near, first_stage, 1)
							 : find_in_words(near, first_stage, near->words))
			return;
	}
}

/*
 * Walks back from each join, as far as the span has room. An event's mark holds the most room with
 * which it was reached; without max_span there is always the same.
 */
void
neighborhood_partners(Neighborhood *near, Partners *partners)
{
	const Poset *poset = near->poset;
	uint32 anchor = near->members[0].event;
	bool has_span = poset->bounds.max_span != PG_UINT32_MAX;
	uint32 most_room = 0;

	partners->count = 0;
	near->base += near->count;
	for (Edge *join = near->joins; join < near->joins + near->join_count; join++)
	{
		join->to = has_span ? poset->bounds.max_span - near->members[join->to].size : 1;
		most_room = Max(most_room, join->to);
	}
	for (Size next = 0; next < near->join_count; next++)
	{
		uint32 event = near->joins[next].from;
		uint32 room = near->joins[next].to;
		uint64 mark = near->event_marks[event];

		effort_spend(near->effort, 2);
		if (room == 0 || mark >= near->base + room || poset_is_before(poset, event, anchor) ||
			!poset_are_close(poset, event, anchor))
			continue;
		if (mark < near->base)
			partners_add(partners, event, poset->budget);
		near->event_marks[event] = near->base + room;
		if (room == 1 && has_span)
			continue;
		for (uint32 at = poset->before.starts[event]; at < poset->before.starts[event + 1]; at++)
			add_edge(near, &near->joins, &near->join_count, &near->join_capacity,
					 (Edge){poset->before.items[at], room - has_span});
	}
	near->base += (uint64) most_room + 1;
}
