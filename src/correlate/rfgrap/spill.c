#include "postgres.h"

#include "correlate/rfgrap/spill.h"
#include "correlate/rfgrap/value_batches.h"

/* Kept free for each value: for its set of attributes when a run ends, or else for verifying. */
#define BYTES_PER_VALUE 8

/* With less for the sets of attributes, a run would be written in too many slices. */
#define LEAST_SET_MEMORY ((Size) 48 * 1024)

/* For the open blocks of the batches. Fewer batches would more often have to be split again. */
#define LEAST_BLOCK_MEMORY ((Size) 64 * 1024)
#define MOST_BLOCK_MEMORY ((Size) 4 * 1024 * 1024)

/* A block of cells while it is filled, and again on its way to the file. */
#define CELL_BLOCK_MEMORY (4 * TAPE_SET_BLOCK_BYTES)

/* With less room for a run than this, one process that has all the memory is quicker. */
#define LEAST_RUN_OF_WORKER ((Size) 512 * 1024)

struct Spill
{
	const Driver *driver;
	Workers *workers;
	Budget *budget;
	ColumnSet *set;
	RfGrapGoal goal;
	Size block_memory;

	/* These are zeros until the first run. Columns are numbered as they were added. */
	ValueBatches *values;
	TapeSet *stripes; /* each process has its own tape; NULL unless the cells are wanted */
	uint32 runs;
	uint32 slices;       /* in which the last run's values were written */
	uint32 stripe_count; /* that the runs span */
	uint64 events;
	uint32 *cells;
	Size cell_capacity;
	int counted_columns;

	AttributeNumber *renumbered; /* to the order of the attributes */
};

/* It comes before each stripe on the tape. */
typedef struct StripeOrigin
{
	uint32 run;
	uint32 run_values; /* bounds the ids */
	uint64 column;
} StripeOrigin;

/*
 * The sets are few in a real log, but in a wide and dense source there is one for nearly each cell.
 * The values then go in slices, for each of which the cells are read again.
 */
static void
write_values(Spill *spill)
{
	const ColumnSet *set = spill->set;
	uint32 values = set->dictionary.count;

	spill->slices = Max(spill->slices / 2, 1);
	for (uint32 first = 0; first < values;)
	{
		IdRange range = {first, Min((values - 1) / spill->slices + 1, values - first)};
		Size memory = Max(driver_memory_left(spill->driver) / 4 * 3, LEAST_SET_MEMORY);
		AttributeSets sets;

		if (filter_find_sets(set, range, memory, &sets, NULL))
			for (; first < range.first + range.count; first++)
				value_batches_add(spill->values, spill->runs, first,
								  dictionary_value(&set->dictionary, first), &sets,
								  sets.of_value[first - range.first]);
		else
			spill->slices *= 2;
		attribute_sets_free(&sets);
	}
}

static void
write_stripes(Spill *spill)
{
	const ColumnSet *set = spill->set;

	for (int i = 0; i < set->column_count; i++)
	{
		const Column *column = &set->columns[i]->cells;

		for (Size s = 0; s < column->stripe_count; s++)
		{
			Size bytes = stripe_size(column->stripes[s]);
			StripeOrigin *origin =
				tape_set_append(spill->stripes, spill->workers->own, sizeof(StripeOrigin) + bytes);
			Stripe *copy = memcpy(origin + 1, column->stripes[s], bytes);

			*origin = (StripeOrigin){spill->runs, set->dictionary.count, i};
			copy->number += spill->stripe_count;
		}
	}
	spill->stripe_count += set->events / STRIPE_EVENTS + 1;
}

static void
write_run(Spill *spill)
{
	ColumnSet *set = spill->set;
	bool keeps_cells = spill->goal >= GOAL_VERIFIED_RULES;

	if (spill->values == NULL)
	{
		BatchesSize size = {.block_memory = spill->block_memory, .most_batches = PG_UINT32_MAX};
		NewIds new_ids = spill->goal == GOAL_ENCODED_LOG ? IDS_OF_ALL_VALUES
						 : keeps_cells                   ? IDS_OF_SHARED_VALUES
														 : NO_NEW_IDS;

		spill->values = value_batches_create(spill->driver, size, new_ids);
		spill->stripes = keeps_cells ? tape_set_create(spill->workers, 0) : NULL;
	}
	spill->events += set->events;
	column_set_check_events(spill->events);
	budget_reserve(spill->budget, spill->cells, spill->cell_capacity, set->column_count);
	for (; spill->counted_columns < set->column_count; spill->counted_columns++)
		spill->cells[spill->counted_columns] = 0;
	for (int i = 0; i < set->column_count; i++)
		spill->cells[i] += (uint32) set->columns[i]->cells.cells;
	write_values(spill);
	if (keeps_cells)
		write_stripes(spill);
	spill->runs++;
	column_set_restart(set);
}

static void
end_run(ColumnSet *set, void *state)
{
	Spill *spill = state;
	const Driver *driver = spill->driver;

	write_run(spill);
	if (spill->workers->processes > 1 &&
		driver_memory_left(driver) < Max(driver->memory / 3, LEAST_RUN_OF_WORKER))
		workers_give_up("a worker has too little memory left for its rows");
}

/*
 * The first run needs room for the blocks, with more to spare since an arena may take a quarter of
 * what is left at any time. After that, room is kept for values that are very long. A quarter of
 * what the cells take is enough to find the sets of attributes in a few dozen slices.
 */
static bool
is_full(const ColumnSet *set, Size coming, void *state)
{
	const Spill *spill = state;
	Size spare =
		spill->values ? spill->block_memory : (spill->block_memory + CELL_BLOCK_MEMORY) / 4 * 7;
	Size values = set->dictionary.count;
	Size sets = Min(set->stripes.total / 4, values * set->column_count * BYTES_PER_SET_NODE);

	return driver_memory_left(spill->driver) < coming + spare + sets + values * BYTES_PER_VALUE;
}

Spill *
spill_watch(const Driver *driver, ColumnSet *set, RfGrapGoal goal)
{
	Spill *spill = budget_alloc(set->budget, sizeof(Spill));
	Size blocks = Min(Max(driver->memory / 8, LEAST_BLOCK_MEMORY), MOST_BLOCK_MEMORY);

	*spill = (Spill){.driver = driver,
					 .workers = driver->workers,
					 .budget = set->budget,
					 .set = set,
					 .goal = goal,
					 .block_memory = blocks};
	set->runs = (RunWatcher){is_full, end_run, spill};
	return spill;
}

bool
spill_has_begun(Spill *spill)
{
	spill->set->runs = (RunWatcher){0};
	return spill->values != NULL;
}

uint32
spill_first_stripe(const Spill *spill)
{
	return spill->stripe_count;
}

/* It leaves each column with no stripes, but with the count of all its cells. */
static void
sort_columns(Spill *spill)
{
	ColumnSet *set = spill->set;
	EncodedColumn **added = budget_array(spill->budget, EncodedColumn *, set->column_count);

	for (int i = 0; i < set->column_count; i++)
		added[i] = set->columns[i];
	column_set_sort(set);
	spill->renumbered = budget_array(spill->budget, AttributeNumber, set->column_count);
	for (int i = 0; i < set->column_count; i++)
	{
		spill->renumbered[i] = (AttributeNumber) column_set_find(set, &added[i]->attribute);
		added[i]->cells.cells = spill->cells[i];
	}
	budget_free(spill->budget, added);
}

static Profile
count_in_files(Spill *spill)
{
	Workers *workers = spill->workers;
	ColumnSet *set = spill->set;
	Tally tally = {.has_pairs = spill->goal >= GOAL_CANDIDATES};

	write_run(spill);
	workers_sum(workers, &spill->events, 1);
	column_set_check_events(spill->events);
	if (spill->stripes)
		tape_set_share(spill->stripes);
	sort_columns(spill);

	Contribution *renumbered =
		workers_gather(workers, spill->renumbered, set->column_count * sizeof(AttributeNumber));

	workers_phase(workers, "comparing the attributes", "values");
	value_batches_count(spill->values, set->column_count, renumbered, &tally);
	workers_free_gathered(workers, renumbered);
	if (spill->goal < GOAL_VERIFIED_RULES)
		value_batches_free(spill->values);
	return filter_sum_tallies(workers, set, &tally);
}

Profile
spill_profile(Spill *spill, Share *share)
{
	Profile profile = {0};

	if (!share->is_spilled)
		profile = filter_count(spill->driver, share, spill->goal);
	return share->is_spilled ? count_in_files(spill) : profile;
}

uint32
spill_id_count(const Spill *spill)
{
	return value_batches_id_count(spill->values);
}

int
spill_most_groups(const Spill *spill)
{
	Size each = verify_memory(spill_id_count(spill), spill->workers->processes);

	return (int) Max(Min(budget_remaining(spill->budget) / each, spill->workers->processes), 1);
}

static void
renumber_stripes(Spill *spill, const bool *is_needed, StripeHandler handler, void *state)
{
	TapeReader reader = {0};
	uint32 *new_ids = NULL;
	uint32 run = 0;

	tape_reader_begin(&reader, spill->stripes, spill->workers->own);
	while (tape_reader_next(&reader))
		for (char *next = reader.block.data; next < reader.block.data + reader.block.bytes;)
		{
			StripeOrigin *origin = (StripeOrigin *) next;
			Stripe *stripe = (Stripe *) (origin + 1);
			AttributeNumber attribute = spill->renumbered[origin->column];
			uint32 *ids = stripe_ids(stripe);

			next += sizeof(StripeOrigin) + stripe_size(stripe);
			if (is_needed && !is_needed[attribute])
				continue;
			if (new_ids == NULL || origin->run != run)
			{
				StaticAssertStmt(UNSHARED == 0, "a value with no new id must be left as zeros");
				run = origin->run;
				budget_free(spill->budget, new_ids);
				new_ids = budget_array0(spill->budget, uint32, origin->run_values);
				value_batches_new_ids(spill->values, run, 0, new_ids);
				progress_advance(spill->workers->progress, 0);
			}
			for (uint32 cell = 0, cells = stripe->cells; cell < cells; cell++)
				ids[cell] = new_ids[ids[cell]];
			handler(attribute, stripe, state);
		}
	budget_free(spill->budget, new_ids);
	row_block_free(&reader.block, spill->budget);
}

static void
free_files(Spill *spill)
{
	value_batches_free(spill->values);
	tape_set_free(spill->stripes);
}

void
spill_hand_over(Spill *spill, StripeHandler handler, void *state)
{
	renumber_stripes(spill, NULL, handler, state);
	free_files(spill);
}

static void
copy_to_tape(int attribute, Stripe *stripe, void *by_attribute)
{
	Size bytes = stripe_size(stripe);

	memcpy(tape_set_append(by_attribute, attribute, bytes), stripe, bytes);
}

GroupCells
spill_cells(Spill *spill, const Candidate *rules, Size rule_count)
{
	GroupCells cells = {.tapes = tape_set_create(spill->workers, 0),
						.id_count = spill_id_count(spill)};
	bool *is_needed = budget_array0(spill->budget, bool, spill->set->column_count);
	bool is_any_needed = false;

	for (Size i = 0; i < rule_count; i++)
		if (rules[i].a != rules[i].b)
			is_any_needed = is_needed[rules[i].a] = is_needed[rules[i].b] = true;
	if (is_any_needed)
		renumber_stripes(spill, is_needed, copy_to_tape, cells.tapes);
	budget_free(spill->budget, is_needed);
	free_files(spill);
	tape_set_share(cells.tapes);
	spill->budget->hint = "Even with temporary files, each value that attributes share takes over "
						  "four bytes. Raise eventmine.max_memory, or read fewer attributes.";
	return cells;
}
