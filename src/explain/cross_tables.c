#include "postgres.h"

#include "explain/cross_tables.h"

/* The processes add up their tables once for so many tallies. */
#define BATCH_TALLIES 65536

/* So many features are read together, so that no addition waits for the one before it. */
#define TOGETHER 4

#define STRETCH_CASES 65536

typedef struct Crossing
{
	const Feature *other;
	Tally *table; /* by the other's bin, and then by the lead's */
} Crossing;

static pg_attribute_always_inline void
cross_dense(const Outcomes *outcomes, const Lead *lead, const Crossing *crossings, int count)
{
	const Tally *tallies = outcomes->tallies;
	const uint8 *rows = lead->codes;
	const uint8 *columns[TOGETHER];
	Tally *tables[TOGETHER];
	Size height = lead->bins;

	for (int c = 0; c < count; c++)
	{
		columns[c] = crossings[c].other->codes;
		tables[c] = crossings[c].table;
	}
	for (Size first = 0; first < outcomes->count; first += STRETCH_CASES)
	{
		Size end = Min(first + STRETCH_CASES, outcomes->count);

		CHECK_FOR_INTERRUPTS();
		for (Size i = first; i < end; i++)
		{
			Tally tally = tallies[i];
			Size row = rows[i];

#pragma GCC unroll 4
			for (int c = 0; c < count; c++)
				tables[c][columns[c][i] * height + row] += tally;
		}
	}
}

static void
cross_sparse(const Outcomes *outcomes, const Lead *lead, Crossing crossing)
{
	const Feature *other = crossing.other;
	const uint32 *cases = other->cases ? other->cases : lead->cases;
	Size count = other->cases ? other->count : lead->count;
	const uint8 *rows = lead->codes;
	bool skips = lead->cases != NULL; /* only then is the branch easy to guess */

	for (Size first = 0; first < count; first += STRETCH_CASES)
	{
		Size end = Min(first + STRETCH_CASES, count);

		CHECK_FOR_INTERRUPTS();
		for (Size i = first; i < end; i++)
			if (rows[cases[i]] >= skips)
				crossing.table[other->codes[other->cases ? i : cases[i]] * lead->bins +
							   rows[cases[i]]] += outcomes->tallies[cases[i]];
	}
}

static void
cross_batch(const Outcomes *outcomes, const Lead *lead, Feature *const *others, int count,
			Tally *tables)
{
	Crossing waiting[TOGETHER];
	int waiting_count = 0;

	for (int i = 0; i < count; tables += lead->bins * others[i++]->bins)
	{
		if (others[i]->cases || lead->cases)
			cross_sparse(outcomes, lead, (Crossing){others[i], tables});
		else
			waiting[waiting_count++] = (Crossing){others[i], tables};
		if (waiting_count == TOGETHER)
		{
			cross_dense(outcomes, lead, waiting, TOGETHER);
			waiting_count = 0;
		}
	}
	if (waiting_count == 3)
		cross_dense(outcomes, lead, waiting, 3);
	else if (waiting_count == 2)
		cross_dense(outcomes, lead, waiting, 2);
	else if (waiting_count == 1)
		cross_dense(outcomes, lead, waiting, 1);
}

/* Bin 0 of either feature may not have been counted, so it is what the other bins leave. */
static void
accumulate(const Lead *lead, const Feature *other, Tally *table, Tally *sums)
{
	int bins = other->bins;

	for (int column = 1; column < bins; column++)
	{
		Tally *tallies = table + column * lead->bins;

		tallies[0] = other->tallies[column];
		for (int row = 1; row < lead->bins; row++)
			tallies[0] -= tallies[row];
	}
	memset(sums, 0, (bins + 1) * sizeof(Tally));
	for (int row = 0; row < lead->bins; row++)
	{
		const Tally *above = sums + row * (bins + 1);
		Tally *own = sums + (row + 1) * (bins + 1);
		Tally left = lead->tallies[row];

		for (int column = bins; column > 0; column--)
		{
			own[column] = above[column] + left;
			left -= table[(column - 1) * lead->bins + row];
		}
		own[0] = (Tally){0};
	}
}

void
cross_tables(const FeatureSet *set, const Lead *lead, Feature *const *others, int count,
			 CrossTableHandler handler, void *state)
{
	Budget *budget = set->workers->budget;
	Tally *sums = budget_array(budget, Tally, (lead->bins + 1) * (MOST_BINS + 1));

	for (int first = 0, end = 0; first < count; first = end)
	{
		Size size = 0;

		while (end < count && size < BATCH_TALLIES)
			size += lead->bins * others[end++]->bins;

		Tally *tables = budget_array0(budget, Tally, size);
		Tally *table = tables;

		cross_batch(set->outcomes, lead, others + first, end - first, tables);
		workers_sum(set->workers, (uint64 *) tables, size * sizeof(Tally) / sizeof(uint64));
		for (int i = first; i < end; table += lead->bins * others[i++]->bins)
		{
			accumulate(lead, others[i], table, sums);
			handler(others[i], sums, state);
		}
		progress_advance(set->workers->progress, set->workers->own == LEADER ? end - first : 0);
		budget_free(budget, tables);
	}
	budget_free(budget, sums);
}
