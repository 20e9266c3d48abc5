#include "postgres.h"

#include "base/containers/union_find.h"
#include "correlate/suggest/labelling.h"

/* A labelling is kept for reuse only while the budget has room for so many more. */
#define ROOM_FOR_A_SPARE 32

Labeller
labeller_create(const EncodedLog *log)
{
	Budget *budget = log->workers->budget;

	return (Labeller){
		.log = log, .budget = budget, .number_of_id = budget_array0(budget, uint32, log->id_count)};
}

uint32
labeller_renumber(Labeller *labeller, uint32 *ids, Size count)
{
	uint32 *number_of_id = labeller->number_of_id;
	uint32 id_count = labeller->log->id_count;

	if (Min(count, id_count) > PG_UINT32_MAX - labeller->numbered)
	{
		memset(number_of_id, 0, id_count * sizeof(uint32));
		labeller->numbered = 0;
	}

	uint32 earlier = labeller->numbered;
	uint32 last = earlier;

	for (Size i = 0; i < count; i++)
	{
		allow_cancel(i);
		if (ids[i] == NO_VALUE)
			continue;

		uint32 number = number_of_id[ids[i]];

		if (number <= earlier)
			number = number_of_id[ids[i]] = ++last;
		ids[i] = number - earlier - 1;
	}
	labeller->numbered = last;
	return last - earlier;
}

/* Reuses a spare if one fits, since fresh pages from the kernel cost more than filling them. */
static Labelling
allocate(Labeller *labeller, Size capacity)
{
	Labelling *spares = labeller->spares;
	Labelling *fitting = NULL;

	for (Labelling *spare = spares; spare < spares + labeller->spare_count; spare++)
		if (spare->capacity >= capacity && (!fitting || spare->capacity < fitting->capacity))
			fitting = spare;
	if (fitting == NULL && labeller->spare_count > 0)
		budget_free(labeller->budget, spares[--labeller->spare_count].events);

	uint32 *events =
		fitting ? fitting->events : budget_array(labeller->budget, uint32, 2 * capacity);
	Labelling taken = {.events = events,
					   .labels = events + capacity,
					   .capacity = fitting ? fitting->capacity : capacity};

	if (fitting)
		*fitting = spares[--labeller->spare_count];
	return taken;
}

void
labelling_free(Labeller *labeller, Labelling *labelling)
{
	Size bytes = 2 * labelling->capacity * sizeof(uint32);

	if (labeller->spare_count < MOST_SPARES &&
		budget_remaining(labeller->budget) / ROOM_FOR_A_SPARE > bytes)
		labeller->spares[labeller->spare_count++] = *labelling;
	else
		budget_free(labeller->budget, labelling->events);
}

/* Labels each event by the root of its label, with the roots numbered by their first events. */
static void
number_roots(Budget *budget, Labelling *labelling, uint32 *forest, uint32 label_count)
{
	uint32 *number_of_root = budget_array0(budget, uint32, label_count);
	uint32 last = 0;

	/* A parent comes before its child, so it points at its root already. */
	for (uint32 label = 0; label < label_count; label++)
		forest[label] += forest[label - forest[label]];
	for (uint32 i = 0, count = labelling->count; i < count; i++)
	{
		uint32 label = labelling->labels[i];
		uint32 *number = &number_of_root[label - forest[label]];

		allow_cancel(i);
		if (*number == 0)
			*number = ++last;
		labelling->labels[i] = *number - 1;
	}
	labelling->instances = last;
	budget_free(budget, number_of_root);
}

static void
append_rest(Labelling *to, const Labelling *from, uint32 first, uint32 first_label)
{
	uint32 rest = from->count - first;

	memcpy(to->events + to->count, from->events + first, rest * sizeof(uint32));
	for (uint32 i = 0; i < rest; i++)
		to->labels[to->count + i] = first_label + from->labels[first + i];
	to->count += rest;
}

/* An event in both lists joins its two labels. Those of `b` count from `first_of_b`. */
static Labelling
merge(Labeller *labeller, const Labelling *a, const Labelling *b, uint32 first_of_b)
{
	Budget *budget = labeller->budget;
	uint32 label_count = Max(a->instances, first_of_b + b->instances);
	uint32 *forest = budget_array0(budget, uint32, label_count);
	Labelling both = allocate(labeller, Min((Size) a->count + b->count, labeller->log->events));
	Labelling x = *a;
	Labelling y = *b;
	uint32 count = 0;
	uint32 i = 0;
	uint32 j = 0;

	for (; i < x.count && j < y.count; count++)
	{
		uint32 in_x = x.events[i];
		uint32 in_y = y.events[j];
		uint32 of_x = x.labels[i];
		uint32 of_y = first_of_b + y.labels[j];

		allow_cancel(count);
		if (in_x == in_y)
			union_find_join(forest, of_y, of_x);
		both.events[count] = Min(in_x, in_y);
		both.labels[count] = in_x <= in_y ? of_x : of_y;
		i += in_x <= in_y;
		j += in_y <= in_x;
	}
	both.count = count;
	append_rest(&both, &x, i, 0);
	append_rest(&both, &y, j, first_of_b);
	number_roots(budget, &both, forest, label_count);
	budget_free(budget, forest);
	return both;
}

Labelling
labelling_of_either(Labeller *labeller, const Labelling *a, const Labelling *b)
{
	return merge(labeller, a, b, a->instances);
}

/* Keeps the events whose label is wanted, or with no `is_wanted` those that have a label. */
static void
keep_labels(Labelling *side, const bool *is_wanted)
{
	uint32 kept = 0;

	for (uint32 i = 0, count = side->count; i < count; i++)
	{
		uint32 label = side->labels[i];

		allow_cancel(i);
		side->events[kept] = side->events[i];
		side->labels[kept] = label;
		kept += label != NO_VALUE && (is_wanted == NULL || is_wanted[label]);
	}
	side->count = kept;
}

/* Replaces each label with one for the pair of it and the event's value of the attribute. */
static void
extend_tuples(Labeller *labeller, Dictionary *tuples, Labelling *side, const Attribute *attribute)
{
	uint32 *ids = budget_array(labeller->budget, uint32, side->count);

	encoded_log_ids(labeller->log, encoded_log_column(labeller->log, attribute), side->events,
					side->count, ids);
	dictionary_add_pairs(tuples, side->labels, ids, side->count, side->labels);
	budget_free(labeller->budget, ids);
	keep_labels(side, NULL);
}

static bool *
find_labels(Budget *budget, const Labelling *side)
{
	bool *is_held = budget_array0(budget, bool, side->instances);

	for (uint32 i = 0; i < side->count; i++)
	{
		allow_cancel(i);
		is_held[side->labels[i]] = true;
	}
	return is_held;
}

static Labelling
join_sides(Labeller *labeller, Labelling *left, Labelling *right)
{
	Budget *budget = labeller->budget;
	bool *is_in_left = find_labels(budget, left);
	bool *is_in_right = find_labels(budget, right);

	keep_labels(left, is_in_right);
	keep_labels(right, is_in_left);
	budget_free(budget, is_in_left);
	budget_free(budget, is_in_right);
	return merge(labeller, left, right, 0);
}

/* Each side is labelled by its values, or tuples of them. The right side of keys is empty. */
static Labelling
label_alternative(Labeller *labeller, const List *atoms)
{
	const EncodedLog *log = labeller->log;
	const AtomicRule *first = linitial(atoms);
	bool is_key = rule_keys_of_atoms(atoms) != NIL;
	int left_column = encoded_log_column(log, first->left);
	int right_column = encoded_log_column(log, first->right);
	uint32 left_cells = log->profile.cells[left_column];
	uint32 right_cells = is_key ? 0 : log->profile.cells[right_column];
	Labelling left = allocate(labeller, (Size) left_cells + right_cells);
	Labelling right = {.count = right_cells,
					   .events = left.events + left_cells,
					   .labels = left.labels + left_cells};
	ListCell *cell;

	left.count = left_cells;
	encoded_log_cells(log, left_column, left.events, left.labels);
	if (!is_key)
		encoded_log_cells(log, right_column, right.events, right.labels);
	left.instances = labeller_renumber(labeller, left.labels, (Size) left_cells + right_cells);
	for_each_from(cell, atoms, 1)
	{
		const AtomicRule *atom = lfirst(cell);
		Dictionary tuples;

		dictionary_init(&tuples, labeller->budget, dictionary_random_seed());
		extend_tuples(labeller, &tuples, &left, atom->left);
		extend_tuples(labeller, &tuples, &right, atom->right);
		left.instances = tuples.count;
		dictionary_free(&tuples);
	}
	if (is_key)
		return left;
	right.instances = left.instances;

	Labelling joined = join_sides(labeller, &left, &right);

	labelling_free(labeller, &left);
	return joined;
}

Labelling
labelling_of_rule(Labeller *labeller, const Rule *rule)
{
	Labelling whole = label_alternative(labeller, linitial(rule->alternatives));
	ListCell *alternative;

	for_each_from(alternative, rule->alternatives, 1)
	{
		Labelling before = whole;
		Labelling part = label_alternative(labeller, lfirst(alternative));

		whole = labelling_of_either(labeller, &before, &part);
		labelling_free(labeller, &before);
		labelling_free(labeller, &part);
	}
	return whole;
}

bool
labelling_is_equal(const Labelling *a, const Labelling *b)
{
	return a->count == b->count && memcmp(a->events, b->events, a->count * sizeof(uint32)) == 0 &&
		   memcmp(a->labels, b->labels, a->count * sizeof(uint32)) == 0;
}

uint64
labelling_hash(const Labelling *labelling)
{
	Size bytes = labelling->count * sizeof(uint32);

	return XXH3_64bits_withSeed(labelling->labels, bytes, XXH3_64bits(labelling->events, bytes));
}
