#include "postgres.h"

#include "utils/memutils.h"

#include "store/lineage/declarations.h"
#include "store/lineage/statement_rows.h"
#include "store/log/row_finder.h"
#include "store/pipeline/field_value.h"

#define ADD_PIPELINES                                                                              \
	"INSERT INTO eventmine.pipeline (log, id, name) SELECT DISTINCT $1, id, id FROM unnest($2) id" \
	" ON CONFLICT DO NOTHING"
#define ADD_STEPS                                                                                  \
	"INSERT INTO eventmine.step (log, id, name, pipeline_id, type)"                                \
	" SELECT $1, * FROM unnest($2, $3, $4, $5)"                                                    \
	" ON CONFLICT (log, id) DO UPDATE SET type = excluded.type"
#define ADD_SOURCES                                                                                \
	"INSERT INTO eventmine.data_source (log, id, name) SELECT $1, * FROM unnest($2, $3)"           \
	" ON CONFLICT DO NOTHING"
#define ADD_USES                                                                                   \
	"INSERT INTO eventmine.step_data_source AS stored (log, step_id, data_source_id, type)"        \
	" SELECT $1, * FROM unnest($2, $3, $4) ON CONFLICT (log, step_id, data_source_id)"             \
	" DO UPDATE SET type = 'Both' WHERE stored.type NOT IN ('Both', excluded.type)"

/* This reads all the log's phases, but only when a stored step turns out to be a test. */
#define FORGET_USES                                                                                \
	"WITH declared AS (DELETE FROM eventmine.step_data_source"                                     \
	"                  WHERE log = $1 AND step_id = ANY ($2))"                                     \
	" DELETE FROM eventmine.step_phase_data_source WHERE ctid = ANY (ARRAY("                       \
	"   SELECT place FROM eventmine.step_phase p, LATERAL ("                                       \
	"     SELECT ctid AS place FROM eventmine.step_phase_data_source"                              \
	"     WHERE (log, execution_trace_id, step_phase_id) = ($1, p.execution_trace_id, p.id)"       \
	"     OFFSET 0) AS uses"                                                                       \
	"   WHERE p.log = $1 AND p.step_id = ANY ($2)))"

static uint64
store_steps(const char *log, LineageBatch *batch)
{
	RowFinder finder = row_finder_open("step", log);
	StatementRows pipelines = statement_rows_begin(log, ADD_PIPELINES, 1, batch->budget);
	StatementRows steps = statement_rows_begin(log, ADD_STEPS, 4, batch->budget);
	StatementRows new_tests = statement_rows_begin(log, FORGET_USES, 1, batch->budget);
	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);
	uint64 new_steps = 0;

	for (uint32 number = 0; number < name_set_count(&batch->step_names); number++)
	{
		MemoryContextReset(batch->per_item);

		const char *name = batch_name(&batch->step_names, number);
		const char *id = batch_id(&batch->step_names, number);
		const BatchStep *step = &batch->steps[number];
		HeapTupleHeader stored = row_finder_find(&finder, id);

		if (stored)
		{
			const char *type = row_finder_text(stored, "type");

			batch_step(batch, name, NULL, type);
			if (step->type == NULL || (type && strcmp(type, step->type) == 0))
				continue;
			if (batch_is_test(batch, number))
				statement_rows_add(&new_tests, &id);
		}
		else if (step->pipeline)
			statement_rows_add(&pipelines, &step->pipeline);
		new_steps += stored == NULL;
		statement_rows_add(&steps, (const char *[]){id, name, step->pipeline, step->type});
	}
	MemoryContextSwitchTo(caller);
	statement_rows_end(&pipelines);
	statement_rows_end(&steps);
	statement_rows_end(&new_tests);
	return new_steps;
}

static void
store_sources(const char *log, LineageBatch *batch)
{
	const NameSet *names = &batch->source_names;
	StatementRows sources = statement_rows_begin(log, ADD_SOURCES, 2, batch->budget);
	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);

	for (uint32 source = 0; source < name_set_count(names); source++)
	{
		MemoryContextReset(batch->per_item);
		statement_rows_add(&sources,
						   (const char *[]){batch_id(names, source), batch_name(names, source)});
	}
	MemoryContextSwitchTo(caller);
	statement_rows_end(&sources);
}

static void
store_uses(const char *log, LineageBatch *batch)
{
	StatementRows uses = statement_rows_begin(log, ADD_USES, 3, batch->budget);
	MemoryContext caller = MemoryContextSwitchTo(batch->per_item);

	for (uint32 number = 0; number < batch->declared.count; number++)
	{
		uint32 pair[2];

		MemoryContextReset(batch->per_item);
		dictionary_pair(&batch->declared, number, pair);
		if (!batch_is_test(batch, pair[0]))
			statement_rows_add(
				&uses, (const char *[]){batch_id(&batch->step_names, pair[0]),
										batch_id(&batch->source_names, pair[1]),
										field_value_use_name(batch->declared_uses[number])});
	}
	MemoryContextSwitchTo(caller);
	statement_rows_end(&uses);
}

uint64
declarations_store(const char *log, LineageBatch *batch)
{
	uint64 new_steps = store_steps(log, batch);

	store_sources(log, batch);
	store_uses(log, batch);
	return new_steps;
}
