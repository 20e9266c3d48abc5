#include "postgres.h"

#include "lib/binaryheap.h"

#include "base/memory/arena.h"
#include "engine/exec/row_sort.h"
#include "engine/exec/tapes.h"

#define SMALLEST_BLOCK ((Size) 1024)
#define LARGEST_BLOCK ((Size) 64 * 1024)
#define USUAL_MERGE_WIDTH 64

#define BYTES_PER_ROW (sizeof(KeyedRow *) + SORTING_BYTES_PER_ROW)

typedef struct MergeInput
{
	TapeStore *store;
	TapeLink position;
	RowBlock rows;
	const KeyedRow *row;
} MergeInput;

typedef struct RunMerge
{
	const RowComparison *order;
	MergeInput *inputs;
	int input_count;
	binaryheap *heap;
	bool has_given_row;
} RunMerge;

struct RowSort
{
	Workers *workers;
	Budget *budget;
	RowComparison order;
	Size memory; /* for the unsorted rows; the tapes have as much again */
	Size block_bytes;

	Arena arena; /* holds the unsorted rows */
	const KeyedRow **rows;
	Size row_capacity;
	uint32 row_count;
	Size row_bytes;
	uint32 next_row; /* to read, if no run was written */

	TapeStore store;
	RowBlock block; /* on its way to a run */
	Tape *runs;
	Size run_capacity;
	Size run_count;
	SharedTapes tapes;
	RunMerge merge;
};

RowSort *
row_sort_create(Workers *workers, RowComparison order, Size memory)
{
	RowSort *sort = budget_alloc(workers->budget, sizeof(RowSort));

	*sort = (RowSort){.workers = workers,
					  .budget = workers->budget,
					  .order = order,
					  .memory = memory / 2,
					  .block_bytes =
						  Max(Min(memory / 2 / USUAL_MERGE_WIDTH, LARGEST_BLOCK), SMALLEST_BLOCK)};
	arena_init(&sort->arena, sort->budget);
	tape_store_init(&sort->store, sort->budget, workers_shareable(workers, memory / 4));
	return sort;
}

static void
write_block(RowSort *sort, Tape *run)
{
	if (sort->block.count > 0)
		tape_write(&sort->store, run, &sort->block, 0);
	row_block_clear(&sort->block);
}

static void
write_row(RowSort *sort, Tape *run, const KeyedRow *row)
{
	if (sort->block.bytes + row->size > sort->block_bytes)
		write_block(sort, run);
	(void) row_block_add_copy(&sort->block, sort->budget, row);
}

static void
end_run(RowSort *sort, Tape run)
{
	write_block(sort, &run);
	budget_reserve(sort->budget, sort->runs, sort->run_capacity, sort->run_count + 1);
	sort->runs[sort->run_count++] = run;
}

static void
write_sorted_run(RowSort *sort)
{
	Tape run = {0};

	if (sort->row_count == 0)
		return;
	rows_sort(&sort->order, sort->rows, sort->row_count, sort->budget);
	for (uint32 i = 0; i < sort->row_count; i++)
		write_row(sort, &run, sort->rows[i]);
	end_run(sort, run);
	arena_reset(&sort->arena);
	sort->row_count = 0;
	sort->row_bytes = 0;
}

KeyedRow *
row_sort_add(RowSort *sort, Value key, Size body_bytes, uint64 number)
{
	Size size = keyed_row_size(body_bytes, key);

	/* The arena and the array may each have as much again to spare. */
	if (2 * (sort->row_bytes + size) > sort->memory)
		write_sorted_run(sort);
	budget_reserve(sort->budget, sort->rows, sort->row_capacity, sort->row_count + 1);

	KeyedRow *row = keyed_row_begin(arena_alloc(&sort->arena, size), size, key, number);

	sort->rows[sort->row_count++] = row;
	sort->row_bytes += size + BYTES_PER_ROW;
	return row;
}

/* Returns false at the end of the run. */
static bool
advance(MergeInput *input)
{
	const char *next = input->row ? (const char *) input->row + input->row->size : NULL;

	if (next == NULL || next == input->rows.data + input->rows.bytes)
	{
		if (tape_is_at_end(&input->position))
			return false;
		row_block_clear(&input->rows);
		tape_read(input->store, &input->position, &input->rows);
		next = input->rows.data;
	}
	input->row = (const KeyedRow *) next;
	return true;
}

/* The heap keeps its greatest on top. */
static int
compare_inputs(Datum a, Datum b, void *order)
{
	return rows_compare(order, ((const MergeInput *) DatumGetPointer(b))->row,
						((const MergeInput *) DatumGetPointer(a))->row);
}

static RunMerge
merge_create(RowSort *sort, Size runs)
{
	return (RunMerge){.order = &sort->order,
					  .inputs = budget_array0(sort->budget, MergeInput, runs),
					  .heap =
						  binaryheap_allocate((int) Max(runs, 1), compare_inputs, &sort->order)};
}

static void
merge_add(RunMerge *merge, TapeStore *store, const Tape *run)
{
	MergeInput *input = &merge->inputs[merge->input_count++];

	*input = (MergeInput){.store = store, .position = run->first};
	if (advance(input))
		binaryheap_add(merge->heap, PointerGetDatum(input));
}

static const KeyedRow *
merge_next(RunMerge *merge)
{
	if (merge->has_given_row && !binaryheap_empty(merge->heap))
	{
		Datum least = binaryheap_first(merge->heap);

		if (advance((MergeInput *) DatumGetPointer(least)))
			binaryheap_replace_first(merge->heap, least);
		else
			(void) binaryheap_remove_first(merge->heap);
	}
	merge->has_given_row = true;
	return binaryheap_empty(merge->heap)
			   ? NULL
			   : ((const MergeInput *) DatumGetPointer(binaryheap_first(merge->heap)))->row;
}

static void
merge_free(RunMerge *merge, Budget *budget)
{
	for (int i = 0; i < merge->input_count; i++)
		row_block_free(&merge->inputs[i].rows, budget);
	budget_free(budget, merge->inputs);
	binaryheap_free(merge->heap);
}

/*
 * Merges this process's runs until the leader has room for a block of each. Returns the place of
 * the first run that is left.
 */
static Size
reduce_runs(RowSort *sort)
{
	Size widest = Max(sort->memory / Max(sort->block_bytes, sort->block.capacity / 2), 2);
	Size most = Max(widest / sort->workers->processes, 1);
	Size first = 0;

	while (sort->run_count - first > most)
	{
		Size width = Min(widest, sort->run_count - first - most + 1);
		RunMerge merge = merge_create(sort, width);
		Tape run = {0};

		for (Size end = first + width; first < end; first++)
			merge_add(&merge, &sort->store, &sort->runs[first]);
		for (const KeyedRow *row; (row = merge_next(&merge));)
			write_row(sort, &run, row);
		merge_free(&merge, sort->budget);
		end_run(sort, run);
	}
	return first;
}

static void
free_unsorted(RowSort *sort)
{
	arena_free(&sort->arena);
	budget_free(sort->budget, sort->rows);
	sort->rows = NULL;
}

static bool
stays_in_memory(const RowSort *sort)
{
	return sort->workers->processes == 1 && sort->run_count == 0;
}

uint64
row_sort_finish(RowSort *sort)
{
	Workers *workers = sort->workers;

	if (stays_in_memory(sort))
	{
		rows_sort(&sort->order, sort->rows, sort->row_count, sort->budget);
		return sort->row_count;
	}
	write_sorted_run(sort);
	free_unsorted(sort);

	Size first = reduce_runs(sort);
	Contribution *runs = workers_gather(workers, sort->runs ? sort->runs + first : NULL,
										(sort->run_count - first) * sizeof(Tape));
	Size run_count = 0;
	uint64 rows = 0;

	sort->tapes = tapes_share(workers, &sort->store);
	tapes_free_private_copy(&sort->tapes, &sort->store);
	for (int process = 0; process < workers->processes; process++)
		run_count += runs[process].bytes / sizeof(Tape);
	sort->merge = merge_create(sort, run_count);
	for (int process = 0; process < workers->processes; process++)
		for (Size i = 0; i < runs[process].bytes / sizeof(Tape); i++)
		{
			const Tape *run = (const Tape *) runs[process].data + i;

			rows += run->rows;
			if (workers->own == LEADER)
				merge_add(&sort->merge, &sort->tapes.stores[process], run);
		}
	workers_free_gathered(workers, runs);
	return rows;
}

const KeyedRow *
row_sort_next(RowSort *sort)
{
	if (!stays_in_memory(sort))
		return merge_next(&sort->merge);
	return sort->next_row < sort->row_count ? sort->rows[sort->next_row++] : NULL;
}

void
row_sort_free(RowSort *sort)
{
	if (sort->merge.heap)
	{
		merge_free(&sort->merge, sort->budget);
		tapes_unshare(&sort->tapes);
	}
	free_unsorted(sort);
	tape_store_free(&sort->store);
	row_block_free(&sort->block, sort->budget);
	budget_free(sort->budget, sort->runs);
	budget_free(sort->budget, sort);
}
