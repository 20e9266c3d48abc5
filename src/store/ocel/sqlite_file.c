#include "postgres.h"

#include <math.h>
#include <sqlite3.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/text/excerpt.h"
#include "store/ocel/ocel_record.h"
#include "store/ocel/sqlite_file.h"

/* Two bytes of the header, which are 1 for a rollback journal and 2 for a write-ahead log. */
#define JOURNAL_MODE_OFFSET 18
#define HEADER_BYTES 100

#define EXPANDED_PIECE_BYTES ((Size) 64 * 1024)
#define STEPS_BETWEEN_CHECKS 1000

/* SQLite's advice for statements is 100,000, but a table's may have 2,000 columns. */
#define MAX_STATEMENT_BYTES 1000000
#define MAX_EXPRESSION_DEPTH 100

/* Below this, a double holds every whole number. */
#define EXACT_DOUBLES 9007199254740992.0

struct SqliteFile
{
	Budget *budget;
	sqlite3 *database;
	sqlite3_stmt *statement;
	const char *table; /* or NULL */
	uint64 row;
};

/* SQLite's messages quote the file, which may hold any bytes. */
static char *
printable(const char *message)
{
	char *copy = pnstrdup(message, 200);

	for (char *c = copy; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = *c == '\n' ? ' ' : '?';
	return copy;
}

static void
refuse_damage(const SqliteFile *file, const char *message)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			file->table == NULL ? errmsg("the SQLite database is damaged or cut short")
			: file->row == 0    ? errmsg("%s of the SQLite database cannot be read", file->table)
								: errmsg("row %llu of %s of the SQLite database cannot be read",
										 (unsigned long long) file->row, file->table),
			errdetail("SQLite says: %s.", printable(message)),
			errhint("Copy or export the file again."));
}

static void
check(SqliteFile *file, int status)
{
	CHECK_FOR_INTERRUPTS();
	if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
		return;

	/* SQLite has had its share of the budget, so the budget's own error is the true one. */
	if (status == SQLITE_NOMEM)
		budget_charge(file->budget, budget_remaining(file->budget) + 1);
	refuse_damage(file, sqlite3_errmsg(file->database));
}

/* An error must not jump out of SQLite, which holds locks and memory of its own. */
static int
is_cancelled(void *unused)
{
	return INTERRUPTS_CAN_BE_PROCESSED() && (QueryCancelPending || ProcDiePending);
}

/* SQLite reads a database in memory only if its header says that it has no write-ahead log. */
static char *
database_bytes(Budget *budget, Value file, Size *length, bool *is_copy)
{
	ByteStream *bytes = byte_stream_open(budget, file.data, file.length, (LineFinder){0});
	char *copy = NULL;
	Size capacity = 0;
	Size added;

	*length = file.length;
	*is_copy = byte_stream_is_gzip(bytes) ||
			   (file.length >= HEADER_BYTES && file.data[JOURNAL_MODE_OFFSET + 1] == 2);
	if (!*is_copy)
		return unconstify(char *, file.data);

	/* It is expanded twice, so as to take no more memory than its size. */
	copy = budget_alloc(budget, EXPANDED_PIECE_BYTES);
	while ((added = byte_stream_read(bytes, copy, EXPANDED_PIECE_BYTES)) > 0)
	{
		budget_charge(budget, added);
		capacity += added;
	}
	budget_refund(budget, capacity);
	copy = budget_resize(budget, copy, capacity);
	byte_stream_rewind(bytes);
	for (*length = 0; *length < capacity; *length += added)
		added =
			byte_stream_read(bytes, copy + *length, Min(capacity - *length, EXPANDED_PIECE_BYTES));
	if (*length >= HEADER_BYTES && copy[JOURNAL_MODE_OFFSET + 1] == 2)
		copy[JOURNAL_MODE_OFFSET] = copy[JOURNAL_MODE_OFFSET + 1] = 1;
	return copy;
}

static void
open_database(SqliteFile *file, char *bytes, Size length)
{
	static const int options[][2] = {
		{SQLITE_DBCONFIG_DEFENSIVE, 1},   {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
		{SQLITE_DBCONFIG_ENABLE_VIEW, 0}, {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
		{SQLITE_DBCONFIG_DQS_DML, 0},     {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0}};

	check(file, sqlite3_open_v2(":memory:", &file->database,
								SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));

	sqlite3 *database = file->database;

	for (Size i = 0; i < lengthof(options); i++)
		check(file, sqlite3_db_config(database, options[i][0], options[i][1], NULL));
	check(file, sqlite3_drop_modules(database, NULL));
	sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, is_cancelled, NULL);
	check(file, sqlite3_deserialize(database, "main", (unsigned char *) bytes, (int64) length,
									(int64) length, SQLITE_DESERIALIZE_READONLY));
	(void) sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
	(void) sqlite3_limit(database, SQLITE_LIMIT_LENGTH, OCEL_MAX_RECORD_BYTES);
	(void) sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, MAX_STATEMENT_BYTES);
	(void) sqlite3_limit(database, SQLITE_LIMIT_EXPR_DEPTH, MAX_EXPRESSION_DEPTH);

	/* The file may ask for any size of cache, and its CHECK constraints may run any function. */
	check(file, sqlite3_exec(database,
							 "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
							 "PRAGMA mmap_size = 0; PRAGMA query_only = ON;"
							 "PRAGMA ignore_check_constraints = ON; PRAGMA cache_size = 16;"
							 "SELECT count(*) FROM sqlite_master",
							 NULL, NULL, NULL));
}

void
sqlite_file_read(Budget *budget, Value given, void (*read)(SqliteFile *, void *state), void *state)
{
	Size length;
	bool is_copy;
	char *bytes = database_bytes(budget, given, &length, &is_copy);
	SqliteFile *file = budget_alloc0(budget, sizeof(SqliteFile));
	Size share = budget_remaining(budget) / 3 + 1;

	/* These limits are the process's, and another extension may be using SQLite too. */
	int64 hard_limit = sqlite3_hard_heap_limit64(-1);
	int64 soft_limit = sqlite3_soft_heap_limit64(-1);

	file->budget = budget;
	budget_charge(budget, share);
	(void) sqlite3_hard_heap_limit64(sqlite3_memory_used() + (int64) share);
	PG_TRY();
	{
		open_database(file, bytes, length);
		read(file, state);
	}
	PG_FINALLY();
	{
		(void) sqlite3_finalize(file->statement);
		(void) sqlite3_close(file->database);
		(void) sqlite3_hard_heap_limit64(hard_limit);
		(void) sqlite3_soft_heap_limit64(soft_limit);
	}
	PG_END_TRY();
	budget_refund(budget, share);
	if (is_copy)
		budget_free(budget, bytes);
}

/* The format is SQLite's own, in which %w and %Q quote the table's name. */
static int
prepare(SqliteFile *file, const char *format, const char *table)
{
	char *sql = sqlite3_mprintf(format, table);

	(void) sqlite3_finalize(file->statement);
	file->statement = NULL;

	int status =
		sql ? sqlite3_prepare_v2(file->database, sql, -1, &file->statement, NULL) : SQLITE_NOMEM;

	sqlite3_free(sql);
	return status;
}

static bool
step(SqliteFile *file)
{
	int status = sqlite3_step(file->statement);

	check(file, status);
	return status == SQLITE_ROW;
}

/* A computed column could call a function that runs for hours and cannot be cancelled. */
static bool
check_columns(SqliteFile *file, const char *table)
{
	const int hidden_column = 6;
	bool exists = false;

	check(file, prepare(file, "PRAGMA main.table_xinfo(%Q)", table));
	for (; step(file); exists = true)
		if (sqlite3_column_int(file->statement, hidden_column) != 0)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("%s of the SQLite database has a generated column", file->table),
					errhint("Copy its rows into a plain table of that name."));
	return exists;
}

/* A tree whose pages lead to the same page many times would give rows without end. */
static void
check_pages(SqliteFile *file, const char *table)
{
	check(file, prepare(file, "PRAGMA main.quick_check(%Q)", table));

	const char *verdict = step(file) ? (const char *) sqlite3_column_text(file->statement, 0) : "";

	if (verdict == NULL || strcmp(verdict, "ok") != 0)
		refuse_damage(file, verdict ? verdict : "");
}

int
sqlite_file_scan(SqliteFile *file, const char *table)
{
	const char *utf8 = pg_server_to_any(table, (int) strlen(table), PG_UTF8);

	file->table = MemoryContextStrdup(file->budget->context,
									  psprintf("table %s", excerpt_quoted(value_of_string(table))));
	file->row = 0;
	if (!check_columns(file, utf8))
		return 0;
	check_pages(file, utf8);
	check(file, prepare(file, "SELECT * FROM main.\"%w\" NOT INDEXED", utf8));
	return sqlite3_column_count(file->statement);
}

bool
sqlite_file_next(SqliteFile *file)
{
	file->row++;
	return step(file);
}

uint64
sqlite_file_row(const SqliteFile *file)
{
	return file->row;
}

const char *
sqlite_file_table(const SqliteFile *file)
{
	return file->table;
}

static Value
server_text(SqliteFile *file, const char *utf8, int length)
{
	if (utf8 == NULL)
		check(file, SQLITE_NOMEM);
	if (pg_encoding_verifymbstr(PG_UTF8, utf8, length) != length)
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("%s of %s has text that is not valid UTF-8, or a NUL byte",
					   file->row > 0 ? psprintf("row %llu", (unsigned long long) file->row)
									 : "the definition",
					   file->table),
				errhint("Correct the file at that place."));
	if (GetDatabaseEncoding() == PG_UTF8)
		return (Value){.data = utf8, .length = length};
	return value_of_string(pg_any_to_server(utf8, length, PG_UTF8));
}

Value
sqlite_file_column_name(SqliteFile *file, int column)
{
	const char *name = sqlite3_column_name(file->statement, column);

	/* SQLite's copy lasts only until the first row. */
	return value_of_string(pstrdup(server_text(file, name, name ? (int) strlen(name) : 0).data));
}

Value
sqlite_file_column_type(SqliteFile *file, int column)
{
	const char *type = sqlite3_column_decltype(file->statement, column);

	return type ? server_text(file, type, (int) strlen(type)) : (Value){0};
}

/* A whole number has no point, so that an id which pandas has made a float is the same id. */
static Value
real_text(double real)
{
	if (fabs(real) < EXACT_DOUBLES && real == floor(real))
		return value_of_string(psprintf("%lld", (long long) real));
	return value_of_string(double_to_shortest_decimal(real));
}

static Value
blob_text(SqliteFile *file, int column)
{
	const char *blob = sqlite3_column_blob(file->statement, column);
	Size length = sqlite3_column_bytes(file->statement, column);
	Size digits = 2 + 2 * length;

	if (blob == NULL && length > 0)
		check(file, SQLITE_NOMEM);
	budget_charge(file->budget, digits);
	budget_refund(file->budget, digits);

	char *hex = palloc(digits);

	hex[0] = '\\';
	hex[1] = 'x';
	if (length > 0)
		(void) hex_encode(blob, length, hex + 2);
	return (Value){.data = hex, .length = (uint32) digits};
}

Value
sqlite_file_cell(SqliteFile *file, int column, bool *is_number)
{
	int type = sqlite3_column_type(file->statement, column);

	if (is_number)
		*is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
	if (type == SQLITE_NULL)
		return (Value){0};
	if (type == SQLITE_FLOAT)
		return real_text(sqlite3_column_double(file->statement, column));
	if (type == SQLITE_BLOB)
		return blob_text(file, column);

	const char *utf8 = (const char *) sqlite3_column_text(file->statement, column);

	return server_text(file, utf8, sqlite3_column_bytes(file->statement, column));
}
