#include "postgres.h"

#include "catalog/pg_type.h"
#include "libpq/pqformat.h"

#include "base/datum/canonical.h"
#include "base/datum/tuple_fields.h"
#include "engine/columns/encoder.h"
#include "engine/columns/tuple_encoder.h"
#include "engine/source/attribute.h"

#define PREFETCH_BYTES 256

typedef struct EncoderInput
{
	EncodedColumn *column; /* NULL for JSON, and for a column that is not wanted */
	bool is_wanted_text;
	bool by_value;
	char alignment;
	int16 stored_length;
	JsonPath *root;
	CanonicalType *type;
	ElementType *element_type; /* of an array that counts by its elements, or NULL */
	Datum last; /* of the column's last waiting value, if the type is passed by value */
} EncoderInput;

EncoderSpec
encoder_spec(const Source *source, List *columns, List *attributes, List *null_values,
			 bool is_for_rules)
{
	EncoderSpec spec = {.attributes = attributes,
						.columns = columns,
						.null_values = null_values,
						.is_for_rules = is_for_rules,
						.seed = dictionary_random_seed()};
	ListCell *column;

	foreach(column, columns)
		spec.column_names = lappend(spec.column_names, attribute_name(source, lfirst(column)));
	return spec;
}

static void
write_strings(StringInfo out, const List *strings)
{
	ListCell *string;

	pq_sendint32(out, list_length(strings));
	foreach(string, strings)
		pq_sendbytes(out, lfirst(string), (int) strlen(lfirst(string)) + 1);
}

static List *
read_strings(StringInfo in)
{
	List *strings = NIL;

	for (uint32 count = pq_getmsgint(in, 4); count > 0; count--)
		strings = lappend(strings, pstrdup(pq_getmsgrawstring(in)));
	return strings;
}

static void
write_attributes(StringInfo out, const List *attributes)
{
	ListCell *cell;

	pq_sendint32(out, list_length(attributes));
	foreach(cell, attributes)
	{
		const Attribute *attribute = lfirst(cell);

		pq_sendint32(out, attribute->column);
		pq_sendbyte(out, attribute->expands);
		write_strings(out, attribute->path);
	}
}

static List *
read_attributes(StringInfo in)
{
	List *attributes = NIL;

	for (uint32 count = pq_getmsgint(in, 4); count > 0; count--)
	{
		Attribute *attribute = palloc0(sizeof(Attribute));

		attribute->column = (int) pq_getmsgint(in, 4);
		attribute->expands = pq_getmsgbyte(in);
		attribute->path = read_strings(in);
		attributes = lappend(attributes, attribute);
	}
	return attributes;
}

void
encoder_spec_write(const EncoderSpec *spec, StringInfo out)
{
	pq_sendint64(out, spec->seed);
	write_attributes(out, spec->attributes);
	write_attributes(out, spec->columns);
	write_strings(out, spec->column_names);
	write_strings(out, spec->null_values);
	pq_sendbyte(out, spec->is_for_rules);
}

EncoderSpec
encoder_spec_read(StringInfo in)
{
	EncoderSpec spec = {.seed = pq_getmsgint64(in)};

	spec.attributes = read_attributes(in);
	spec.columns = read_attributes(in);
	spec.column_names = read_strings(in);
	spec.null_values = read_strings(in);
	spec.is_for_rules = pq_getmsgbyte(in) != 0;
	return spec;
}

static void
want(Encoder *encoder, const EncoderSpec *spec, const Attribute *attribute)
{
	int field = attributes_field_of(spec->columns, attribute);
	EncoderInput *input = &encoder->inputs[field];

	if (input->type->base_type != JSONBOID)
	{
		if (input->column == NULL)
			input->column = column_set_add_column(encoder->set, attribute->column, NIL);
		input->is_wanted_text = input->type->base_type == TEXTOID;
		if (spec->has_elements)
			input->element_type = element_type_of(input->type->base_type, encoder->set->budget);
		return;
	}
	if (input->root == NULL)
		input->root = json_paths_add_root(&encoder->paths, attribute->column,
										  list_nth(spec->column_names, field));
	json_paths_want(&encoder->paths, input->root, attribute);
}

Encoder *
encoder_create(const EncoderSpec *spec, TupleDesc fields, Budget *budget, Progress *progress)
{
	Encoder *encoder = budget_alloc0(budget, sizeof(Encoder));
	ListCell *cell;

	encoder->set = column_set_create(budget, progress, spec->seed, spec->null_values);
	encoder->set->drops_blanks = spec->is_for_rules;
	encoder->queue = spec->has_elements ? element_queue_create(encoder->set) : NULL;
	encoder->paths = (JsonPaths){.set = encoder->set, .queue = encoder->queue};
	encoder->input_count = list_length(spec->columns);
	encoder->inputs = budget_array0(budget, EncoderInput, encoder->input_count);
	for (int i = 0; i < encoder->input_count; i++)
	{
		EncoderInput *input = &encoder->inputs[i];
		Form_pg_attribute field = TupleDescAttr(fields, i);

		input->type = budget_alloc(budget, sizeof(CanonicalType));
		canonical_type_init(input->type, field->atttypid, budget->context);
		input->by_value = field->attbyval;
		input->alignment = field->attalign;
		input->stored_length = field->attlen;
	}
	foreach(cell, spec->attributes)
	{
		CHECK_FOR_INTERRUPTS();
		want(encoder, spec, lfirst(cell));
	}
	return encoder;
}

List *
encoder_describe(const Encoder *encoder, int field, StringInfo out, List *columns)
{
	const EncoderInput *input = &encoder->inputs[field];

	if (input->root)
		return json_path_describe(input->root, out, columns);
	return input->column ? lappend(columns, input->column) : columns;
}

List *
encoder_learn(Encoder *encoder, int field, StringInfo description, List *columns)
{
	const EncoderInput *input = &encoder->inputs[field];

	if (input->root)
		return json_path_learn(&encoder->paths, input->root, description, columns);
	return input->column ? lappend(columns, input->column) : columns;
}

static void
encode_anew(Encoder *encoder, EncoderInput *input, Datum datum)
{
	Value value;

	if (unlikely(input->element_type))
	{
		Size first = encoder->queue->elements.count;

		(void) elements_add_array(&encoder->queue->elements, input->element_type, datum);
		element_queue_put(encoder->queue, input->column, first);
	}
	else if (canonical_value(input->type, datum, &encoder->set->scratch, &value) &&
			 column_set_put(encoder->set, input->column, value))
		input->last = datum;
}

static inline void
encode_datum(Encoder *encoder, EncoderInput *input, Datum datum)
{
	if (input->root)
		json_paths_encode(&encoder->paths, input->root, datum);
	else if (input->column == NULL)
		return;
	else if (input->by_value && datum == input->last && input->column->waiting_count > 0)
		column_set_repeat(encoder->set, input->column); /* as a case id does, row after row */
	else
		encode_anew(encoder, input, datum);
}

/* Returns the offset after the field. */
static Size
encode_stored_field(Encoder *encoder, EncoderInput *input, const char *data, Size offset)
{
	offset = att_align_pointer(offset, input->alignment, input->stored_length, data + offset);
	encode_datum(encoder, input, fetch_att(data + offset, input->by_value, input->stored_length));
	return att_addlength_pointer(offset, input->stored_length, data + offset);
}

/*
 * Takes a table's row apart without a slot. That does no work for a null, and one copy of the row
 * keeps all of its short texts until the block is encoded.
 */
static void
encode_stored_row(Encoder *encoder, HeapTuple stored)
{
	ColumnSet *set = encoder->set;
	const HeapTupleHeaderData *tuple =
		(HeapTupleHeader) scratch_copy_aligned(&set->scratch, stored->t_data, stored->t_len);
	const char *data = (const char *) tuple + tuple->t_hoff;
	Size offset = 0;

	for (int first = 0; first < encoder->input_count; first += 64)
	{
		EncoderInput *inputs = encoder->inputs + first;

		for (uint64 fields = tuple_non_null_columns(tuple, first); fields != 0;
			 fields &= fields - 1)
		{
			EncoderInput *input = &inputs[pg_rightmost_one_pos64(fields)];
			const char *field = data + offset;

			if (input->is_wanted_text && varlena_is_short(field))
			{
				uint32 size = VARSIZE_1B(field);

				column_set_put(set, input->column, (Value){.data = field + 1, .length = size - 1});
				offset += size;
			}
			else
				offset = encode_stored_field(encoder, input, data, offset);
		}
	}
}

/* Returns NULL unless the row is a table's own tuple, and its fields are just the inputs. */
static inline HeapTuple
stored_row(const Encoder *encoder, TupleTableSlot *row)
{
	if (!TTS_IS_BUFFERTUPLE(row) || row->tts_tupleDescriptor->natts != encoder->input_count)
		return NULL;

	HeapTuple tuple = ((HeapTupleTableSlot *) row)->tuple;

	if (tuple == NULL)
		return NULL;

	/* A page is filled from its end, so the rows to come lie below, where no hardware looks. */
	for (uint32 line = 0; line < PREFETCH_BYTES; line += 64)
		__builtin_prefetch((const char *) tuple->t_data - 3 * tuple->t_len + line);
	return HeapTupleHeaderGetNatts(tuple->t_data) == encoder->input_count ? tuple : NULL;
}

bool
encoder_add_row(TupleTableSlot *row, void *state)
{
	Encoder *encoder = state;
	HeapTuple stored = stored_row(encoder, row);

	if (stored)
		encode_stored_row(encoder, stored);
	else
	{
		slot_getallattrs(row);
		for (int i = 0; i < encoder->input_count; i++)
			if (!row->tts_isnull[i])
				encode_datum(encoder, &encoder->inputs[i], row->tts_values[i]);
	}
	column_set_end_event(encoder->set);
	if (unlikely(encoder->queue))
		element_queue_end_row(encoder->queue);
	return true;
}

static int
add_stored_rows(const StoredRows *rows, void *state)
{
	return tuple_encoder_add(((Encoder *) state)->tuples, rows);
}

ScanHandlers
encoder_scan_handlers(Encoder *encoder)
{
	ScanHandlers handlers = {.row = encoder_add_row, .state = encoder};

	/* A document is taken apart as a whole, and may add columns. An array may add events. */
	for (int i = 0; i < encoder->input_count; i++)
		if (encoder->inputs[i].root || encoder->inputs[i].element_type)
			return handlers;
	encoder->tuples = tuple_encoder_create(encoder->set, encoder->input_count);
	if (encoder->tuples == NULL)
		return handlers;
	for (int i = 0; i < encoder->input_count; i++)
		tuple_encoder_want(encoder->tuples, i, encoder->inputs[i].column, encoder->inputs[i].type);
	handlers.stored_rows = add_stored_rows;
	return handlers;
}
