#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/memory/progress.h"
#include "base/text/excerpt.h"
#include "store/lineage/run_tree.h"
#include "store/lineage/statement_rows.h"
#include "store/log/row_finder.h"
#include "store/pipeline/model_rows.h"

#define SET_PARENTS                                                                                \
	"INSERT INTO eventmine._run SELECT $1, * FROM unnest($2, $3, $4) ON CONFLICT (log, id)"        \
	" DO UPDATE SET parent_id = excluded.parent_id, ancestor_id = excluded.ancestor_id"

/* In these three, $2 has the traces that move and $3 those that they move into. */
#define ROWS_THAT_MOVE                                                                             \
	"unnest($2, $3) AS move (old_id, new_id),"                                                     \
	" LATERAL (SELECT ctid AS place, * FROM eventmine.%1$s"                                        \
	"          WHERE log = $1 AND %2$s = old_id OFFSET 0) AS moved"
#define MOVE_ROWS                                                                                  \
	"UPDATE eventmine.%1$s t SET %2$s = new_id FROM " ROWS_THAT_MOVE " WHERE t.ctid = place"
#define DELETE_ROWS                                                                                \
	"DELETE FROM eventmine.%1$s WHERE ctid = ANY (ARRAY(SELECT place FROM " ROWS_THAT_MOVE "))"
#define TIMES_THAT_MOVE "SELECT new_id, ts FROM " ROWS_THAT_MOVE " WHERE ts IS NOT NULL"

static const char *const tables_of_phases[] = {"step_phase", "step_phase_data_source",
											   "step_phase_technology",
											   "step_phase_environment_variable"};

void
run_tree_add_instant(RunTree *tree, uint32 trace, TimestampTz time)
{
	budget_reserve(tree->batch->budget, tree->instants, tree->instant_capacity,
				   tree->instant_count + 1);
	tree->instants[tree->instant_count++] = (TraceInstant){trace, time};
}

static TreeRun
look_up(LineageBatch *batch, uint32 number, const RowFinder *runs, const RowFinder *traces)
{
	const char *id = batch_name(&batch->run_ids, number);
	BatchRun given = batch->runs[number];
	HeapTupleHeader stored = row_finder_find(runs, id);
	const char *parent = stored ? row_finder_text(stored, "parent_id") : NULL;
	TreeRun run = {.ancestor = given.parent, .is_stored = stored != NULL};

	if (parent)
	{
		run.ancestor = batch_run(batch, row_finder_text(stored, "ancestor_id"));
		if (given.parent != NO_VALUE)
			batch_link(batch, number, batch_run(batch, parent), given.line);
		return run;
	}
	run.gets_parent = given.parent != NO_VALUE;
	run.may_have_phases = run.has_trace_row = row_finder_find(traces, id) != NULL;
	return run;
}

/* A stored run's ancestor is added to the batch's runs, and so is looked up in its turn. */
static void
look_up_runs(RunTree *tree)
{
	LineageBatch *batch = tree->batch;
	RowFinder runs = row_finder_open("_run", tree->log);
	RowFinder traces = row_finder_open("execution_trace", tree->log);
	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);

	for (; tree->run_count < name_set_count(&batch->run_ids); tree->run_count++)
	{
		MemoryContextReset(batch->per_item);
		budget_reserve(batch->budget, tree->runs, tree->run_capacity, tree->run_count + 1);
		tree->runs[tree->run_count] = look_up(batch, tree->run_count, &runs, &traces);
	}
	MemoryContextSwitchTo(caller);
}

/* Takes any run on the cycle, and blames one that this batch has given its parent. */
static void
refuse_cycle(const RunTree *tree, uint32 run)
{
	const LineageBatch *batch = tree->batch;

	for (uint32 i = 0; i < tree->run_count && !tree->runs[run].gets_parent; i++)
		run = tree->runs[run].ancestor;
	ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
			errmsg("%s %lld makes run %s an ancestor of itself", batch->line_word,
				   (long long) batch->runs[run].line,
				   excerpt_quoted(name_set_name(&batch->run_ids, run))),
			errhint("Correct the event's parent facet, or leave the event out with a WHERE."));
}

static void
find_roots(RunTree *tree)
{
	TreeRun *runs = tree->runs;

	for (uint32 run = 0; run < tree->run_count; run++)
	{
		uint32 root = run;

		CHECK_FOR_INTERRUPTS();
		for (uint32 steps = 0; runs[root].ancestor != NO_VALUE; steps++)
		{
			if (steps > tree->run_count)
				refuse_cycle(tree, root);
			root = runs[root].ancestor;
		}
		for (uint32 at = run, next; at != root; at = next)
		{
			next = runs[at].ancestor;
			runs[at].ancestor = root;
		}
	}
	for (uint32 run = 0; run < tree->run_count; run++)
	{
		if (runs[run].ancestor == NO_VALUE)
			runs[run].ancestor = run;
		runs[runs[run].ancestor].may_have_phases |= runs[run].is_stored || runs[run].has_trace_row;
	}
}

static void
note_moved_time(void *state, const TupleTableSlot *row)
{
	RunTree *tree = state;

	run_tree_add_instant(tree, batch_run(tree->batch, query_text_at(row, 0)),
						 DatumGetTimestampTz(row->tts_values[1]));
}

static void
run_on_moves(RunTree *tree, const char *sql, StatementHandler handler)
{
	LineageBatch *batch = tree->batch;
	StatementRows moves = statement_rows_begin(tree->log, sql, 2, batch->budget);
	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);

	moves.handler = handler;
	moves.state = tree;
	for (uint32 number = 0; number < tree->run_count; number++)
	{
		const TreeRun *run = &tree->runs[number];

		allow_cancel(number);
		if (!run->gets_parent || !(run->is_stored || run->has_trace_row))
			continue;
		MemoryContextReset(batch->per_item);
		statement_rows_add(&moves, (const char *[]){batch_name(&batch->run_ids, number),
													batch_name(&batch->run_ids, run->ancestor)});
	}
	MemoryContextSwitchTo(caller);
	statement_rows_end(&moves);
}

static void
move_traces(RunTree *tree)
{
	run_on_moves(tree, psprintf(TIMES_THAT_MOVE, "step_phase", "execution_trace_id"),
				 note_moved_time);
	for (Size i = 0; i < lengthof(tables_of_phases); i++)
		run_on_moves(tree, psprintf(MOVE_ROWS, tables_of_phases[i], "execution_trace_id"), NULL);
	run_on_moves(tree, psprintf(DELETE_ROWS, "execution_trace", "id"), NULL);
}

static void
write_runs(RunTree *tree, Oid case_sequence)
{
	static const RowColumn columns[] = {
		{"id", TEXTOID}, {"parent_id", TEXTOID}, {"ancestor_id", TEXTOID}};
	LineageBatch *batch = tree->batch;
	StatementRows linked = statement_rows_begin(tree->log, SET_PARENTS, 3, batch->budget);
	ModelRows runs;
	ModelRows traces;

	model_rows_init(&runs, tree->log, "_run", columns, lengthof(columns), NULL, batch->budget);
	model_rows_init_traces(&traces, tree->log, NULL, batch->budget);

	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);

	for (uint32 number = 0; number < tree->run_count; number++)
	{
		const TreeRun *run = &tree->runs[number];
		TreeRun *root = &tree->runs[run->ancestor];
		const char *row[lengthof(columns)] = {0};

		if (!batch->runs[number].has_events)
			continue;
		MemoryContextReset(batch->per_item);
		row[0] = batch_name(&batch->run_ids, number);
		if (run->gets_parent)
		{
			row[1] = batch_name(&batch->run_ids, batch->runs[number].parent);
			row[2] = batch_name(&batch->run_ids, run->ancestor);
		}
		if (!run->is_stored)
		{
			for (Size i = 0; i < lengthof(row); i++)
				model_rows_text(&runs, row[i]);
			model_rows_end_row(&runs);
			tree->new_runs++;
		}
		else if (run->gets_parent)
			statement_rows_add(&linked, row);
		if (root->has_trace_row)
			continue;
		root->has_trace_row = true;
		model_rows_text(&traces, batch_name(&batch->run_ids, run->ancestor));
		model_rows_datum(&traces, Int64GetDatum(nextval_internal(case_sequence, true)), false);
		model_rows_end_row(&traces);
	}
	MemoryContextSwitchTo(caller);
	model_rows_close(&runs);
	model_rows_close(&traces);
	statement_rows_end(&linked);
}

RunTree *
run_tree_store(const char *log, LineageBatch *batch, Oid case_sequence)
{
	RunTree *tree = budget_array0(batch->budget, RunTree, 1);

	tree->log = log;
	tree->batch = batch;
	look_up_runs(tree);
	find_roots(tree);
	move_traces(tree);
	write_runs(tree, case_sequence);
	return tree;
}
