/*
 * The tables "event" and "object" list the ids and their types. "event_map_type" and
 * "object_map_type" name a table for each type, which has the times and the attributes.
 * "event_object" and "object_object" have the links. Any other table is left alone.
 *
 * Each row becomes a record, and the spool joins those. SQLite is not asked to, since real files
 * have no indexes, and have an id as an integer in one table and as text in another.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/text/excerpt.h"
#include "store/ocel/sqlite_file.h"
#include "store/ocel/sqlite_log.h"

#define NO_COLUMN (-1)
#define OCEL_TABLES_HINT                                                                           \
	"OCEL 2.0 has the tables event, object, event_object, event_map_type and object_map_type, "    \
	"and one for each type."

typedef struct SqliteColumn
{
	Value name;
	OcelValueType type;
	bool is_attribute;
} SqliteColumn;

typedef struct SqliteLog
{
	OcelSpool *spool;
	SqliteFile *file;
	MemoryContext per_table;
	MemoryContext per_row;
	SqliteColumn *columns; /* of the table that is being read */
	int column_count;
} SqliteLog;

typedef struct MappedType
{
	Value type;
	uint32 table; /* its number among the distinct tables */
} MappedType;

/* OCEL's own columns, and those that pm4py leaves in the tables of types. */
static bool
is_attribute(Value name)
{
	static const char *const others[] = {
		"ocel_id",   "ocel_time",     "ocel_changed_field", "ocel_type",  "ocel:eid",  "ocel:oid",
		"ocel:type", "ocel:activity", "ocel:timestamp",     "ocel:field", "@@cumcount"};

	for (Size i = 0; i < lengthof(others); i++)
		if (value_is_in_any_case(name, others[i]))
			return false;
	return true;
}

static bool
begin_table(SqliteLog *log, const char *table, bool is_required)
{
	MemoryContextReset(log->per_table);
	MemoryContextSwitchTo(log->per_table);
	log->column_count = sqlite_file_scan(log->file, table);
	if (log->column_count == 0 && is_required)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the SQLite database is not OCEL 2.0: it has no table \"%s\"", table),
				errhint(OCEL_TABLES_HINT));
	log->columns = palloc(log->column_count * sizeof(SqliteColumn));
	for (int i = 0; i < log->column_count; i++)
	{
		Value name = sqlite_file_column_name(log->file, i);

		log->columns[i] = (SqliteColumn){
			name, ocel_value_type_named(sqlite_file_column_type(log->file, i)), is_attribute(name)};
	}
	return log->column_count > 0;
}

static int
find_column(const SqliteLog *log, const char *name)
{
	for (int i = 0; i < log->column_count; i++)
		if (value_is_in_any_case(log->columns[i].name, name))
			return i;
	return NO_COLUMN;
}

static int
find_either(const SqliteLog *log, const char *name, const char *other)
{
	return find_column(log, find_column(log, name) != NO_COLUMN ? name : other);
}

static int
require_column(const SqliteLog *log, const char *name)
{
	int column = find_column(log, name);

	if (column == NO_COLUMN)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the SQLite database is not OCEL 2.0: its %s has no column \"%s\"",
					   sqlite_file_table(log->file), name),
				errhint("Add the column, or export the log again."));
	return column;
}

static Value
cell(const SqliteLog *log, int column)
{
	return column == NO_COLUMN ? (Value){0} : sqlite_file_cell(log->file, column, NULL);
}

/* Gives the head of the next row's record, which has its id in that column. */
static bool
next_row(SqliteLog *log, OcelKind kind, int id_column, OcelHead *head)
{
	MemoryContextReset(log->per_row);
	MemoryContextSwitchTo(log->per_row);
	if (!sqlite_file_next(log->file))
		return false;
	*head = (OcelHead){.kind = kind,
					   .id = cell(log, id_column),
					   .ts = NO_INSTANT,
					   .place = {sqlite_file_table(log->file), sqlite_file_row(log->file)}};
	return true;
}

static void
read_list(SqliteLog *log, OcelKind kind)
{
	(void) begin_table(log, ocel_kind_word(kind), true);

	int id = require_column(log, "ocel_id");
	int type = require_column(log, "ocel_type");

	for (OcelHead head; next_row(log, kind, id, &head);)
	{
		head.type = cell(log, type);
		ocel_spool_add_listed(log->spool, &head);
	}
}

static void
read_links(SqliteLog *log, OcelKind kind)
{
	bool of_events = kind == OCEL_EVENT;

	if (!begin_table(log, of_events ? "event_object" : "object_object", of_events))
		return;

	int source = require_column(log, of_events ? "ocel_event_id" : "ocel_source_id");
	int target = require_column(log, of_events ? "ocel_object_id" : "ocel_target_id");
	int qualifier = find_column(log, "ocel_qualifier");

	for (OcelHead head; next_row(log, kind, source, &head);)
	{
		ocel_spool_add_link(log->spool, &head, OCEL_LINK, cell(log, target), cell(log, qualifier));
		ocel_spool_add(log->spool, &head);
	}
}

/* A null is no value, unless the row says that the attribute has changed to it. */
static void
add_value(SqliteLog *log, const OcelHead *head, int column, TimestampTz ts, bool has_changed)
{
	bool is_number;
	Value written = sqlite_file_cell(log->file, column, &is_number);
	OcelValueType type = log->columns[column].type;

	/* SQLite has only 0 and 1 for truth values. Blank text of any type but string is null. */
	if (is_number && type == OCEL_BOOLEAN)
		is_number = !value_is_in_any_case(written, "0") && !value_is_in_any_case(written, "1");
	if (written.data || has_changed)
		ocel_spool_add_value(log->spool, head, log->columns[column].name, ts, written,
							 is_number || written.data == NULL ? OCEL_FLOAT : type);
}

/* A row of an object names the one attribute that has changed, or else gives all that it has. */
static void
read_type_table(SqliteLog *log, OcelKind kind)
{
	int id = require_column(log, "ocel_id");
	int time = find_either(log, "ocel_time", "ocel:timestamp");
	int changed_field =
		kind == OCEL_OBJECT ? find_either(log, "ocel_changed_field", "ocel:field") : NO_COLUMN;

	for (OcelHead head; next_row(log, kind, id, &head);)
	{
		TimestampTz ts = OCEL_EPOCH;
		Value name = cell(log, changed_field);
		int changed = name.data ? find_column(log, pnstrdup(name.data, name.length)) : NO_COLUMN;

		if (kind == OCEL_EVENT)
			head.ts = ocel_event_time(&head, cell(log, time), log->spool->zone);
		else
			ts = ocel_value_time(&head, cell(log, time), log->spool->zone);
		if (changed != NO_COLUMN && !log->columns[changed].is_attribute)
			changed = NO_COLUMN;
		for (int i = 0; i < log->column_count; i++)
			if (log->columns[i].is_attribute && (changed == NO_COLUMN || changed == i))
				add_value(log, &head, i, ts, changed == i);
		ocel_spool_add(log->spool, &head);
	}
}

static Value
lasting_copy(Budget *budget, Value value)
{
	return (Value){.data = memcpy(budget_alloc(budget, value.length), value.data, value.length),
				   .length = value.length};
}

/* Two types may share a table, since tools drop the spaces from its name, and SQL ignores case. */
static Size
read_map(SqliteLog *log, OcelKind kind, NameSet *tables, MappedType **mapped)
{
	Budget *budget = log->spool->budget;
	const char *word = ocel_kind_word(kind);
	Size capacity = 0;
	Size count = 0;

	(void) begin_table(log, kind == OCEL_EVENT ? "event_map_type" : "object_map_type", true);

	int type = require_column(log, "ocel_type");
	int map = require_column(log, "ocel_type_map");

	for (OcelHead head; next_row(log, kind, type, &head);)
	{
		Value suffix = cell(log, map);

		if (head.id.data == NULL || suffix.data == NULL)
			ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
					errmsg("the type%s has no name, or no table", ocel_place_text(head.place)),
					errhint("Fill in its ocel_type and ocel_type_map."));

		char *table = psprintf("%s_%.*s", word, (int) suffix.length, suffix.data);

		for (char *c = table; *c != '\0'; c++)
			*c = (char) pg_ascii_tolower((unsigned char) *c);
		budget_reserve(budget, *mapped, capacity, count + 1);
		(*mapped)[count++] = (MappedType){lasting_copy(budget, head.id),
										  name_set_add(tables, value_of_string(table))};
	}
	return count;
}

static void
read_types(SqliteLog *log, OcelKind kind)
{
	OcelTypes *types = &log->spool->types;
	NameSet tables;
	MappedType *mapped = NULL;
	uint32 tables_read = 0;

	name_set_init(&tables, log->spool->budget);

	Size count = read_map(log, kind, &tables, &mapped);

	for (Size i = 0; i < count; i++)
	{
		Value table = name_set_name(&tables, mapped[i].table);
		bool is_new = mapped[i].table == tables_read;

		tables_read += is_new;
		(void) ocel_types_add(types, kind, mapped[i].type);
		MemoryContextReset(log->per_row);
		MemoryContextSwitchTo(log->per_row);
		if (!is_new || !begin_table(log, pnstrdup(table.data, table.length), false))
			continue;
		for (const SqliteColumn *column = log->columns; column < log->columns + log->column_count;
			 column++)
			if (column->is_attribute)
				ocel_types_attribute(types, kind, mapped[i].type, column->name)->declared =
					column->type;
		read_type_table(log, kind);
	}
	name_set_free(&tables);
}

static void
name_row(void *state)
{
	const SqliteFile *file = state;

	/* PostgreSQL's own error for a character that the database's encoding lacks names no place. */
	if (geterrcode() == ERRCODE_UNTRANSLATABLE_CHARACTER)
		errcontext("row %llu of %s", (unsigned long long) sqlite_file_row(file),
				   sqlite_file_table(file));
}

static void
read_tables(SqliteFile *file, void *spool)
{
	MemoryContext caller = CurrentMemoryContext;
	SqliteLog log = {
		.spool = spool,
		.file = file,
		.per_table = AllocSetContextCreate(caller, "eventmine table", ALLOCSET_DEFAULT_SIZES),
		.per_row = AllocSetContextCreate(caller, "eventmine row", ALLOCSET_DEFAULT_SIZES)};
	ErrorContextCallback context = {
		.previous = error_context_stack, .callback = name_row, .arg = file};

	error_context_stack = &context;
	for (OcelKind kind = 0; kind < OCEL_KINDS; kind++)
	{
		read_list(&log, kind);
		read_types(&log, kind);
		read_links(&log, kind);
	}
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(log.per_table);
	MemoryContextDelete(log.per_row);
}

void
sqlite_log_read(OcelSpool *spool, Value file)
{
	sqlite_file_read(spool->budget, file, read_tables, spool);
}
