/*
 * A batch has up to 64 tuples, and a cursor into each. It is encoded in three steps.
 *
 * 1. The tuples' bitmaps of nulls are transposed, which gives each column the tuples that have it.
 *
 * 2. Column after column, those tuples' cursors pass over a field. So the loop knows its type, does
 *    nothing for a null, and need not wait for one field's length to find the next. A field whose
 *    bytes the column has lately seen has its id at once. Any other waits: text where it lies,
 *    and the rest printed.
 *
 * 3. The waiting values are looked up in the dictionary together, and the ids go to the column set.
 *
 * Nothing lasting changes before step 3, so the batch can be given up if its values are large.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "base/datum/tuple_fields.h"
#include "engine/columns/tuple_encoder.h"

StaticAssertDecl(MOST_STORED_ROWS == BLOCK_EVENTS, "a batch has a bit for each tuple in a word");

#define RECENT_BITS 8

/* The fields take at most one part in so many of the memory. */
#define MEMORY_SHARE 32

/* With a waiting value's place in its low bits, this stands for the id that the value will get. */
#define WAITING_ID ((uint32) 1 << 31)

/* Something that did not pay is not tried again for so many batches. */
#define PAUSE_BATCHES 256

/* One miss among the recent values costs as much time as so many hits save. */
#define HITS_FOR_A_MISS 4

/* A column may miss often enough to fill all its slots once, before it is paused. */
#define MOST_LOSS (HITS_FOR_A_MISS << RECENT_BITS)

/* The bytes of a short field, header and all, and then zeros. */
typedef InlineWords StoredForm;

/* Each form has one slot, and takes it from whatever was there. */
typedef struct RecentValue
{
	StoredForm form;
	uint32 id;
} RecentValue;

typedef struct Field
{
	EncodedColumn *column; /* NULL if it is not wanted */
	CanonicalType *type;
	int loss;  /* from looking for texts among the recent values, over the last batches */
	int pause; /* before they are looked for again */

	/* Of the batch. */
	uint64 events;
	uint32 *ids;
	int count;
	int first_waiting;
	int waiting_count;
	int remembered_count;
	uint8 remembered[MOST_STORED_ROWS]; /* the slots that were given a WAITING_ID */

	RecentValue recent[1 << RECENT_BITS];
} Field;

struct TupleEncoder
{
	ColumnSet *set;
	uint32 restarts; /* of the set, when the recent values were last forgotten */
	int pause;       /* after a batch was given up */

	/* Each has room for all the fields of a batch, and a column more for settled_id() to read. */
	Value *waiting;
	uint32 *found;
	int waiting_count;

	int field_count;
	Field fields[FLEXIBLE_ARRAY_MEMBER];
};

/* How a column's fields are stored. */
typedef struct Storage
{
	int length;
	bool by_value;
	int alignment;
} Storage;

static inline uint8
slot_of(StoredForm form)
{
	return (form.low * UINT64CONST(0x9E3779B97F4A7C15) +
			form.high * UINT64CONST(0xD6E8FEB86659FD93)) >>
		   (64 - RECENT_BITS);
}

/*
 * No slot needs a mark for being empty. Each is given a form that hashes to another slot, and that
 * no field can therefore match.
 */
static void
forget_recent_values(TupleEncoder *encoder)
{
	for (Field *field = encoder->fields; field < encoder->fields + encoder->field_count; field++)
	{
		memset(field->recent, 0, sizeof(field->recent));
		field->recent[0].form.low = 1;
		Assert(slot_of(field->recent[0].form) != 0 && slot_of(field->recent[1].form) == 0);
	}
	encoder->restarts = encoder->set->restarts;
}

TupleEncoder *
tuple_encoder_create(ColumnSet *set, int field_count)
{
	Size bytes = offsetof(TupleEncoder, fields) + field_count * sizeof(Field);
	Size cells = (Size) (field_count + 1) * MOST_STORED_ROWS;

	if (bytes + cells * (sizeof(Value) + sizeof(uint32)) >
		budget_remaining(set->budget) / MEMORY_SHARE)
		return NULL;

	TupleEncoder *encoder = budget_alloc0(set->budget, bytes);

	encoder->set = set;
	encoder->waiting = budget_array(set->budget, Value, cells);
	encoder->found = budget_array0(set->budget, uint32, cells);
	encoder->field_count = field_count;
	forget_recent_values(encoder);
	return encoder;
}

void
tuple_encoder_want(TupleEncoder *encoder, int field, EncodedColumn *column, CanonicalType *type)
{
	encoder->fields[field].column = column;
	encoder->fields[field].type = type;
}

/* Swaps ever smaller squares across the diagonal, as in Hacker's Delight, section 7-3. */
static void
transpose(uint64 bits[64])
{
	uint64 mask = PG_UINT32_MAX;

#pragma GCC unroll 6
	for (int width = 32; width > 0; width /= 2, mask ^= mask << width)
		for (int first = 0; first < 64; first += 2 * width)
			for (int i = first; i < first + width; i++)
			{
				uint64 differences = (bits[i] >> width ^ bits[i + width]) & mask;

				bits[i] ^= differences << width;
				bits[i + width] ^= differences;
			}
}

/* Gives each of the 64 columns from `first` on a bit for each tuple in which it is not null. */
static void
find_holders(const HeapTupleData *tuples, int count, int first, uint64 holders[64])
{
	for (int i = 0; i < 64; i++)
		holders[i] = i < count ? tuple_non_null_columns(tuples[i].t_data, first) : 0;
	transpose(holders);
}

/* Moves the cursor past a field, and returns where that starts. */
static pg_attribute_always_inline const char *
pass_field(const char **cursor, Storage storage)
{
	const char *start = *cursor;

	if (storage.length == -1 && likely(varlena_is_short(start)))
	{
		*cursor = start + VARSIZE_1B(start);
		return start;
	}
	if (storage.length != -1 || !VARATT_NOT_PAD_BYTE(start))
		start += -(uintptr_t) start & (storage.alignment - 1);
	*cursor = att_addlength_pointer(start, storage.length, start);
	return start;
}

static pg_noinline Value
print_field(ColumnSet *set, const Field *field, const char *start, Storage storage)
{
	Value value;

	/* The batch will be given up. */
	if (scratch_is_full(&set->scratch) ||
		!canonical_value(field->type, fetch_att(start, storage.by_value, storage.length),
						 &set->scratch, &value))
		return (Value){0};
	return value;
}

/* The compiler makes a loop for each way in which the last two arguments are given. */
static pg_attribute_always_inline void
read_fields(TupleEncoder *encoder, Field *field, const char **cursors, Storage storage,
			bool is_text, bool recalls)
{
	Value *waiting = encoder->waiting + field->first_waiting;
	uint32 *next_id = field->ids;
	int waiting_count = 0;

	if (is_text)
		storage.length = -1;
	for (uint64 holders = field->events; holders != 0; holders &= holders - 1)
	{
		const char **cursor = &cursors[pg_rightmost_one_pos64(holders)];
		const char *start = pass_field(cursor, storage);
		Size size = *cursor - start;
		bool has_form = recalls && likely(size <= sizeof(StoredForm));
		StoredForm form = has_form ? load_padded_words(start, size) : (StoredForm){0};
		uint8 slot = slot_of(form);
		RecentValue *recent = &field->recent[slot];

		if (has_form && likely(recent->form.low == form.low && recent->form.high == form.high))
		{
			*next_id++ = recent->id;
			continue;
		}

		Value value = is_text && likely(varlena_is_short(start))
						  ? (Value){.data = start + 1, .length = size - 1}
						  : print_field(encoder->set, field, start, storage);

		if (unlikely(value.data == NULL || (value_is_blank(value) && field->column->drops_blanks)))
		{
			field->events ^= holders & -holders;
			continue;
		}
		if (has_form)
		{
			*recent = (RecentValue){form, WAITING_ID | waiting_count};
			field->remembered[field->remembered_count++] = slot;
		}
		if (recalls)
			*next_id++ = WAITING_ID | waiting_count;
		waiting[waiting_count++] = value;
	}
	encoder->waiting_count += waiting_count;
	field->waiting_count = waiting_count;
	field->count = recalls ? (int) (next_id - field->ids) : waiting_count;
}

/* Text needs no printing, so looking for it among the recent values pays only if most is there. */
static pg_noinline void
read_column(TupleEncoder *encoder, Field *field, const char **cursors, Storage storage)
{
	field->count = 0;
	if (field->events == 0)
		return;
	field->ids = column_set_room_for_ids(encoder->set, field->column, pg_popcount64(field->events));
	field->first_waiting = encoder->waiting_count;
	field->remembered_count = 0;
	if (field->type->base_type != TEXTOID)
		read_fields(encoder, field, cursors, storage, false, true);
	else if (field->pause > 0)
	{
		read_fields(encoder, field, cursors, storage, true, false);
		field->pause--;
	}
	else
	{
		read_fields(encoder, field, cursors, storage, true, true);
		field->loss = Max(field->loss + field->waiting_count * HITS_FOR_A_MISS - field->count, 0);
		if (field->loss > MOST_LOSS)
		{
			field->pause = PAUSE_BATCHES;
			field->loss = 0;
		}
	}
}

static void
read_columns(TupleEncoder *encoder, const StoredRows *rows, int count)
{
	const char *cursors[MOST_STORED_ROWS];
	uint64 holders[64];

	encoder->waiting_count = 0;
	for (int i = 0; i < count; i++)
		cursors[i] = (const char *) rows->tuples[i].t_data + rows->tuples[i].t_data->t_hoff;
	for (int column = 0; column < rows->column_count; column++)
	{
		Form_pg_attribute stored = TupleDescAttr(rows->table, column);
		Storage storage = {stored->attlen, stored->attbyval,
						   (int) att_align_nominal(1, stored->attalign)};
		int field = rows->field_of[column];

		if (column % 64 == 0)
			find_holders(rows->tuples, count, column, holders);
		if (field != NOT_A_FIELD && field < encoder->field_count && encoder->fields[field].column)
		{
			encoder->fields[field].events = holders[column % 64];
			read_column(encoder, &encoder->fields[field], cursors, storage);
		}
		else
			for (uint64 rest = holders[column % 64]; rest != 0; rest &= rest - 1)
				(void) pass_field(&cursors[pg_rightmost_one_pos64(rest)], storage);
	}
}

/* A branch here would be guessed wrong too often. */
static inline uint32
settled_id(uint32 id, const uint32 found[MOST_STORED_ROWS])
{
	uint32 if_waiting = -(id / WAITING_ID);

	return (found[id % MOST_STORED_ROWS] & if_waiting) | (id & ~if_waiting);
}

static void
settle_ids(Field *field, const uint32 found[MOST_STORED_ROWS])
{
	uint32 *ids = field->ids;
	int count = field->count;

	if (field->waiting_count == count && field->remembered_count == 0)
	{
		memcpy(ids, found, count * sizeof(uint32));
		return;
	}
	for (int i = 0; i < count; i++)
		ids[i] = settled_id(ids[i], found);
	for (int i = 0; i < field->remembered_count; i++)
	{
		RecentValue *recent = &field->recent[field->remembered[i]];

		recent->id = settled_id(recent->id, found);
	}
}

int
tuple_encoder_add(TupleEncoder *encoder, const StoredRows *rows)
{
	ColumnSet *set = encoder->set;

	if (encoder->pause > 0)
	{
		encoder->pause--;
		return 0;
	}
	if (set->encoded_events < set->events)
		column_set_flush(set);
	if (encoder->restarts != set->restarts)
		forget_recent_values(encoder);

	int count = Min(rows->count, (int) (STRIPE_EVENTS - set->events % STRIPE_EVENTS));

	read_columns(encoder, rows, count);
	if (scratch_is_full(&set->scratch))
	{
		scratch_reset(&set->scratch);
		forget_recent_values(encoder);
		encoder->pause = PAUSE_BATCHES;
		return 0;
	}
	dictionary_add(&set->dictionary, encoder->waiting, encoder->waiting_count, encoder->found);
	for (Field *field = encoder->fields; field < encoder->fields + encoder->field_count; field++)
	{
		if (field->count == 0)
			continue;
		if (field->waiting_count > 0)
			settle_ids(field, encoder->found + field->first_waiting);
		column_set_keep_ids(set, field->column, field->events, field->count);
	}
	set->events += count;
	column_set_flush(set);
	return count;
}
