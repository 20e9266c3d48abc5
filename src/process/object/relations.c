/*
 * An object's neighbours are the objects of other types in its events. They are counted in three
 * steps, none of which lists the related pairs of a large event.
 *
 * 1. Each event sends each of its objects a row, with the keys of its neighbours there. That is
 *    linear for an order with thousands of items. For thousands of two types it would not be, so
 *    such an event is kept in memory (large_events.h), and the rows only name it.
 *
 * 2. The rows of each object meet in one process, which drops the neighbours that repeat. An object
 *    that is in no large event is then done.
 *
 * 3. The others are sorted by their lists of large events, the largest first, and the leader walks
 *    those lists as a trie. It keeps the union of the events on its path, so a large event is read
 *    once for each distinct list of larger ones that it follows, and not once for each object.
 *
 * Memory: the rows go through the engine's batches and its sort. One object's distinct neighbours
 * must fit in memory, and so must the large events.
 */
#include "postgres.h"

#include "base/containers/number_order.h"
#include "engine/exec/row_groups.h"
#include "engine/exec/row_sort.h"
#include "process/object/large_events.h"
#include "process/object/relations.h"

/*
 * An event is large if its objects have more neighbours there than the first of these on average,
 * while there is memory to spare. With more than the second, it is large in any case.
 */
#define MANY_NEIGHBOURS 32
#define TOO_MANY_NEIGHBOURS 512

/* It begins the body of a row for an object. Packed keys follow. */
typedef struct Neighbours
{
	uint32 count;       /* 0 if the event is large */
	uint32 large_event; /* its number */
} Neighbours;

/* The body of a row to be sorted is an array of these, the first of which is the object itself. */
typedef struct Neighbour
{
	uint32 type;
	uint32 member; /* its number among the objects of large events, or NO_VALUE */
} Neighbour;

/* Counts objects by type. They must be removed in the reverse of the order in which they came. */
typedef struct TypeTally
{
	uint32 *counts;
	uint32 *types; /* whose counts are not 0 */
	uint32 type_count;
} TypeTally;

typedef struct Relater
{
	Links *links;
	Budget *budget;
	Batches *batches;
	LargeEvents large;
	TypeTally tally;
	pairs_hash *most; /* from an object's type and its neighbours' to the most of those */

	/* For one event or object. */
	char *list;
	Size list_capacity;
	Dictionary neighbours;
	uint32 *ranks;
	Size rank_capacity;
} Relater;

static inline uint32
type_of_key(Value key)
{
	return object_key_split(key, &(Value){0});
}

static inline void
tally_add(TypeTally *tally, uint32 type)
{
	if (tally->counts[type]++ == 0)
		tally->types[tally->type_count++] = type;
}

static inline void
tally_remove(TypeTally *tally, uint32 type)
{
	if (--tally->counts[type] == 0)
		tally->type_count--;
}

static void
tally_clear(TypeTally *tally)
{
	while (tally->type_count > 0)
		tally->counts[tally->types[--tally->type_count]] = 0;
}

static void
note_most(pairs_hash *most, uint64 types, uint32 count)
{
	bool is_known;
	PairEntry *entry = pairs_insert(most, types, &is_known);

	entry->value = is_known ? Max(entry->value, count) : count;
}

/* The tally holds the neighbours of an object of this type, and perhaps others of its own type. */
static void
note_tally(Relater *relater, uint32 type)
{
	const TypeTally *tally = &relater->tally;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < tally->type_count; i++)
		if (tally->types[i] != type)
			note_most(relater->most, pair_key(type, tally->types[i]),
					  tally->counts[tally->types[i]]);
}

static void
send_to_type(Relater *relater, const ObjectEvent *event, uint32 type)
{
	Neighbours header = {event->count - event->of_type[type], 0};
	Size bytes = sizeof(header);

	for (uint32 i = 0; i < event->count; i++)
	{
		allow_cancel(i + 1);
		if (links_type_of(relater->links, &event->links[i]) == type)
			continue;
		budget_reserve(relater->budget, relater->list, relater->list_capacity,
					   ROW_ALIGN(bytes + value_packed_size(event->objects[i])));
		bytes = value_pack(relater->list + bytes, event->objects[i]) - relater->list;
	}
	memcpy(relater->list, &header, sizeof(header));
	memset(relater->list + bytes, 0, ROW_ALIGN(bytes) - bytes);
	for (uint32 i = 0; i < event->count; i++)
	{
		allow_cancel(i + 1);
		if (links_type_of(relater->links, &event->links[i]) == type)
			memcpy(keyed_row_body(
					   batches_add(relater->batches, event->objects[i], ROW_ALIGN(bytes), 0)),
				   relater->list, ROW_ALIGN(bytes));
	}
}

static bool
is_large(const Relater *relater, const ObjectEvent *event, uint64 neighbours)
{
	const Links *links = relater->links;
	Size room = links->memory / 8 / links->workers->processes / LARGE_EVENT_BYTES_PER_LINK;
	bool fits = relater->large.own_links + event->count <= room;

	return neighbours > (uint64) event->count * (fits ? MANY_NEIGHBOURS : TOO_MANY_NEIGHBOURS);
}

static void
send_neighbours(const ObjectEvent *event, void *state)
{
	Relater *relater = state;
	TypeTally *present = &relater->tally;
	uint64 neighbours = 0;

	for (uint32 i = 0; i < event->count; i++)
	{
		uint32 type = links_type_of(relater->links, &event->links[i]);

		tally_add(present, type);
		neighbours += event->count - event->of_type[type];
	}
	if (is_large(relater, event, neighbours))
	{
		large_events_add(&relater->large, event, relater->budget);
		for (uint32 i = 0; i < event->count; i++)
		{
			allow_cancel(i);
			*(Neighbours *) keyed_row_body(
				batches_add(relater->batches, event->objects[i], sizeof(Neighbours), 0)) =
				(Neighbours){0, event->number};
		}
	}
	else
		for (uint32 i = 0; neighbours > 0 && i < present->type_count; i++)
			send_to_type(relater, event, present->types[i]);
	tally_clear(present);
}

static void
add_neighbours(Relater *relater, const Neighbours *header)
{
	const char *next = (const char *) (header + 1);
	Value keys[DICTIONARY_BATCH];
	uint32 numbers[DICTIONARY_BATCH];

	for (uint32 first = 0; first < header->count; first += DICTIONARY_BATCH)
	{
		uint32 count = Min(header->count - first, DICTIONARY_BATCH);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < count; i++)
			next = value_unpack(next, &keys[i]);
		dictionary_add(&relater->neighbours, keys, (int) count, numbers);
	}
}

/* The row's key is the ranks of the object's large events. */
static void
add_for_trie(Relater *relater, RowSort *sorted, uint32 type, uint32 rank_count)
{
	const Dictionary *neighbours = &relater->neighbours;
	Value ranks = {.data = (const char *) relater->ranks, .length = rank_count * sizeof(uint32)};

	numbers_sort(relater->ranks, rank_count);

	Neighbour *listed = keyed_row_body(
		row_sort_add(sorted, ranks, ((Size) neighbours->count + 1) * sizeof(Neighbour), 0));

	listed[0] = (Neighbour){type, NO_VALUE};
	for (uint32 i = 0; i < neighbours->count; i++)
	{
		Value key = dictionary_value(neighbours, i);

		allow_cancel(i + 1);
		listed[i + 1] =
			(Neighbour){type_of_key(key), dictionary_find(&relater->large.objects, key)};
	}
}

/* Takes the group that `objects` is at. */
static void
relate_object(Relater *relater, RowGroups *objects, RowSort *sorted)
{
	uint32 type = 0;
	uint32 rank_count = 0;

	for (const KeyedRow *row; (row = row_groups_next_row(objects));)
	{
		const Neighbours *header = keyed_row_body(row);

		type = type_of_key(keyed_row_key(row));
		add_neighbours(relater, header);
		if (header->count > 0)
			continue;
		budget_reserve(relater->budget, relater->ranks, relater->rank_capacity, rank_count + 1);
		relater->ranks[rank_count++] = large_events_rank(&relater->large, header->large_event);
	}
	if (rank_count > 0)
		add_for_trie(relater, sorted, type, rank_count);
	for (uint32 i = 0; rank_count == 0 && i < relater->neighbours.count; i++)
		tally_add(&relater->tally, type_of_key(dictionary_value(&relater->neighbours, i)));
	note_tally(relater, type);
	tally_clear(&relater->tally);
	dictionary_restart(&relater->neighbours);
}

/* Any order will do in which lists that begin alike lie together. */
static int
compare_lists(const KeyedRow *a, const KeyedRow *b, void *unused)
{
	return value_compare(keyed_row_key(a), keyed_row_key(b));
}

static RowSort *
relate_objects(Relater *relater)
{
	Workers *workers = relater->links->workers;
	Size memory = relater->links->memory;
	RowGroups *objects =
		row_groups_open(batch_queue_open(workers, relater->batches, false, (RowFixer){0}),
						relater->budget, memory / 6, true);
	RowSort *sorted =
		row_sort_create(workers, (RowComparison){.compare = compare_lists}, memory / 6);
	uint64 done = 0;

	dictionary_init(&relater->neighbours, relater->budget, dictionary_random_seed());
	workers_phase(workers, "relating the objects", "objects");
	for (RowGroup group; row_groups_next(objects, &group); progress_step(workers->progress, done++))
		relate_object(relater, objects, sorted);
	dictionary_free(&relater->neighbours);
	row_groups_close(objects);
	(void) row_sort_finish(sorted);
	return sorted;
}

/* The union of the large events on a path of the trie, which the Relater's tally counts. */
typedef struct Trie
{
	uint32 *path; /* ranks */
	uint32 depth;
	uint32 *covers; /* by member: how many of those events have it */
	uint32 *types;  /* by member */
} Trie;

static void
follow_list(Relater *relater, Trie *trie, const uint32 *ranks, uint32 count)
{
	const LargeEvents *large = &relater->large;
	uint32 shared = 0;

	while (shared < Min(trie->depth, count) && trie->path[shared] == ranks[shared])
		shared++;
	while (trie->depth > shared)
	{
		const LargeEvent *event = &large->events[trie->path[--trie->depth]];

		CHECK_FOR_INTERRUPTS();
		for (Size i = event->first + event->count; i-- > event->first;)
			if (--trie->covers[large->members[i]] == 0)
				tally_remove(&relater->tally, trie->types[large->members[i]]);
	}
	for (; trie->depth < count; trie->depth++)
	{
		const LargeEvent *event = &large->events[trie->path[trie->depth] = ranks[trie->depth]];

		CHECK_FOR_INTERRUPTS();
		for (Size i = event->first; i < event->first + event->count; i++)
			if (trie->covers[large->members[i]]++ == 0)
				tally_add(&relater->tally, trie->types[large->members[i]]);
	}
}

static inline bool
is_outside(const Trie *trie, Neighbour neighbour)
{
	return neighbour.member == NO_VALUE || trie->covers[neighbour.member] == 0;
}

static void
walk_trie(Relater *relater, RowSort *sorted)
{
	const Dictionary *members = &relater->large.objects;
	Progress *progress = relater->links->workers->progress;
	Trie trie = {.path = budget_array(relater->budget, uint32, relater->large.count),
				 .covers = budget_array0(relater->budget, uint32, members->count),
				 .types = budget_array(relater->budget, uint32, members->count)};
	const KeyedRow *row;

	for (uint32 member = 0; member < members->count; member++)
		trie.types[member] = type_of_key(dictionary_value(members, member));
	progress_phase(progress, "relating the objects of large events", "objects");
	for (uint64 done = 0; (row = row_sort_next(sorted)); progress_step(progress, done++))
	{
		const Neighbour *listed = keyed_row_body(row);
		Size count = keyed_row_body_bytes(row) / sizeof(Neighbour);

		follow_list(relater, &trie, (const uint32 *) keyed_row_key(row).data,
					row->key_length / sizeof(uint32));
		for (Size i = 1; i < count; i++)
			if (is_outside(&trie, listed[i]))
				tally_add(&relater->tally, listed[i].type);
		note_tally(relater, listed->type);
		for (Size i = count - 1; i > 0; i--)
			if (is_outside(&trie, listed[i]))
				tally_remove(&relater->tally, listed[i].type);
	}
}

static void
merge_in_leader(Relater *relater)
{
	Workers *workers = relater->links->workers;
	Size count = 0;
	PairEntry *own = budget_array0(relater->budget, PairEntry,
								   workers->own == LEADER ? 0 : relater->most->members);
	pairs_iterator entries;
	Size bytes;

	pairs_start_iterate(relater->most, &entries);
	for (const PairEntry *entry;
		 workers->own != LEADER && (entry = pairs_iterate(relater->most, &entries));)
		own[count++] = *entry;

	PairEntry *all = workers_concatenate(workers, own, count * sizeof(PairEntry), &bytes);

	for (Size i = 0; workers->own == LEADER && i < bytes / sizeof(PairEntry); i++)
	{
		allow_cancel(i);
		note_most(relater->most, all[i].key, all[i].value);
	}
	budget_free(relater->budget, own);
	budget_free(relater->budget, all);
}

static int
compare_relations(const void *x, const void *y, void *unused)
{
	const TypeRelation *a = x;
	const TypeRelation *b = y;
	int order = compare_numbers(&a->type_a, &b->type_a, NULL);

	return order != 0 ? order : compare_numbers(&a->type_b, &b->type_b, NULL);
}

static TypeRelation *
list_relations(const Relater *relater, uint32 *count)
{
	TypeRelation *relations =
		budget_array(relater->budget, TypeRelation, relater->most->members / 2);
	pairs_iterator entries;

	pairs_start_iterate(relater->most, &entries);
	for (const PairEntry *entry; (entry = pairs_iterate(relater->most, &entries));)
	{
		uint32 a = (uint32) (entry->key >> 32);
		uint32 b = (uint32) entry->key;

		allow_cancel(*count);
		if (a < b)
			relations[(*count)++] = (TypeRelation){
				a, b, entry->value, pairs_lookup(relater->most, pair_key(b, a))->value};
	}
	qsort_interruptible(relations, *count, sizeof(TypeRelation), compare_relations, NULL);
	return relations;
}

TypeRelation *
relations_find(Links *links, uint32 *count)
{
	Budget *budget = links->budget;
	bool is_leader = links->workers->own == LEADER;
	Relater relater = {.links = links,
					   .budget = budget,
					   .batches = batches_create(links->workers, batches_size(links->memory / 4)),
					   .tally = {.counts = budget_array0(budget, uint32, links->types.count),
								 .types = budget_array(budget, uint32, links->types.count)},
					   .most = pair_table_create(budget)};

	links_fold_events(links, send_neighbours, &relater);
	batches_finish(relater.batches);
	budget_free(budget, relater.list);
	large_events_share(&relater.large, links->workers);

	RowSort *sorted = relate_objects(&relater);

	if (is_leader)
		walk_trie(&relater, sorted);
	row_sort_free(sorted);
	merge_in_leader(&relater);
	*count = 0;
	return is_leader ? list_relations(&relater, count) : NULL;
}
