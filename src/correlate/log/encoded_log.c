/*
 * Runs a task on an encoded log. The engine's driver (driver.h) decides which processes take part.
 *
 * 1. All of them read the source (log_reading.c). If the leader had to do that alone, its workers
 *    start after it, provided that the log is large and that they have room for the task.
 *
 * 2. Each process opens what all have stored (log_store.h). The leader hands out the profile and
 *    the order of the events.
 *
 * 3. The task runs in every process, or else in the leader while the workers wait.
 *
 * Memory: the ids and the sort keys go to temporary files if they would not leave the task its
 * room. What must fit is that room in one process, and four bytes for each event that was out of
 * order.
 */
#include "postgres.h"

#include "libpq/pqformat.h"

#include "correlate/log/encoded_log.h"
#include "correlate/log/event_labels.h"
#include "correlate/log/event_places.h"
#include "correlate/log/log_reading.h"
#include "correlate/log/log_store.h"
#include "engine/source/source_copy.h"

/* A shared task takes longer than the read, so workers are worth starting for a smaller source. */
#define PAGE_WEIGHT 2
#define CELLS_PER_PAGE 1024

/* One process's view of a call. */
typedef struct LogRun
{
	const EncodedLogTask *task;
	void *call;
	LogSpec spec;
	Encoder *encoder;
	EncodedLog log;
	bool has_kept_store; /* in case the late workers failed */
} LogRun;

static void
write_state(const void *state, StringInfo out)
{
	const LogRun *run = state;

	log_spec_write(&run->spec, out);
}

static void
read_state(const Driver *driver, void *state, StringInfo in)
{
	LogRun *run = state;

	run->spec = log_spec_read(in);
}

static void
read_log(const Driver *driver, void *state)
{
	LogRun *run = state;

	/* One process in memory is quicker than several that share their cells through files. */
	if (driver->workers->lacks_shared_memory)
		workers_give_up("the cells do not fit in a shared memory segment");
	if (driver->has_late_workers)
		run->log.store = log_store_create(driver->workers->budget, 0);
	else
		run->encoder = log_read(driver, &run->spec, &run->log);
}

/* Says how many processes have room for the task, once so many more bytes have been shared. */
static Size
processes_with_room(const EncodedLog *log, const LogSpec *spec, Size shared_bytes)
{
	Size remaining = budget_remaining(log->workers->budget);

	shared_bytes += log->order->of_event ? log->events * sizeof(uint32) : 0;
	return (remaining - Min(remaining, shared_bytes)) / log_task_memory(log, spec);
}

static int
workers_for_task(const Driver *driver, void *state)
{
	const LogRun *run = state;
	const EncodedLog *log = &run->log;
	Size with_room = processes_with_room(log, &run->spec, log_store_memory(log->store));
	uint64 cells = 0;

	if (!run->spec.task_is_shared || with_room <= 1)
		return 0;
	for (int column = 0; column < log->column_count; column++)
		cells += log->profile.cells[column];

	Size wanted = workers_wanted(cells * PAGE_WEIGHT / CELLS_PER_PAGE);

	return (int) Min(Min(wanted, with_room - 1), (Size) driver->most_late_workers);
}

/* Collective. A worker gets the leader's bytes in shared memory, which `held` then has. */
static void *
from_leader(Workers *workers, void *data, Size bytes, List **held)
{
	Contribution *gathered = workers_gather(workers, data, workers->own == LEADER ? bytes : 0);

	*held = lappend(*held, gathered);
	return workers->own == LEADER ? data : gathered[LEADER].data;
}

static void
write_description(const EncodedLog *log, StringInfo out)
{
	pq_sendint32(out, log->events);
	pq_sendint32(out, log->rows);
	pq_sendint32(out, log->timed_events);
	pq_sendint32(out, log->id_count);
	pq_sendint64(out, log->profile.tally.count);
	for (int column = 0; column < log->column_count; column++)
	{
		source_copy_write_attribute(out, log->columns[column].attribute);
		pq_sendbyte(out, log->columns[column].kind);
		pq_sendbyte(out, log->columns[column].has_null_values);
		pq_sendint32(out, log->columns[column].keyed_events);
	}
}

static void
read_description(EncodedLog *log, StringInfo in)
{
	log->events = pq_getmsgint(in, 4);
	log->rows = pq_getmsgint(in, 4);
	log->timed_events = pq_getmsgint(in, 4);
	log->id_count = pq_getmsgint(in, 4);
	log->profile =
		(Profile){.attribute_count = log->column_count, .tally = {.count = pq_getmsgint64(in)}};
	log->columns = budget_array0(log->workers->budget, LogColumn, log->column_count);
	for (LogColumn *column = log->columns; column < log->columns + log->column_count; column++)
	{
		column->attribute = source_copy_read_attribute(in);
		column->kind = pq_getmsgbyte(in);
		column->has_null_values = pq_getmsgbyte(in);
		column->keyed_events = pq_getmsgint(in, 4);
	}
	log->order = budget_alloc0(log->workers->budget, sizeof(EventPlaces));
	log->order->count = log->timed_events;
}

/* Collective. It first sends the workers what only the leader has. Late workers have nothing. */
static void
run_together(const LogRun *run, EncodedLog *log)
{
	Workers *workers = log->workers;
	Profile *profile = &log->profile;
	StringInfo description = makeStringInfo();
	List *held = NIL;
	ListCell *gathered;

	if (workers->own == LEADER)
		write_description(log, description);

	int length = (int) workers_max(workers, description->len);
	char *described = from_leader(workers, description->data, length, &held);

	if (workers->own != LEADER)
		read_description(log, &(StringInfoData){.data = described, .len = length});
	profile->cells =
		from_leader(workers, profile->cells, log->column_count * sizeof(uint32), &held);
	profile->distinct =
		from_leader(workers, profile->distinct, log->column_count * sizeof(uint32), &held);
	profile->tally.overlaps = from_leader(workers, profile->tally.overlaps,
										  profile->tally.count * sizeof(Overlap), &held);
	log->order->of_event =
		from_leader(workers, log->order->of_event,
					log->order->of_event ? log->events * sizeof(uint32) : 0, &held);
	run->task->run(log, run->call);
	foreach(gathered, held)
		workers_free_gathered(workers, lfirst(gathered));
}

/* It works on a copy of the log, so that it can be done again if the source was read before. */
static void
run_task(const Driver *driver, void *state)
{
	LogRun *run = state;
	Workers *workers = driver->workers;
	EncodedLog log = run->log;
	bool is_leader = workers->own == LEADER;

	run->has_kept_store = driver->has_late_workers && is_leader;
	log.workers = workers;
	log.column_count = (int) workers_max(workers, log.column_count);
	log_store_open(log.store, log.column_count, workers, run->has_kept_store);
	workers_sync(workers);
	if (workers->processes > 1 && run->spec.task_is_shared &&
		workers_max(workers, is_leader && processes_with_room(&log, &run->spec, 0) >=
											  (Size) workers->processes))
		run_together(run, &log);
	else if (is_leader)
	{
		log.workers = workers_alone(workers->budget, workers->progress);
		workers->progress->shared = NULL;
		if (workers->processes > 1 && run->spec.task_is_shared)
			ereport(DEBUG1, errmsg_internal("only the leader has room for the task"));
		run->task->run(&log, run->call);
	}
	if (log.labels)
		event_labels_free(log.labels);
	log_store_close(log.store);
	if (!run->has_kept_store)
		log_store_free(log.store);
}

static const DriverSteps steps = {.write_state = write_state,
								  .read_state = read_state,
								  .read = read_log,
								  .after_reading_alone = workers_for_task,
								  .finish = run_task};

void
encoded_log_serve(shm_toc *toc, const EncodedLogTask *task, void *call)
{
	driver_serve(toc, &steps, &(LogRun){.task = task, .call = call});
}

WORKER_MAIN(eventmine_encoded_log_worker)
{
	encoded_log_serve(toc, NULL, NULL);
}

void
encoded_log_run(const EncodedLogRequest *request, const EncodedLogTask *task, void *call,
				Budget *budget)
{
	Progress *progress = progress_create();
	SourcePlan *plan;
	LogRun run = {.task = task, .call = call, .spec = log_spec(request, &plan, progress)};

	Assert(request->event_id == NULL || task->worker_main == NULL);
	run.spec.task_is_shared = task->worker_main != NULL;
	driver_run(&(DriverRequest){.source = request->source,
								.plan = plan,
								.steps = &steps,
								.state = &run,
								.worker_main = task->worker_main ? task->worker_main
																 : "eventmine_encoded_log_worker",
								.reads_alone = run.spec.shards != NIL,
								.page_weight = task->worker_main ? PAGE_WEIGHT : 1},
			   budget, progress);
	if (run.has_kept_store)
		log_store_free(run.log.store);
	json_paths_report_left_out(&run.encoder->paths, request->source);
}
