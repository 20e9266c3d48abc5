#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "base/containers/name_set.h"
#include "base/dates/date_text.h"
#include "base/memory/progress.h"
#include "store/pipeline/digest.h"
#include "store/xes/xes_stored.h"
#include "store/xes/xes_value.h"

typedef struct Entry
{
	TimestampTz time;  /* the hash leaves it out */
	int32 zone_offset; /* in seconds, by which the table's time is later */
	uint8 table;
	uint8 standing;
	bool is_added; /* and not only asked for */
	bool is_found;
} Entry;

struct ModelDigest
{
	Budget *budget;
	NameSet hashes;
	NameSet tables;
	Entry *entries;
	Size capacity;
	bool has_rows;
	Arena respelt;
	StringInfoData bytes;
};

ModelDigest *
digest_create(Budget *budget)
{
	ModelDigest *digest = budget_array0(budget, ModelDigest, 1);

	digest->budget = budget;
	name_set_init(&digest->hashes, budget);
	name_set_init(&digest->tables, budget);
	arena_init(&digest->respelt, budget);
	initStringInfo(&digest->bytes);
	return digest;
}

/* No text holds a zero byte, so one ends each cell. */
static void
append_cell(StringInfo bytes, QueryArgument cell)
{
	appendStringInfoCharMacro(bytes, cell.is_null ? '-' : '+');
	if (cell.is_null || cell.type == TIMESTAMPTZOID)
		return;
	if (cell.type == TEXTOID)
	{
		const text *value = DatumGetTextPP(cell.value);

		appendBinaryStringInfo(bytes, VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value));
	}
	else if (cell.type == NUMERICOID)
		appendStringInfoString(bytes, numeric_normalize(DatumGetNumeric(cell.value)));
	else
	{
		int64 number = cell.type == INT8OID   ? DatumGetInt64(cell.value)
					   : cell.type == INT4OID ? DatumGetInt32(cell.value)
											  : DatumGetBool(cell.value);

		appendBinaryStringInfo(bytes, (const char *) &number, sizeof(number));
	}
	appendStringInfoCharMacro(bytes, '\0');
}

static Entry *
entry_of(ModelDigest *digest, const ModelRow *row)
{
	Assert(row->count <= MAX_MODEL_COLUMNS);
	resetStringInfo(&digest->bytes);
	appendStringInfoString(&digest->bytes, row->table);
	for (int i = 0; i < row->count; i++)
		append_cell(&digest->bytes, row->cells[i]);

	XXH128_hash_t hash = XXH3_128bits(digest->bytes.data, digest->bytes.len);
	uint32 fresh = name_set_count(&digest->hashes);
	uint32 number = name_set_add(
		&digest->hashes, (Value){.data = (const char *) &hash, .length = DICTIONARY_INLINE_BYTES});

	if (number == fresh)
	{
		budget_reserve(digest->budget, digest->entries, digest->capacity, fresh + 1);
		digest->entries[fresh] = (Entry){.standing = ROW_ALLOWED};
	}
	return &digest->entries[number];
}

static TimestampTz
time_of(const ModelRow *row)
{
	for (int i = 0; i < row->count; i++)
		if (row->cells[i].type == TIMESTAMPTZOID && !row->cells[i].is_null)
			return DatumGetTimestampTz(row->cells[i].value);
	return 0;
}

void
digest_add(ModelDigest *digest, const ModelRow *row, RowStanding standing)
{
	Value table = value_of_string(row->table);

	digest->has_rows = true;
	*entry_of(digest, row) = (Entry){.time = time_of(row),
									 .table = name_set_add(&digest->tables, table),
									 .standing = standing,
									 .is_added = true};
}

static bool
find_exactly(ModelDigest *digest, const ModelRow *row)
{
	Entry *entry = entry_of(digest, row);
	int64 later = time_of(row) - entry->time;

	if (!entry->is_added)
		return false;
	if (entry->standing == ROW_NEEDED_IN_SOME_ZONE && later % USECS_PER_SEC == 0 &&
		later > -TZDISP_LIMIT * USECS_PER_SEC && later < TZDISP_LIMIT * USECS_PER_SEC)
		entry->zone_offset = (int32) (later / USECS_PER_SEC);
	else if (later != 0)
		return false;
	if (entry->standing == ROW_IN_PLACE_OF_LAST)
		entry--;
	entry->is_found = true;
	return true;
}

/* Returns how an int, a float, a boolean or a date with this text is stored, if that differs. */
static const char *
respelt(ModelDigest *digest, const char *written)
{
	static const XesType types[] = {XES_INT, XES_FLOAT, XES_BOOLEAN, XES_DATE};

	for (Size i = 0; i < lengthof(types); i++)
	{
		XesNode *node = xes_node(&digest->respelt, types[i], "key", written);
		XesList stored = {0};

		if (!xes_read_value(node, date_text_utc()))
			continue;

		XesJson json = xes_json_from_nodes(node, NULL, 0, NULL, digest->budget);

		xes_stored_read(&digest->respelt, &json, &stored);
		if (strcmp(stored.first->value, written) != 0)
			return stored.first->value;
	}
	return NULL;
}

/*
 * A text column has a value as the file wrote it, such as the float 1.0E9, but the stored event has
 * it in one standard spelling. So each cell from `first` on is tried in both.
 */
static bool
find_in_any_spelling(ModelDigest *digest, ModelRow row, int first)
{
	if (first == row.count)
		return find_exactly(digest, &row);
	if (find_in_any_spelling(digest, row, first + 1))
		return true;

	QueryArgument *cell = &row.cells[first];
	const char *other = cell->type == TEXTOID && !cell->is_null
							? respelt(digest, TextDatumGetCString(cell->value))
							: NULL;

	if (other == NULL)
		return false;
	cell->value = CStringGetTextDatum(other);
	return find_in_any_spelling(digest, row, first + 1);
}

bool
digest_find(ModelDigest *digest, const ModelRow *row)
{
	if (!digest->has_rows)
		return false;
	if (find_exactly(digest, row))
		return true;
	arena_reset(&digest->respelt);
	return find_in_any_spelling(digest, *row, 0);
}

/*
 * Says whether this time zone explains every time that the file gave with no offset. With NULL for
 * the zone, says whether one fixed offset does.
 */
static bool
fits_local_times(const ModelDigest *digest, pg_tz *zone)
{
	const Entry *first = NULL;

	for (uint32 number = 0; number < name_set_count(&digest->hashes); number++)
	{
		const Entry *entry = &digest->entries[number];
		struct pg_tm local;
		fsec_t fraction;

		allow_cancel(number);
		if (entry->standing != ROW_NEEDED_IN_SOME_ZONE)
			continue;
		first = first ? first : entry;
		(void) timestamp2tm(entry->time, NULL, &local, &fraction, NULL, NULL);
		if (entry->zone_offset !=
			(zone ? DetermineTimeZoneOffset(&local, zone) : first->zone_offset))
			return false;
	}
	return true;
}

static bool
some_zone_fits(const ModelDigest *digest)
{
	if (fits_local_times(digest, NULL))
		return true;

	pg_tzenum *zones = pg_tzenumerate_start();
	pg_tz *zone;

	while ((zone = pg_tzenumerate_next(zones)) && !fits_local_times(digest, zone))
		CHECK_FOR_INTERRUPTS();
	pg_tzenumerate_end(zones);
	return zone != NULL;
}

const char *
digest_lacking_table(const ModelDigest *digest)
{
	for (uint32 number = 0; number < name_set_count(&digest->hashes); number++)
	{
		const Entry *entry = &digest->entries[number];

		allow_cancel(number);
		if (!entry->is_found && entry->standing <= ROW_NEEDED_IN_SOME_ZONE)
		{
			Value table = name_set_name(&digest->tables, entry->table);

			return pnstrdup(table.data, table.length);
		}
	}
	return some_zone_fits(digest) ? NULL : "step_phase";
}

void
digest_note(ModelDigest *digest, const ModelRow *note)
{
	entry_of(digest, note)->is_added = true;
}

bool
digest_has_note(ModelDigest *digest, const ModelRow *note)
{
	return entry_of(digest, note)->is_added;
}
