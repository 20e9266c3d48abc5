#include "postgres.h"

#include "utils/builtins.h"

#include "base/containers/buckets.h"
#include "base/datum/text_array.h"
#include "correlate/log/c2mb.h"
#include "engine/columns/encoder.h"
#include "engine/source/json_probe.h"
#include "engine/source/reader.h"
#include "engine/source/value_reader.h"

typedef struct BufferReader
{
	Encoder *encoder;
	bool has_event_id;
	int label_field;
	CanonicalType label_type;
	text **labels;
	Size label_capacity;
	Arena texts;
} BufferReader;

/* Attribute by attribute, and within one by event. */
typedef struct Cells
{
	uint32 count;
	uint32 *values;
	uint32 *events;
	uint16 *attributes;
} Cells;

static text *
make_label(BufferReader *reader, TupleTableSlot *row)
{
	ColumnSet *set = reader->encoder->set;
	char number[MAXINT8LEN + 1];
	Value value = {.data = number};
	bool is_null;

	if (!reader->has_event_id)
		value.length = pg_lltoa((int64) set->events + 1, number);
	else
	{
		Datum datum = slot_getattr(row, reader->label_field + 1, &is_null);

		if (is_null || !canonical_value(&reader->label_type, datum, &set->scratch, &value))
			return NULL;
	}
	return arena_text(&reader->texts, value);
}

static bool
read_row(TupleTableSlot *row, void *state)
{
	BufferReader *reader = state;
	ColumnSet *set = reader->encoder->set;

	budget_reserve(set->budget, reader->labels, reader->label_capacity, set->events + 1);
	reader->labels[set->events] = make_label(reader, row);
	return encoder_add_row(row, reader->encoder);
}

static C2mb
read_source(const C2mbRequest *request, Budget *budget)
{
	const Source *source = request->source;
	Progress *progress = progress_create();
	List *roles = request->event_id ? list_make1(request->event_id) : NIL;
	List *fields = fields_for(request->attributes, roles);
	BufferReader reader = {.has_event_id = request->event_id != NULL};

	json_probe(source, list_concat_copy(request->attributes, roles), NULL, progress);

	SourcePlan *plan = source_plan(source, fields, NULL);
	EncoderSpec spec = encoder_spec(source, fields_whole_columns(fields), request->attributes,
									request->null_values, false);

	reader.encoder = encoder_create(&spec, plan->fields, budget, progress);
	arena_init(&reader.texts, budget);
	if (request->event_id)
	{
		reader.label_field = field_of_role(fields, request->event_id);
		canonical_type_init(&reader.label_type,
							TupleDescAttr(plan->fields, reader.label_field)->atttypid,
							budget->context);
	}
	progress_phase(progress, "reading the source", "events");
	reader_run(plan, read_row, &reader);
	column_set_finish(reader.encoder->set);
	column_set_sort(reader.encoder->set);
	json_paths_report_left_out(&reader.encoder->paths, source);
	return (C2mb){.set = reader.encoder->set, .labels = reader.labels};
}

static Cells
list_cells(const ColumnSet *set)
{
	uint64 count = 0;

	for (int attribute = 0; attribute < set->column_count; attribute++)
		count += set->columns[attribute]->cells.cells;
	if (count > PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the attributes hold more than %d values", PG_INT32_MAX),
				errhint("Read fewer events or attributes."));

	Cells cells = {.values = budget_array(set->budget, uint32, count),
				   .events = budget_array(set->budget, uint32, count),
				   .attributes = budget_array(set->budget, uint16, count)};

	for (int attribute = 0; attribute < set->column_count; attribute++)
	{
		const Column *column = &set->columns[attribute]->cells;

		for (Size s = 0; s < column->stripe_count; s++)
		{
			Stripe *stripe = column->stripes[s];

			CHECK_FOR_INTERRUPTS();
			memcpy(cells.values + cells.count, stripe_ids(stripe), stripe->cells * sizeof(uint32));
			stripe_events(stripe, cells.events + cells.count);
			for (uint32 i = 0; i < stripe->cells; i++)
				cells.attributes[cells.count++] = (uint16) attribute;
		}
	}
	return cells;
}

static uint32 *
sort_values(ColumnSet *set)
{
	uint32 *values = budget_array(set->budget, uint32, set->dictionary.count);

	for (uint32 value = 0; value < set->dictionary.count; value++)
		values[value] = value;
	dictionary_sort_ids(&set->dictionary, values, set->dictionary.count);
	return values;
}

C2mb
c2mb_build(const C2mbRequest *request, Budget *budget)
{
	C2mb buffer = read_source(request, budget);
	uint32 value_count = buffer.set->dictionary.count;
	Cells cells = list_cells(buffer.set);
	Buckets by_value = buckets_fill(budget, cells.values, NULL, cells.count, value_count);
	Size capacity = 0;

	budget_free(budget, cells.values);

	uint32 *sorted = sort_values(buffer.set);

	for (uint32 rank = 0; rank < value_count; rank++)
	{
		uint32 value = sorted[rank];
		uint32 end = by_value.starts[value + 1];

		for (uint32 at = by_value.starts[value]; at < end;)
		{
			EventSet set = {value, cells.attributes[by_value.items[at]], &by_value.items[at], 0};

			/* Each cell's number is replaced by its event, so the set can point into the bucket. */
			for (; at < end && cells.attributes[by_value.items[at]] == set.attribute; at++)
			{
				CHECK_FOR_INTERRUPTS();
				by_value.items[at] = cells.events[by_value.items[at]];
				set.size++;
			}
			budget_reserve(budget, buffer.sets, capacity, buffer.count + 1);
			buffer.sets[buffer.count++] = set;
		}
	}
	budget_free(budget, sorted);
	budget_free(budget, cells.events);
	budget_free(budget, cells.attributes);
	return buffer;
}

Datum
c2mb_labels(const C2mb *buffer, const EventSet *set)
{
	Budget *budget = buffer->set->budget;
	Datum *labels = budget_array(budget, Datum, set->size);

	for (uint32 i = 0; i < set->size; i++)
	{
		allow_cancel(i);
		labels[i] = PointerGetDatum(buffer->labels[set->events[i]]);
	}

	Datum array = text_array_create(labels, set->size, budget);

	budget_free(budget, labels);
	return array;
}
