#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/timestamp.h"

#include "base/memory/progress.h"
#include "store/pipeline/model_rows.h"
#include "store/pipeline/field_value.h"
#include "store/pipeline/ids.h"
#include "store/pipeline/phases.h"
#include "store/xes/unique_names.h"
#include "store/xes/xes_node.h"

typedef struct PhaseLink
{
	ThingClass class;
	uint32 phase_id;
	uint32 thing;
	int use;            /* of a data source */
	const char *volume; /* likewise, or NULL */
} PhaseLink;

struct Phases
{
	const char *log;
	Things *things;
	ModelDigest *digest;
	Budget *budget;
	uint64 added;

	UniqueNames trace_ids;
	int64 *case_ids;
	Size case_capacity;

	UniqueNames ids_in_trace;
	UniqueNames ids_outside;
	Arena names;
	Phase *waiting;
	Size waiting_count;
	Size waiting_capacity;
	PhaseLink *links;
	Size link_count;
	Size link_capacity;

	ModelRows phase_rows;
	ModelRows technology_rows;
	ModelRows variable_rows;
	ModelRows use_rows;
};

static void
init_ids(UniqueNames *ids, Budget *budget)
{
	unique_names_init(ids, '#', ids_shorten, budget);
}

static void
init_link_rows(Phases *phases, ModelRows *rows, const char *table, const char *column)
{
	RowColumn columns[] = {
		{"execution_trace_id", TEXTOID}, {"step_phase_id", TEXTOID}, {column, TEXTOID}};

	model_rows_init(rows, phases->log, table, columns, lengthof(columns), phases->digest,
					phases->budget);
}

Phases *
phases_create(const char *log, Things *things, ModelDigest *digest, Budget *budget)
{
	Phases *phases = budget_array0(budget, Phases, 1);

	phases->log = log;
	phases->things = things;
	phases->digest = digest;
	phases->budget = budget;
	init_ids(&phases->trace_ids, budget);
	init_ids(&phases->ids_in_trace, budget);
	init_ids(&phases->ids_outside, budget);
	arena_init(&phases->names, budget);
	model_rows_init_phases(&phases->phase_rows, log, digest, budget);
	model_rows_init_uses(&phases->use_rows, log, digest, budget);
	init_link_rows(phases, &phases->technology_rows, "step_phase_technology", "technology_id");
	init_link_rows(phases, &phases->variable_rows, "step_phase_environment_variable",
				   "environment_variable_id");
	return phases;
}

static UniqueNames *
phase_ids(Phases *phases, int64 case_id)
{
	return case_id == 0 ? &phases->ids_outside : &phases->ids_in_trace;
}

Phase *
phases_add(Phases *phases, Phase phase, const char *id)
{
	phase.id = unique_names_take(phase_ids(phases, phase.place.case_id), id);
	phase.name = xes_copy_string(&phases->names, phase.name);
	phase.run_id = xes_copy_string(&phases->names, phase.run_id);
	budget_reserve(phases->budget, phases->waiting, phases->waiting_capacity,
				   phases->waiting_count + 1);
	phases->waiting[phases->waiting_count] = phase;
	phases->added++;
	return &phases->waiting[phases->waiting_count++];
}

void
phases_link(Phases *phases, ThingClass class, uint32 thing)
{
	Thing *linked = things_get(phases->things, class, thing);

	Assert(phases->waiting_count > 0);
	Assert(class == CLASS_TECHNOLOGY || class == CLASS_VARIABLE || class == CLASS_DATA_SOURCE);
	if (linked->last_phase == phases->added)
		return;
	linked->last_phase = phases->added;
	linked->last_link = phases->link_count;
	budget_reserve(phases->budget, phases->links, phases->link_capacity, phases->link_count + 1);
	phases->links[phases->link_count++] = (PhaseLink){
		.class = class, .phase_id = phases->waiting[phases->waiting_count - 1].id, .thing = thing};
}

void
phases_use(Phases *phases, uint32 source, int use, const char *volume)
{
	phases_link(phases, CLASS_DATA_SOURCE, source);

	PhaseLink *link =
		&phases->links[things_get(phases->things, CLASS_DATA_SOURCE, source)->last_link];

	link->use |= use;
	if (link->volume == NULL)
		link->volume = xes_copy_string(&phases->names, volume);
}

void
phases_link_pipeline(Phases *phases, uint32 pipeline)
{
	for (Size i = 0; i < phases->waiting_count; i++)
	{
		allow_cancel(i);
		if (!phases->waiting[i].names_pipeline)
			things_link(phases->things, phases->waiting[i].step, CLASS_PIPELINE, pipeline, 0);
	}
}

static void
begin_phase_row(ModelRows *rows, Value trace, const UniqueNames *ids, uint32 number)
{
	Value id = name_set_name(&ids->taken, number);

	model_rows_bytes(rows, trace.data, trace.length);
	model_rows_bytes(rows, id.data, id.length);
}

static void
write_waiting(Phases *phases, Value trace, const UniqueNames *ids)
{
	for (Size i = 0; i < phases->waiting_count; i++)
	{
		const Phase *phase = &phases->waiting[i];
		ModelRows *rows = &phases->phase_rows;

		begin_phase_row(rows, trace, ids, phase->id);
		model_rows_text(rows, phase->name);
		model_rows_text(rows,
						things_get(phases->things, CLASS_STEP, phase->step)->values[FIELD_ID]);
		model_rows_datum(rows, BoolGetDatum(phase->outcome), !phase->has_outcome);
		model_rows_datum(rows, TimestampTzGetDatum(phase->time), !phase->has_time);
		model_rows_datum(rows, Int64GetDatum(phase->place.id), false);
		model_rows_datum(rows, Int32GetDatum(phase->place.seq), false);
		if (rows->filled < rows->column_count)
		{
			model_rows_text(rows, phase->run_id);
			model_rows_text(rows, phase->layer);
		}
		rows->standing = phase->has_local_time ? ROW_NEEDED_IN_SOME_ZONE : ROW_NEEDED;
		model_rows_end_row(rows);
	}
	for (Size i = 0; i < phases->link_count; i++)
	{
		PhaseLink link = phases->links[i];
		ModelRows *rows = link.class == CLASS_TECHNOLOGY ? &phases->technology_rows
						  : link.class == CLASS_VARIABLE ? &phases->variable_rows
														 : &phases->use_rows;

		begin_phase_row(rows, trace, ids, link.phase_id);
		model_rows_text(rows, things_get(phases->things, link.class, link.thing)->values[FIELD_ID]);
		if (link.class == CLASS_DATA_SOURCE)
		{
			model_rows_text(rows, field_value_use_name(link.use));
			model_rows_text(rows, link.volume);
		}
		model_rows_end_row(rows);
	}
	phases->waiting_count = phases->link_count = 0;
	arena_reset(&phases->names);
}

void
phases_end_trace(Phases *phases, int64 case_id, const char *id)
{
	Assert(case_id == 0 || id != NULL);
	if (case_id == 0)
	{
		write_waiting(phases, (Value){.data = ""}, &phases->ids_outside);
		return;
	}

	uint32 trace = unique_names_take(&phases->trace_ids, id);

	budget_reserve(phases->budget, phases->case_ids, phases->case_capacity, trace + 1);
	phases->case_ids[trace] = case_id;
	write_waiting(phases, name_set_name(&phases->trace_ids.taken, trace), &phases->ids_in_trace);
	unique_names_free(&phases->ids_in_trace);
	init_ids(&phases->ids_in_trace, phases->budget);
}

bool
phases_close(Phases *phases, bool is_pipeline)
{
	ModelRows rows;

	Assert(phases->waiting_count == 0);
	model_rows_close(&phases->phase_rows);
	model_rows_close(&phases->technology_rows);
	model_rows_close(&phases->variable_rows);
	model_rows_close(&phases->use_rows);
	if (phases->added == 0 && !is_pipeline)
		return false;

	model_rows_init_traces(&rows, phases->log, phases->digest, phases->budget);
	for (uint32 trace = 0; trace < name_set_count(&phases->trace_ids.taken); trace++)
	{
		Value id = name_set_name(&phases->trace_ids.taken, trace);

		model_rows_bytes(&rows, id.data, id.length);
		model_rows_datum(&rows, Int64GetDatum(phases->case_ids[trace]), false);
		model_rows_end_row(&rows);
	}
	model_rows_close(&rows);
	return true;
}
