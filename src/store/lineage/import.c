/*
 * Events come in any order, in any batches and twice, and must give the same log. A call runs so:
 *
 * 1. The whole source is read and checked, into a batch in memory (openlineage.c, dbt.c).
 * 2. The log's row is locked, so that two imports into one log take turns.
 * 3. The steps, data sources and declared uses are merged with the stored ones (declarations.c).
 * 4. Each run is looked up, and followed to its highest ancestor, whose id its trace has. Stored
 *    traces move where a new parent has joined them (run_tree.c).
 * 5. Each event that the log lacks becomes a phase with its uses (run_events.c).
 *
 * Nothing that depends on all of a run's events is stored: its time, whether it failed and what it
 * used are worked out when they are read. Every stored row is found by its key. So the work follows
 * the batch, and the traces that it moves, and not the log.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"

#include "base/dates/date_text.h"
#include "store/lineage/declarations.h"
#include "store/lineage/import.h"
#include "store/lineage/run_events.h"
#include "store/log/id_sequences.h"
#include "store/log/log_catalog.h"
#include "store/log/log_writer.h"

NewCounts
import_batch(const char *log, LineageBatch *batch)
{
	NewCounts counts;

	if (!log_lock_or_claim(log))
		log_writer_end_without_file(log_writer_create(log, date_text_utc(), batch->budget));

	/* This snapshot has the rows of whoever held the lock before. */
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());

	IdSequences sequences = id_sequences_open("");

	counts.steps = declarations_store(log, batch);

	RunTree *tree = run_tree_store(log, batch, sequences.cases);

	counts.runs = tree->new_runs;
	counts.events = run_events_store(tree, sequences.events);
	PopActiveSnapshot();
	return counts;
}
