/*
 * How a fold runs.
 *
 * 1. Scan. The leader and its workers each read runs of the source's pages, or the leader reads it
 *    alone, as the driver decides (driver.h). For each row the feature adds a keyed row, which goes
 *    to one of up to 256 batches by the hash of its key (batches.h). The batches are packed onto
 *    tapes, which lie in memory and past that in a temporary file (tapes.h).
 *
 * 2. Share. Each process publishes its tapes, the names that it has numbered, and how many rows
 *    each of its runs had. From those, every process works out the same list of names and the same
 *    number for each row. A leader that has read a large source alone starts its workers now.
 *
 * 3. Fold. Each process claims batches until none is left (batch_queue.h), and the feature folds
 *    them into a partial result. A partial result that may itself be large goes into further
 *    batches, by another key.
 *
 * 4. Merge. Small partial results are gathered and added up (workers.h). Rows of output are sorted
 *    by each process and merged by the leader (row_sort.h), which returns them.
 *
 * Memory: each process has an equal share of eventmine.max_memory. What must fit in it is the rows
 * of one key, the names, and whatever the feature keeps whole. If that fails with workers, the call
 * is made again by the leader alone, which has all the memory. If shared memory runs out, it is
 * made again with the tapes in files. A source that cannot be shared is never read twice.
 */
#include "postgres.h"

#include "libpq/pqformat.h"

#include "engine/columns/column_set.h"
#include "engine/exec/fold.h"
#include "engine/exec/shared_names.h"

#define PROGRESS_ROWS 4096
#define REGROUPED_BYTES ((Size) 16 * 1024)

/* Rows that stand for many of the source's get the workers that those would, at this size. */
#define USUAL_ROW_BYTES 48

typedef struct ScanRun
{
	uint32 number;
	uint64 rows;
	uint64 first_row; /* in the source */
} ScanRun;

/* One process's view of a call. */
struct Folding
{
	const FoldSteps *steps;
	void *call;
	Fold fold;
	void *scan;
	bool reads_alone;
	bool folds_alone;
	bool has_kept_batches; /* in case the late workers failed */
	uint64 (*read_otherwise)(Fold *fold, void *call);
};

/* What turns the numbers that a writer gave its rows into those that all agree on. */
typedef struct Renumbering
{
	const Fold *fold;
	SharedNames names;
	ScanRun *runs; /* of all the processes, in source order */
	Size run_count;
} Renumbering;

static Batches *
create_batches(const Fold *fold)
{
	BatchesSize size = batches_size(fold->memory / 3);

	if (fold->has_one_batch)
		size.most_batches = 1;
	return batches_create(fold->workers, size);
}

static void
end_run(Folding *folding)
{
	Fold *fold = &folding->fold;

	if (folding->steps->end_run)
		folding->steps->end_run(folding->scan);
	if (fold->run_count > 0)
		fold->runs[fold->run_count - 1].rows = fold->run_rows;
	progress_advance(fold->workers->progress, fold->run_rows % PROGRESS_ROWS);
	fold->run_rows = 0;
}

static void
begin_run(uint32 number, void *state)
{
	Fold *fold = &((Folding *) state)->fold;

	end_run(state);
	batches_begin_run(fold->batches, number);
	budget_reserve(fold->budget, fold->runs, fold->run_capacity, fold->run_count + 1);
	fold->runs[fold->run_count++] = (ScanRun){.number = number};
}

static bool
read_row(TupleTableSlot *row, void *state)
{
	Folding *folding = state;
	Fold *fold = &folding->fold;

	(void) folding->steps->add_row(row, folding->scan);
	if (unlikely(++fold->run_rows % PROGRESS_ROWS == 0))
	{
		column_set_check_events(fold->run_rows);
		progress_advance(fold->workers->progress, PROGRESS_ROWS);
	}
	return true;
}

static Fold
begin_fold(const Driver *driver)
{
	return (Fold){.source = driver->source,
				  .plan = driver->plan,
				  .workers = driver->workers,
				  .budget = driver->workers->budget,
				  .memory = driver->memory};
}

static void
begin_scan(const Driver *driver, Folding *folding)
{
	Fold *fold = &folding->fold;

	*fold = begin_fold(driver);
	fold->has_one_batch = folding->folds_alone;
	fold->batches = create_batches(fold);
	name_set_init(&fold->own_names, fold->budget);
	folding->scan = folding->steps->begin(fold, folding->call);
}

static void
scan_source(const Driver *driver, void *state)
{
	Folding *folding = state;

	begin_scan(driver, folding);
	if (folding->read_otherwise)
	{
		begin_run(0, folding);
		folding->fold.run_rows = folding->read_otherwise(&folding->fold, folding->call);
	}
	else
		driver_scan(driver,
					&(ScanHandlers){.row = read_row, .begin_run = begin_run, .state = folding});
	end_run(folding);
}

static int
prepare_for_workers(const Driver *driver, void *state)
{
	Folding *folding = state;

	if (folding->reads_alone && folding->steps->after_reading_alone)
		folding->steps->after_reading_alone(&folding->fold, folding->call);

	Batches *batches = folding->fold.batches;
	uint64 bytes = folding->read_otherwise ? folding->fold.runs->rows * USUAL_ROW_BYTES
										   : batches_bytes(batches);
	int wanted = Min(workers_wanted((bytes + BLCKSZ - 1) / BLCKSZ),
					 folding->folds_alone ? 0 : driver->most_late_workers);

	if (wanted > 0)
		batches_split(batches);
	batches_finish(batches);
	return wanted;
}

static int
compare_runs(const void *a, const void *b)
{
	uint32 of_a = ((const ScanRun *) a)->number;
	uint32 of_b = ((const ScanRun *) b)->number;

	return (of_a > of_b) - (of_a < of_b);
}

/* Returns how many rows the source has. */
static uint64
share_runs(const Fold *fold, Renumbering *renumbering)
{
	Size bytes;
	uint64 rows = 0;

	renumbering->runs =
		workers_concatenate(fold->workers, fold->runs, fold->run_count * sizeof(ScanRun), &bytes);
	renumbering->run_count = bytes / sizeof(ScanRun);
	qsort(renumbering->runs, renumbering->run_count, sizeof(ScanRun), compare_runs);
	for (Size i = 0; i < renumbering->run_count; i++)
	{
		renumbering->runs[i].first_row = rows;
		rows += renumbering->runs[i].rows;
	}
	column_set_check_events(rows);
	return rows;
}

static inline uint32 *
names_of(const Fold *fold, const KeyedRow *row)
{
	return (uint32 *) ((char *) keyed_row_body(row) + fold->names_offset);
}

static void
renumber_rows(const RowBlock *rows, int writer, uint32 number, void *state)
{
	const Renumbering *renumbering = state;
	const Fold *fold = renumbering->fold;
	const uint32 *places = renumbering->names.places[writer];
	const ScanRun *run = bsearch(&(ScanRun){.number = number}, renumbering->runs,
								 renumbering->run_count, sizeof(ScanRun), compare_runs);

	for_each_row(row, rows)
	{
		int count = fold->names_per_row;
		uint32 *names =
			unlikely(fold->names_of_row) ? fold->names_of_row(row, &count) : names_of(fold, row);

		row->number += run->first_row;
		for (int i = 0; i < count; i++)
			names[i] = places[names[i]];
	}
}

/* It works on a copy of the fold, so that it can be done again if the rows were read before. */
static void
share_and_finish(const Driver *driver, void *state)
{
	Folding *folding = state;
	Fold fold = folding->fold;
	Renumbering renumbering = {.fold = &fold};

	folding->has_kept_batches = driver->has_late_workers && driver->workers->own == LEADER;
	fold.workers = driver->workers;
	fold.memory = driver->memory;
	fold.source_rows = share_runs(&fold, &renumbering);
	renumbering.names = shared_names_create(fold.workers, &fold.own_names);
	fold.names = renumbering.names.names;
	fold.name_count = renumbering.names.count;
	fold.queue = batch_queue_open(fold.workers, fold.batches, folding->has_kept_batches,
								  (RowFixer){renumber_rows, &renumbering});
	folding->steps->finish(&fold, folding->call);
}

static void
write_call(const void *state, StringInfo out)
{
	const Folding *folding = state;

	pq_sendbyte(out, folding->folds_alone);
	folding->steps->write_call(folding->call, out);
}

static void
read_call(const Driver *driver, void *state, StringInfo in)
{
	Folding *folding = state;

	folding->fold = begin_fold(driver);
	folding->folds_alone = pq_getmsgbyte(in);
	folding->steps->read_call(folding->call, &folding->fold, in);
}

static const DriverSteps driver_steps = {.write_state = write_call,
										 .read_state = read_call,
										 .read = scan_source,
										 .after_reading_alone = prepare_for_workers,
										 .finish = share_and_finish};

void
fold_serve(shm_toc *toc, const FoldSteps *steps, void *call)
{
	driver_serve(toc, &driver_steps, &(Folding){.steps = steps, .call = call});
}

void
fold_run(const FoldRequest *request, Budget *budget, Progress *progress)
{
	Folding folding = {.steps = request->steps,
					   .call = request->call,
					   .reads_alone = request->reads_alone,
					   .folds_alone = request->folds_alone,
					   .read_otherwise = request->read_otherwise};

	Assert(request->reads_alone || request->read_otherwise == NULL);
	driver_run(&(DriverRequest){.source = request->source,
								.plan = request->plan,
								.steps = &driver_steps,
								.state = &folding,
								.worker_main = request->worker_main,
								.reads_alone = request->reads_alone},
			   budget, progress);
	if (folding.has_kept_batches)
		batches_free(folding.fold.batches);
}

Folding *
fold_open(const FoldRequest *request, Size memory, Budget *budget, Progress *progress)
{
	Folding *folding = budget_alloc(budget, sizeof(Folding));

	*folding = (Folding){.steps = request->steps, .call = request->call};
	begin_scan(&(Driver){request->source, request->plan, workers_alone(budget, progress),
						 .memory = memory},
			   folding);
	begin_run(0, folding);
	return folding;
}

void
fold_push(Folding *folding, TupleTableSlot *row)
{
	(void) read_row(row, folding);
}

void
fold_close(Folding *folding)
{
	Fold *fold = &folding->fold;

	end_run(folding);
	share_and_finish(&(Driver){.workers = fold->workers, .memory = fold->memory}, folding);
}

void
fold_regroup(Fold *fold, const uint32 *group_of_row)
{
	BatchQueue *queue = batch_queue_open(fold->workers, fold->batches, false, (RowFixer){0});
	NameSet old_names = fold->own_names;
	ClaimedBatch batch;

	Assert(fold->workers->processes == 1 && fold->run_count <= 1 && !fold->names_of_row);
	fold->batches = create_batches(fold);
	name_set_init(&fold->own_names, fold->budget);
	while (batch_queue_claim(queue, WHOLE_BATCH, 0, &batch))
		for (const RowBlock *rows; (rows = batch_queue_read(queue, REGROUPED_BYTES));)
			for_each_row(row, rows)
			{
				uint64 group = group_of_row[row->number];
				Value key = {.data = (const char *) &group, .length = sizeof(group)};

				if (group == NO_VALUE)
					continue;

				KeyedRow *copy =
					batches_add(fold->batches, key, keyed_row_body_bytes(row), row->number);
				uint32 *names = names_of(fold, copy);

				memcpy(keyed_row_body(copy), keyed_row_body(row), keyed_row_body_bytes(row));
				for (int i = 0; i < fold->names_per_row; i++)
					names[i] = name_set_add(&fold->own_names, name_set_name(&old_names, names[i]));
			}
	batch_queue_close(queue);
	name_set_free(&old_names);
}
