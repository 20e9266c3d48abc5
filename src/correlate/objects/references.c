#include "postgres.h"

#include "common/hashfn.h"

#include "correlate/objects/references.h"

/* Values are sampled in runs of so many, so that most have their true neighbours. */
#define RUN_VALUES 16

enum
{
	TO,
	FROM,
	SIDES
};

/* A shared value's first row in each column, and the time of that. */
typedef struct SharedValue
{
	uint32 row[SIDES];
	int64 time[SIDES];
} SharedValue;

typedef struct ReferenceTest
{
	ObjectSearch *search;
	int columns[SIDES];
	uint32 shared;
	uint32 beside;       /* cells of `from` in rows that have `to` */
	uint32 equal;        /* those of them whose value is there too */
	SharedValue *values; /* a sample, by their time in `to` */
	uint32 count;
	uint32 *rows;  /* that those have, ascending */
	uint32 *slots; /* for each of the rows, its value's place times SIDES, plus the side */
} ReferenceTest;

static void
compare_within_rows(ReferenceTest *reference, const Labelling *cells, uint32 first_of_from)
{
	Budget *budget = reference->search->budget;
	uint32 *row_after = budget_array0(budget, uint32, cells->instances);

	for (uint32 i = first_of_from, other = 0; i < cells->count; i++)
	{
		uint32 row = cells->events[i];

		allow_cancel(i);
		for (; other < first_of_from && cells->events[other] <= row; other++)
			row_after[cells->labels[other]] = cells->events[other] + 1;
		reference->beside += other > 0 && cells->events[other - 1] == row;
		reference->equal += row_after[cells->labels[i]] == row + 1;
	}
	budget_free(budget, row_after);
}

/* The values of `to` have the first labels, in the order in which they come. */
static void
sample_values(ReferenceTest *reference, const Labelling *cells, uint32 first_of_from)
{
	Budget *budget = reference->search->budget;
	uint32 *row_in_from = budget_array(budget, uint32, cells->instances);
	uint64 threshold = ((uint64) SCREENED_EVENTS / SIDES << 32) / reference->shared;
	Size capacity = 0;

	memset(row_in_from, 0xFF, cells->instances * sizeof(uint32));
	for (uint32 i = cells->count; i-- > first_of_from;)
	{
		allow_cancel(i);
		row_in_from[cells->labels[i]] = cells->events[i];
	}
	for (uint32 i = 0, next_label = 0, met = 0; i < first_of_from; i++)
	{
		allow_cancel(i);
		if (cells->labels[i] != next_label)
			continue;

		uint32 row = row_in_from[next_label++];

		/* A value that first comes in one row in both columns would agree in every witness. */
		if (row == NO_VALUE || murmurhash32(met++ / RUN_VALUES) >= threshold ||
			row == cells->events[i])
			continue;
		budget_reserve(budget, reference->values, capacity, reference->count + 1);
		reference->values[reference->count++] = (SharedValue){.row = {cells->events[i], row}};
	}
	budget_free(budget, row_in_from);
}

static int
compare_slots(const void *x, const void *y, void *state)
{
	const SharedValue *values = state;
	uint32 a = values[*(const uint32 *) x / SIDES].row[*(const uint32 *) x % SIDES];
	uint32 b = values[*(const uint32 *) y / SIDES].row[*(const uint32 *) y % SIDES];

	return (a > b) - (a < b);
}

/* The log is read by rows that ascend. */
static void
list_rows(ReferenceTest *reference)
{
	uint32 count = reference->count * SIDES;

	for (uint32 i = 0; i < count; i++)
		reference->slots[i] = i;
	qsort_interruptible(reference->slots, count, sizeof(uint32), compare_slots, reference->values);
	for (uint32 i = 0; i < count; i++)
		reference->rows[i] =
			reference->values[reference->slots[i] / SIDES].row[reference->slots[i] % SIDES];
}

static int
compare_times(const void *x, const void *y, void *unused)
{
	const SharedValue *a = x;
	const SharedValue *b = y;

	for (int side = 0; side < SIDES; side++)
	{
		if (a->time[side] != b->time[side])
			return a->time[side] < b->time[side] ? -1 : 1;
		if (a->row[side] != b->row[side])
			return a->row[side] < b->row[side] ? -1 : 1;
	}
	return 0;
}

static void
order_values(ReferenceTest *reference)
{
	const ObjectSearch *search = reference->search;
	uint32 count = reference->count * SIDES;
	int64 *times = budget_array(search->budget, int64, count);

	list_rows(reference);
	encoded_log_sort_keys(search->log, search->time, reference->rows, count, times);
	for (uint32 i = 0; i < count; i++)
		reference->values[reference->slots[i] / SIDES].time[reference->slots[i] % SIDES] = times[i];
	budget_free(search->budget, times);
	qsort_interruptible(reference->values, reference->count, sizeof(SharedValue), compare_times,
						NULL);
	list_rows(reference);
}

/* Whether most of the failures that chance gives in so many tries are gone, and not by luck. */
static bool
beats_chance(double failures, double by_chance, double tries)
{
	return failures < by_chance / 2 &&
		   by_chance - failures > margin_for_noise(by_chance * (tries - by_chance) / tries + 1);
}

typedef enum Testimony
{
	NO_TESTIMONY,
	TESTIFIES_AGAINST,
	TESTIFIES_FOR
} Testimony;

/* `seen` has the witness's values by slot. */
static Testimony
weigh_witness(const ReferenceTest *reference, const uint32 *seen, bool is_determined)
{
	uint32 tries = 0;
	uint32 differ = 0;
	uint32 differ_from_next = 0;
	uint32 differ_from_last = 0;

	for (Size last = NO_VALUE, i = 0; i < (Size) reference->count * SIDES; i += SIDES)
	{
		if (seen[i + TO] == NO_VALUE || seen[i + FROM] == NO_VALUE)
			continue;
		if (last != NO_VALUE)
		{
			tries++;
			differ += seen[i + TO] != seen[i + FROM];
			differ_from_next += seen[last + TO] != seen[i + FROM];
			differ_from_last += seen[i + TO] != seen[last + FROM];
		}
		last = i;
	}
	if (tries <= SLIGHT * reference->count)
		return NO_TESTIMONY;
	if (beats_chance(differ, Min(differ_from_next, differ_from_last), tries))
		return TESTIFIES_FOR;
	return is_determined && differ > tries / 2 ? TESTIFIES_AGAINST : NO_TESTIMONY;
}

static Testimony
hear_witnesses(const ReferenceTest *reference)
{
	const ObjectSearch *search = reference->search;
	uint32 count = reference->count * SIDES;
	uint32 *by_row = budget_array(search->budget, uint32, count);
	uint32 *by_slot = budget_array(search->budget, uint32, count);
	uint64 determined = search->rows[reference->columns[TO]].determines;
	Testimony strongest = NO_TESTIMONY;

	for (int i = 0; i < search->witness_count && strongest != TESTIFIES_FOR; i++)
	{
		int witness = search->witnesses[i];

		if (witness == reference->columns[TO] || witness == reference->columns[FROM])
			continue;
		encoded_log_ids(search->log, witness, reference->rows, count, by_row);
		for (uint32 place = 0; place < count; place++)
			by_slot[reference->slots[place]] = by_row[place];

		/* An invoice and its payment may differ in their amounts, but hardly in their customers. */
		Testimony testimony =
			weigh_witness(reference, by_slot,
						  (determined >> i & 1) && search->looks[witness].likeness != UNLIKE_IDS);

		strongest = Max(strongest, testimony);
	}
	budget_free(search->budget, by_row);
	budget_free(search->budget, by_slot);
	return strongest;
}

/*
 * Tests the third way of references.h. To see how often a value would come too early by chance,
 * each is also compared with the value that lies half the sample away.
 */
static bool
follows(const ReferenceTest *reference)
{
	const ObjectSearch *search = reference->search;
	const uint32 *distinct = search->log->profile.distinct;
	const SharedValue *values = reference->values;
	int from = reference->columns[FROM];
	uint32 count = reference->count;
	uint32 early = 0;
	uint32 early_by_chance = 0;
	uint32 in_order = 0;

	for (uint32 i = 0; i < count; i++)
	{
		early += values[i].time[FROM] < values[i].time[TO];
		early_by_chance += values[i].time[FROM] < values[(i + count / 2) % count].time[TO];
		in_order += i == 0 || values[i - 1].time[FROM] <= values[i].time[FROM];
	}

	bool is_counter = !search->looks[from].has_holes &&
					  (is_nearly_all(in_order, count) ||
					   !is_nearly_all(reference->shared, distinct[reference->columns[TO]]));

	return !is_counter && is_nearly_all(reference->shared, distinct[from]) &&
		   is_nearly_all(count - early, count) && beats_chance(early, early_by_chance, count) &&
		   reference->beside - reference->equal <= SLIGHT * search->log->profile.cells[from];
}

/*
 * A slower counter has each value after a faster one too, but the later the greater the value.
 * Returns 0 if the lag grows by a tenth of the time that passes.
 */
static double
closeness(const ReferenceTest *reference)
{
	double lags[2] = {0};
	double times[2] = {0};
	uint32 counts[2] = {0};

	for (uint32 i = 0; i < reference->count; i++)
	{
		const int64 *time = reference->values[i].time;
		int half = i >= reference->count / 2;

		if (time[TO] == NO_SORT_KEY || time[FROM] == NO_SORT_KEY)
			continue;
		lags[half] += Max((double) time[FROM] - (double) time[TO], 0);
		times[half] += (double) time[TO];
		counts[half]++;
	}
	if (counts[0] == 0 || counts[1] == 0 ||
		lags[1] / counts[1] - lags[0] / counts[0] >
			2 * SLIGHT * (times[1] / counts[1] - times[0] / counts[0]))
		return 0;
	return 1 / (1 + (lags[0] + lags[1]) / (counts[0] + counts[1]));
}

static double
strength_across_rows(ReferenceTest *reference)
{
	Budget *budget = reference->search->budget;

	reference->rows = budget_array(budget, uint32, (Size) reference->count * SIDES);
	reference->slots = budget_array(budget, uint32, (Size) reference->count * SIDES);
	order_values(reference);

	Testimony testimony = hear_witnesses(reference);

	budget_free(budget, reference->rows);
	budget_free(budget, reference->slots);
	if (testimony == TESTIFIES_FOR)
		return PLAIN_REFERENCE;
	return testimony == NO_TESTIMONY && follows(reference) ? closeness(reference) : 0;
}

double
reference_strength(ObjectSearch *search, int from, int to, uint32 shared)
{
	ReferenceTest reference = {search, {[TO] = to, [FROM] = from}, .shared = shared};
	Labelling cells = object_search_cells(search, reference.columns, SIDES);

	compare_within_rows(&reference, &cells, search->log->profile.cells[to]);
	sample_values(&reference, &cells, search->log->profile.cells[to]);
	budget_free(search->budget, cells.events);

	double strength = 0;

	if (reference.equal > reference.beside / 2 && reference.equal > margin_for_noise(1))
		strength = PLAIN_REFERENCE;
	else if (reference.count > 0)
		strength = strength_across_rows(&reference);
	budget_free(search->budget, reference.values);
	return strength;
}
