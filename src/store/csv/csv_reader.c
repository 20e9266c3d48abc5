#include "postgres.h"

#include "miscadmin.h"

#include "base/text/text_place.h"
#include "store/csv/csv_reader.h"

/* DOS ends a text file with this. */
#define CONTROL_Z '\x1a'

#define QUOTE_HINT "A quote inside a quoted field must be doubled."

static unsigned long long
line_at_end(const void *consumer)
{
	const CsvReader *reader = consumer;

	return reader->next_line + csv_count_line_breaks(reader->next, reader->end);
}

CsvReader *
csv_reader_open(Budget *budget, const char *data, Size length, const char *encoding)
{
	CsvReader *reader = budget_alloc0(budget, sizeof(CsvReader));
	LineFinder lines = {line_at_end, reader};

	reader->budget = budget;
	reader->bytes = byte_stream_open(budget, data, length, lines);
	reader->text = text_stream_open(budget, reader->bytes, encoding, lines);
	reader->capacity = 2 * TEXT_PIECE_BYTES + TEXT_PIECE_BYTES / 4;
	reader->buffer = budget_alloc(budget, reader->capacity);
	return reader;
}

/* Reads on until the buffer holds `wanted` unread bytes, or the file ends. */
static void
fill(CsvReader *reader, Size wanted)
{
	Size length = reader->end - reader->next;
	Size needed = wanted + TEXT_PIECE_BYTES + 2;

	memmove(reader->buffer, reader->next, length);
	if (needed > reader->capacity)
	{
		reader->buffer = budget_resize(reader->budget, reader->buffer, needed);
		reader->capacity = needed;
	}
	reader->next = reader->buffer;
	reader->end = reader->buffer + length;
	while (!reader->is_last && (Size) (reader->end - reader->next) < wanted)
	{
		Size added = text_stream_read(reader->text, reader->end);

		reader->end += added;
		reader->is_last = added == 0;
	}
	if (reader->is_last && reader->end > reader->next && reader->end[-1] == CONTROL_Z)
		reader->end--;
	Assert(reader->end + 2 <= reader->buffer + reader->capacity);
	reader->end[0] = '\n';
	reader->end[1] = '\0';
}

static void
skip_line(CsvReader *reader)
{
	/* The last byte waits for more, since a line feed may follow a carriage return. */
	while ((reader->next += strcspn(reader->next, "\r\n")) >= reader->end - 1 && !reader->is_last)
		fill(reader, 2);
	reader->next += reader->next[0] == '\r' && reader->next[1] == '\n' ? 2 : 1;
	reader->next = Min(reader->next, reader->end);
	reader->next_line++;
}

void
csv_reader_seek(CsvReader *reader, unsigned long long line, Size bytes)
{
	text_stream_rewind(reader->text);
	reader->next = reader->end = reader->buffer;
	reader->next_line = 1;
	reader->is_last = false;
	fill(reader, 0);
	while (reader->next_line < line && (reader->next < reader->end || !reader->is_last))
		skip_line(reader);
	fill(reader, bytes);
}

static void
check_quoting(const CsvReader *reader)
{
	unsigned long long line = reader->next_line + reader->row.breaks_before_fault;

	if (reader->row.quoting == QUOTING_OPEN)
		ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
				errmsg("the quote that opens on line %llu is not closed", line),
				reader->is_last
					? errdetail("The file may be cut short.")
					: errdetail("A row may have at most %d MB.", (int) (CSV_MAX_ROW_BYTES >> 20)),
				errhint(QUOTE_HINT));
	if (reader->row.quoting == QUOTING_BROKEN)
		ereport(
			ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
			errmsg("the quote that opens on line %llu is not closed at the end of a field", line),
			errhint(QUOTE_HINT));
}

/* The row is split again from its start, so doubling keeps the work linear. */
static void
read_more(CsvReader *reader)
{
	Size length = reader->end - reader->next;

	if (length >= CSV_MAX_ROW_BYTES)
	{
		check_quoting(reader);
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the row on line %llu is longer than %d MB", reader->next_line,
					   (int) (CSV_MAX_ROW_BYTES >> 20)));
	}
	fill(reader, Min(2 * length + 1, CSV_MAX_ROW_BYTES));
}

/* Where files were joined, each part may begin with a byte order mark. */
static inline void
skip_mark(CsvReader *reader)
{
	if (unlikely(IS_HIGHBIT_SET(*reader->next)))
		reader->next += text_skip_mark(reader->next) - reader->next;
}

bool
csv_reader_next(CsvReader *reader)
{
	CsvRow *row = &reader->row;

	reader->follows_gap = false;
	while (reader->next < reader->end || !reader->is_last)
	{
		skip_mark(reader);

		char *after =
			csv_row_split(row, reader->next, reader->end, reader->is_last, reader->delimiter);

		if (after == NULL)
		{
			read_more(reader);
			continue;
		}
		if (unlikely(row->quoting != QUOTING_SOUND))
			check_quoting(reader);
		reader->line = reader->next_line;
		reader->next_line += 1 + row->line_breaks;
		reader->next = after;
		CHECK_FOR_INTERRUPTS();
		reader->follows_gap |= row->used == 0;
		if (row->used == 0)
			continue;
		if (row->has_doubled_quotes)
			csv_row_unescape(row);
		return true;
	}
	return false;
}
