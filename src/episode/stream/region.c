/*
 * Why a region is enough.
 *
 * An event counts for an episode if it starts a minimal occurrence, and the spans that hold the
 * event decide that. So a change alters what an event counts for only if some span holds both, and
 * a region must hold every span of such an event. Any other event of the region counts the same
 * with and without the change, and so cancels out, even where the region's border makes its count
 * wrong.
 *
 * The span of several stages is connected by direct edges, of which it has fewer than max_span, and
 * its times are less than `within` apart. A single stage has only events that are concurrent.
 *
 * A region need not hold all that is between two of its events, so its order is taken from their
 * clocks. It reaches one edge further than the spans do. A span that it cuts is then too large to
 * fit, even without the events that it lacks.
 */
#include "postgres.h"

#include "base/containers/number_order.h"
#include "episode/stream/region.h"

/* A region of so many events is quick, however small the window is. */
#define SPARE_EVENTS 200

Region
region_create(KeptEvents *kept, Stretch window, Effort *effort, uint64 most_steps, Budget *budget)
{
	return (Region){.kept = kept,
					.window = window,
					.effort = effort,
					.most_steps = most_steps,
					.budget = budget,
					.members = pair_table_create(budget)};
}

void
region_add(Region *region, uint32 event)
{
	bool is_member = true;

	effort_spend(region->effort, 1);
	if (event >= region->window.first && event < region->window.end)
		(void) pairs_insert(region->members, event, &is_member);
	if (!is_member)
		event_list_add(&region->events, event, region->budget);
}

void
region_add_case(Region *region, uint32 event)
{
	const EventList *chains = &kept_case_of(region->kept, event)->chains;

	if (pairs_lookup(region->members, event))
		return;
	for (const uint32 *chain = chains->items; chain < chains->items + chains->count; chain++)
	{
		EventList *list = &region->kept->chains[*chain].events;

		for (uint32 at = event_list_from(list, region->window.first);
			 event_list_at(list, at) < region->window.end; at++)
			region_add(region, list->items[at]);
	}
}

bool
region_is_too_large(const Region *region)
{
	return region->effort->steps > region->most_steps ||
		   region->events.count > (region->window.end - region->window.first) / 4 + SPARE_EVENTS;
}

/* Says whether two spans can lead from the earlier time to the later one. */
static bool
is_in_reach(const Bounds *bounds, Moment earlier, Moment later)
{
	if (!bounds->has_within)
		return true;

	Moment middle = moment_add(earlier, bounds->within);

	return moment_is_before(later, middle) ||
		   moment_is_before(later, moment_add(middle, bounds->within));
}

void
region_spread_along_edges(Region *region)
{
	const KeptEvents *kept = region->kept;
	const Bounds *bounds = &kept->rules.bounds;
	Moment earliest = LAST_MOMENT;
	Moment latest = NO_MOMENT;
	uint32 at = 0;

	for (uint32 changed = 0; changed < region->events.count; changed++)
	{
		Moment time = kept->events[region->events.items[changed]].time;

		earliest = moment_is_before(time, earliest) ? time : earliest;
		latest = moment_is_before(latest, time) ? time : latest;
	}
	for (uint64 steps = 2 * (uint64) bounds->max_span - 1; steps > 0 && at < region->events.count;
		 steps--)
		for (uint32 end = region->events.count; at < end; at++)
		{
			if (region_is_too_large(region))
				return;

			uint32 event = region->events.items[at];
			const LinkedEvent *its = &kept->events[event];

			if (!is_in_reach(bounds, its->time, earliest) ||
				!is_in_reach(bounds, latest, its->time))
				continue;
			for (uint32 edge = its->first_cause; edge < kept_causes_end(kept, event); edge++)
				region_add(region, kept->edges[edge].cause);
			for (uint32 edge = its->last_effect; edge != NO_EDGE; edge = kept->edges[edge].earlier)
				region_add(region, kept->edges[edge].effect);
		}
}

static void
add_concurrent(Region *region, uint32 event)
{
	KeptEvents *kept = region->kept;
	const EventList *chains = &kept_case_of(kept, event)->chains;
	Vantage from = {kept, region->window, event};

	effort_spend(region->effort, chains->count);
	for (const uint32 *chain = chains->items; chain < chains->items + chains->count; chain++)
	{
		EventList *list = &kept->chains[*chain].events;

		if (*chain == kept->events[event].chain)
			continue;
		for (uint32 at = concurrent_first(&from, list), end = concurrent_end(&from, list); at < end;
			 at++)
			region_add(region, list->items[at]);
	}
}

void
region_spread_to_concurrent(Region *region)
{
	uint32 at = 0;

	for (int steps = 2; steps > 0; steps--)
		for (uint32 end = region->events.count; at < end && !region_is_too_large(region); at++)
			add_concurrent(region, region->events.items[at]);
}

/* The rows of a region name each chain and case by its number, and have their events' as seq. */
static uint32
name_of_number(EventRows *rows, uint32 number)
{
	return name_set_add(&rows->names, (Value){.data = (char *) &number, .length = sizeof(number)});
}

static void
add_row(const KeptEvents *kept, EventRows *rows, uint32 event)
{
	EventRow *row = rows_add(rows);

	allow_cancel(rows->count);
	row->seq = event;
	row->time = kept->events[event].time;
	row->activity = kept->events[event].activity;
	row->origin = name_of_number(rows, kept->events[event].chain);
	row->case_id = name_of_number(rows, kept_chain_of(kept, event)->case_id);
}

static void
add_entry(const KeptEvents *kept, EventRows *rows, uint32 cause)
{
	const uint32 *chain = &kept->events[cause].chain;

	rows_add_clock_entry((Value){.data = (const char *) chain, .length = sizeof(*chain)}, cause,
						 rows);
}

static EventRows *
begin_rows(const Region *region, uint32 count, uint32 activity_count)
{
	EventRows *rows = rows_create(region->budget, region->effort->progress);

	rows->shape = region->kept->shape;
	rows->shape.has_seq = rows->shape.has_origins = true;
	rows->activity_count = activity_count;
	budget_reserve(rows->budget, rows->rows, rows->capacity, count);
	return rows;
}

static Poset *
poset_of(const Region *region, EventRows *rows)
{
	OrderRules rules = {.bounds = region->kept->rules.bounds};
	Poset *poset = ordering_whole_poset(ordering_run(rows, &rules, region->effort), region->budget);

	for (uint32 event = 0; event < poset->events; event++)
		poset->row[event] = (uint32) rows->rows[poset->row[event]].seq;
	budget_free(region->budget, rows->rows);
	budget_free(region->budget, rows->entries);
	return poset;
}

Poset *
region_poset(Region *region, Stretch only, uint32 activity_count)
{
	const KeptEvents *kept = region->kept;
	const EventList *events = &region->events;
	EventRows *rows = begin_rows(region, events->count, activity_count);

	numbers_sort(events->items, events->count);
	for (const uint32 *event = events->items; event < events->items + events->count; event++)
	{
		const uint32 *clock = kept->clocks + kept->events[*event].clock;

		if (*event < only.first || *event >= only.end)
			continue;
		add_row(kept, rows, *event);
		effort_spend(region->effort, clock[0]);
		for (uint32 column = 0; column < clock[0]; column++)
			if (clock[1 + column] > only.first)
				add_entry(kept, rows, clock[1 + column] - 1);
	}
	return poset_of(region, rows);
}

/* A window has all that is between two of its events, so the edges give its order. */
Poset *
region_whole_poset(Region *region, uint32 activity_count)
{
	const KeptEvents *kept = region->kept;
	Stretch window = region->window;
	EventRows *rows = begin_rows(region, window.end - window.first, activity_count);

	for (uint32 event = window.first; event < window.end; event++)
	{
		add_row(kept, rows, event);
		for (uint32 edge = kept->events[event].first_cause; edge < kept_causes_end(kept, event);
			 edge++)
		{
			uint32 cause = kept->edges[edge].cause;

			if (cause >= window.first && kept->events[cause].chain != kept->events[event].chain)
				add_entry(kept, rows, cause);
		}
	}
	return poset_of(region, rows);
}
