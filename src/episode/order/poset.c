#include "postgres.h"

#include "episode/order/poset.h"

/* Finds the clocks and the edges of one poset. */
typedef struct Linking
{
	const PosetMaker *maker;
	Poset *poset;
	uint32 *last_of_chain; /* its last event so far, plus 1 */
	uint32 *causes;        /* of the current event */
	Size cause_capacity;
	uint32 edge_count;
	Size edge_capacity;
} Linking;

PosetMaker *
poset_maker_create(const Causality *causality, Bounds bounds, Effort *effort)
{
	Budget *budget = causality->rows->budget;
	PosetMaker *maker = budget_alloc(budget, sizeof(PosetMaker));

	*maker =
		(PosetMaker){.causality = causality,
					 .bounds = bounds,
					 .effort = effort,
					 .event_of_row = budget_array0(budget, uint32, causality->rows->count),
					 .column_of_chain = budget_array0(budget, uint32, causality->chains.count),
					 .number_of_case = budget_array0(budget, uint32, causality->chains.case_count)};
	if (bounds.has_within)
		maker->time_of_row = time_ranges_of_rows(causality->rows, bounds.within);
	return maker;
}

/* Leaves in each case's end_event how many events it has. */
static void
count_cases(const PosetMaker *maker, Poset *poset, const uint32 *rows)
{
	const Chains *chains = &maker->causality->chains;

	poset->cases = budget_array0(poset->budget, PosetCase, Min(chains->case_count, poset->events));
	for (uint32 place = 0; place < poset->events; place++)
	{
		uint32 chain = chains->of_row[rows[place]];
		uint32 *number = &maker->number_of_case[chains->case_of[chain]];

		allow_cancel(place);
		if (*number == 0)
			*number = ++poset->case_count;

		PosetCase *its_case = &poset->cases[*number - 1];

		its_case->end_event++;
		if (maker->column_of_chain[chain] == 0)
			maker->column_of_chain[chain] = ++its_case->chain_count;
	}
}

/* Returns how many chains there are. */
static uint32
place_cases(Poset *poset)
{
	uint32 events = 0;
	uint32 chains = 0;

	for (PosetCase *one = poset->cases; one < poset->cases + poset->case_count; one++)
	{
		one->first_event = events;
		one->first_chain = chains;
		one->is_total = true;
		events += one->end_event;
		chains += one->chain_count;
		one->end_event = one->first_event;
		poset->most_chains = Max(poset->most_chains, one->chain_count);
	}
	return chains;
}

static void
number_events(const PosetMaker *maker, Poset *poset, const uint32 *rows)
{
	const Chains *chains = &maker->causality->chains;

	poset->row = budget_array(poset->budget, uint32, poset->events);
	poset->activity = budget_array(poset->budget, uint32, poset->events);
	if (poset->bounds.has_within)
		poset->time = budget_array(poset->budget, TimeRange, poset->events);
	for (uint32 place = 0; place < poset->events; place++)
	{
		uint32 row = rows[place];
		uint32 number = maker->number_of_case[chains->case_of[chains->of_row[row]]] - 1;
		uint32 event = poset->cases[number].end_event++;

		allow_cancel(place);
		Assert(maker->event_of_row[row] == 0);
		maker->event_of_row[row] = event + 1;
		poset->row[event] = row;
		poset->activity[event] = maker->causality->rows->rows[row].activity;
		if (poset->time)
			poset->time[event] = maker->time_of_row[row];
	}
}

/* `previous` is the event before this one in its chain, plus 1, or 0. */
static uint32
gather_causes(Linking *linking, uint32 event, uint32 previous)
{
	const Causality *causality = linking->maker->causality;
	const RowLinks *links = &causality->links[linking->poset->row[event]];
	uint32 count = 0;

	budget_reserve(linking->poset->budget, linking->causes, linking->cause_capacity,
				   (Size) links->cause_count + 1);
	for (uint32 nth = 0; nth < links->cause_count; nth++)
	{
		uint32 cause = linking->maker->event_of_row[causality->causes[links->first_cause + nth]];

		Assert(cause <= event);
		if (cause > 0)
			linking->causes[count++] = cause - 1;
	}
	if (previous > 0)
		linking->causes[count++] = previous - 1;
	return count;
}

static inline void
add_edge(Linking *linking, uint32 cause)
{
	Buckets *before = &linking->poset->before;

	if (unlikely(linking->edge_count == PG_UINT32_MAX))
		causality_refuse_too_many();
	budget_reserve(linking->poset->budget, before->items, linking->edge_capacity,
				   (Size) linking->edge_count + 1);
	before->items[linking->edge_count++] = cause;
}

/* The compiler makes vector instructions of the inner loop. */
static inline void
merge_clock(uint32 *restrict clock, const uint32 *restrict known, Size columns)
{
	Size column = 0;

	for (; column + 4 <= columns; column += 4)
		for (Size i = 0; i < 4; i++)
			clock[column + i] = Max(clock[column + i], known[column + i]);
	for (; column < columns; column++)
		clock[column] = Max(clock[column], known[column]);
}

/*
 * Returns the place of the event's vector clock. Its causes are merged from the latest down, so one
 * that the clock already covers is implied by a later one, and gets no edge.
 */
static Size
link_event(Linking *linking, uint32 event, uint32 previous, uint32 columns)
{
	Poset *poset = linking->poset;
	uint32 count = gather_causes(linking, event, previous);
	uint32 *causes = linking->causes;

	if (count == 0)
		return EMPTY_CLOCK;
	if (count == 1 && poset->column[causes[0]] == poset->column[event])
	{
		add_edge(linking, causes[0]);
		return poset->clock_place[causes[0]];
	}

	uint32 *clock = poset->clocks + poset->clock_entries;
	uint32 latest = 0;

	poset->clock_entries += columns;
	memset(clock, 0, columns * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
		latest = Max(latest, causes[i]);
	while (count > 0)
	{
		uint32 left = 0;

		merge_clock(clock, poset_clock(poset, latest), columns);
		clock[poset->column[latest]] = latest + 1;
		add_edge(linking, latest);
		effort_spend(linking->maker->effort, (columns + count) / 4);
		latest = 0;
		for (uint32 i = 0; i < count; i++)
		{
			uint32 cause = causes[left] = causes[i];
			uint32 is_left = clock[poset->column[cause]] <= cause;

			left += is_left;
			latest = Max(latest, cause & -is_left);
		}
		count = left;
	}
	return clock - poset->clocks;
}

static void
link_case(Linking *linking, PosetCase *one, uint32 *chain_of_event)
{
	Poset *poset = linking->poset;
	const PosetMaker *maker = linking->maker;

	for (uint32 event = one->first_event; event < one->end_event; event++)
	{
		uint32 chain = maker->causality->chains.of_row[poset->row[event]];

		poset->column[event] = maker->column_of_chain[chain] - 1;
		chain_of_event[event] = one->first_chain + poset->column[event];

		uint32 *last = &linking->last_of_chain[chain_of_event[event]];

		poset->clock_place[event] = link_event(linking, event, *last, one->chain_count);
		*last = event + 1;
		poset->before.starts[event + 1] = linking->edge_count;
		if (one->is_total && event > one->first_event)
			one->is_total =
				poset_is_before(poset, event - 1, event) &&
				!(poset->time && poset->time[event].latest < poset->time[event - 1].latest);
		maker->effort->events_done++;
		allow_cancel(event);

		/*
		 * A case of one chain takes no steps here, since a poset of only such cases has no links.
		 */
		effort_spend(maker->effort, one->chain_count > 1);
	}
}

/* A counting sort, as in buckets_fill(). */
static void
reverse_edges(Poset *poset)
{
	const Buckets *before = &poset->before;
	uint32 edges = before->starts[poset->events];
	uint32 *starts = budget_array0(poset->budget, uint32, (Size) poset->events + 2);
	uint32 *items = budget_array(poset->budget, uint32, edges);

	for (uint32 edge = 0; edge < edges; edge++)
	{
		allow_cancel(edge);
		starts[before->items[edge] + 2]++;
	}
	for (uint32 event = 0; event < poset->events; event++)
		starts[event + 2] += starts[event + 1];
	for (uint32 event = 0; event < poset->events; event++)
	{
		allow_cancel(event);
		for_each_in_bucket(cause, *before, event)
			items[starts[*cause + 1]++] = event;
	}
	poset->after = (Buckets){starts, items};
}

/* Only an event that has a cause besides its chain's previous row can need a clock of its own. */
static void
allocate_clocks(const Causality *causality, Poset *poset)
{
	Size entries = poset->most_chains;

	for (const PosetCase *one = poset->cases; one < poset->cases + poset->case_count; one++)
		for (uint32 event = one->first_event; event < one->end_event; event++)
		{
			allow_cancel(event);
			entries +=
				(Size) (causality->links[poset->row[event]].cause_count > 0) * one->chain_count;
		}
	poset->clock_place = budget_array(poset->budget, Size, poset->events);
	poset->clocks = budget_array(poset->budget, uint32, entries);
	poset->clock_entries = poset->most_chains;
	memset(poset->clocks, 0, poset->clock_entries * sizeof(uint32));
}

static void
link_events(const PosetMaker *maker, Poset *poset, uint32 chain_count)
{
	Budget *budget = poset->budget;
	uint32 *chain_of_event = budget_array(budget, uint32, poset->events);
	Linking linking = {.maker = maker,
					   .poset = poset,
					   .last_of_chain = budget_array0(budget, uint32, chain_count)};

	effort_phase(maker->effort, "finding the vector clocks", FEWER_ORIGINS_HINT);
	allocate_clocks(maker->causality, poset);
	poset->column = budget_array(budget, uint32, poset->events);
	poset->before.starts = budget_array(budget, uint32, (Size) poset->events + 1);
	poset->before.starts[0] = 0;
	budget_reserve(budget, poset->before.items, linking.edge_capacity, poset->events);
	for (uint32 number = 0; number < poset->case_count; number++)
		link_case(&linking, &poset->cases[number], chain_of_event);
	poset->chains = buckets_fill(budget, chain_of_event, NULL, poset->events, chain_count);
	budget_free(budget, chain_of_event);
	budget_free(budget, linking.last_of_chain);
	budget_free(budget, linking.causes);
	reverse_edges(poset);
}

Poset *
poset_make(const PosetMaker *maker, const uint32 *rows, uint32 count, Budget *budget)
{
	const Chains *chains = &maker->causality->chains;
	Poset *poset = budget_alloc(budget, sizeof(Poset));

	*poset = (Poset){.budget = budget,
					 .bounds = maker->bounds,
					 .events = count,
					 .activity_count = maker->causality->rows->activity_count};
	count_cases(maker, poset, rows);

	uint32 chain_count = place_cases(poset);

	number_events(maker, poset, rows);
	if (poset->most_chains > 1)
		link_events(maker, poset, chain_count);
	for (uint32 place = 0; place < count; place++)
	{
		uint32 chain = chains->of_row[rows[place]];

		allow_cancel(place);
		maker->event_of_row[rows[place]] = 0;
		maker->column_of_chain[chain] = 0;
		maker->number_of_case[chains->case_of[chain]] = 0;
	}
	return poset;
}
