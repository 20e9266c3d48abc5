#include "postgres.h"

#include "base/memory/progress.h"
#include "episode/span/span_parts.h"

static inline int
compare_places(const Span *a, const Span *b)
{
	int order = value_compare_null_last(a->service, b->service);

	return order != 0 ? order : value_compare_null_last(a->host, b->host);
}

static inline int
compare_ids(const Span *a, const Span *b)
{
	int order = a->trace_id.data == b->trace_id.data ? 0 : value_compare(a->trace_id, b->trace_id);

	return order != 0 ? order : value_compare(a->id, b->id);
}

/* Returns 0 for two parts of one span. */
static inline int
compare_spans(const Span *a, const Span *b)
{
	int order = compare_ids(a, b);

	if (order == 0)
		order = a->is_apart - b->is_apart;
	return order == 0 && a->is_apart ? compare_places(a, b) : order;
}

static inline int
compare_parts(const Span *a, const Span *b)
{
	int order = compare_spans(a, b);

	if (order == 0)
		order = instant_compare_null_last(a->started, b->started);
	return order != 0 ? order : (a > b) - (a < b);
}

#define ST_SORT sort_parts
#define ST_ELEMENT_TYPE SpanPointer
#define ST_COMPARE(a, b) compare_parts(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
is_client(const Span *part)
{
	return value_is_in_any_case(part->kind, "client");
}

/* Says whether this part shows that its service and host have a span besides the id's keeper. */
static bool
stands_apart(const Span *part, const Span *keeper)
{
	if (value_is_in_any_case(part->kind, "server"))
		return is_client(keeper) || compare_places(part, keeper) != 0;
	return part->started != NO_INSTANT && part->service.data && keeper->service.data &&
		   span_values_differ(part->service, keeper->service);
}

/* Takes the parts of one id, by their starts, and sorts them into their spans. */
static void
set_apart(Span **parts, uint32 count)
{
	const Span *keeper = parts[0];

	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		parts[i]->is_apart = true;
		if (!is_client(keeper) && is_client(parts[i]))
			keeper = parts[i];
	}
	sort_parts(parts, count);
	for (uint32 first = 0, end; first < count; first = end)
	{
		bool has_own_span = false;
		bool is_at_keeper = compare_places(parts[first], keeper) == 0;

		for (end = first; end < count && compare_places(parts[first], parts[end]) == 0; end++)
		{
			allow_cancel(end);
			has_own_span |= stands_apart(parts[end], keeper);
		}
		for (uint32 i = first; i < end; i++)
			parts[i]->is_apart = has_own_span && !(is_at_keeper && is_client(parts[i]));
	}
	sort_parts(parts, count);
}

static void
fill(Value *gap, Value given)
{
	if (gap->data == NULL)
		*gap = given;
}

static void
add_part(Span *whole, Span *part)
{
	fill(&whole->parent_id, part->parent_id);
	fill(&whole->service, part->service);
	fill(&whole->host, part->host);
	fill(&whole->name, part->name);
	fill(&whole->kind, part->kind);

	/* The end of a part that starts later is that of a repeated delivery, and not of this one. */
	if (whole->ended == NO_INSTANT &&
		(part->started == whole->started || part->started == NO_INSTANT))
		whole->ended = part->ended;
	whole->failed |= part->failed;
	part->next_part = whole->next_part;
	whole->next_part = part;
}

static Span *
find_span(Span *const *spans, uint32 count, const Span *wanted)
{
	for (uint32 low = 0, high = count; low < high;)
	{
		uint32 middle = low + (high - low) / 2;
		int order = compare_spans(spans[middle], wanted);

		if (order == 0)
			return spans[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static Span *
find_parent(Span *const *spans, uint32 count, const Span *child, bool is_any_apart)
{
	Span wanted = *child;
	Span *found = NULL;

	wanted.is_apart = false;
	if (child->is_apart && value_is_in_any_case(child->kind, "server"))
		found = find_span(spans, count, &wanted);
	if (found && is_client(found))
		return found;
	if (child->parent_id.data == NULL)
		return NULL;
	wanted.id = child->parent_id;
	wanted.is_apart = true;
	found = is_any_apart ? find_span(spans, count, &wanted) : NULL;
	wanted.is_apart = false;
	return found ? found : find_span(spans, count, &wanted);
}

uint32
span_parts_join(Span **spans, uint32 count)
{
	uint32 whole = 0;
	bool is_any_apart = false;

	sort_parts(spans, count);
	for (uint32 first = 0, end; first < count; first = end)
	{
		for (end = first + 1; end < count && compare_ids(spans[first], spans[end]) == 0; end++)
			allow_cancel(end);
		if (end - first > 1)
			set_apart(spans + first, end - first);
		for (uint32 i = first; i < end; i++)
		{
			allow_cancel(i);
			is_any_apart |= spans[i]->is_apart;
			if (i > first && compare_spans(spans[whole - 1], spans[i]) == 0)
				add_part(spans[whole - 1], spans[i]);
			else
				spans[whole++] = spans[i];
		}
	}
	for (uint32 i = 0; i < whole; i++)
	{
		allow_cancel(i);
		spans[i]->parent = find_parent(spans, whole, spans[i], is_any_apart);
	}
	return whole;
}
