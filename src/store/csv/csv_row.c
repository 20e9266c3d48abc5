#include "postgres.h"

#include "base/text/excerpt.h"
#include "store/csv/csv_row.h"

static inline bool
is_padding(char c, char delimiter)
{
	return (c == ' ' || c == '\t') && c != delimiter;
}

static inline bool
ends_field(char c, char delimiter)
{
	return c == delimiter || (unlikely((unsigned char) c <= '\r') && (c == '\n' || c == '\r'));
}

Size
csv_count_line_breaks(const char *start, const char *end)
{
	Size breaks = 0;

	for (const char *c = start; c < end; c++)
		if (unlikely((unsigned char) *c <= '\r'))
			breaks += *c == '\r' || (*c == '\n' && (c == start || c[-1] != '\r'));
	return breaks;
}

static void
note_fault(CsvRow *row, CsvQuoting fault)
{
	if (fault > row->quoting)
	{
		row->quoting = fault;
		row->breaks_before_fault = row->line_breaks;
	}
}

/* Returns the end of the field, or NULL after noting a fault. */
static char *
read_quoted(CsvRow *row, CsvField *field, char *quote, char *end, char delimiter)
{
	char *text = quote + 1;
	char *closing = memchr(text, '"', end - text);
	bool has_doubled_quotes = false;

	while (closing && closing[1] == '"')
	{
		has_doubled_quotes = true;
		closing = memchr(closing + 2, '"', end - (closing + 2));
	}
	if (closing == NULL)
	{
		note_fault(row, QUOTING_OPEN);
		return NULL;
	}

	int breaks = csv_count_line_breaks(text, closing);
	char *after = closing + 1;

	while (is_padding(*after, delimiter))
		after++;
	if (!ends_field(*after, delimiter))
	{
		bool needs_quotes = breaks > 0 || memchr(text, delimiter, closing - text);

		while (!ends_field(*after, delimiter))
			after++;

		/* In "say "hi" now" or "say \"hi\"", the outer quotes are hardly part of the value. */
		note_fault(row, needs_quotes || after[-1] == '"' ? QUOTING_BROKEN : QUOTING_TEXT_AFTER);
		return NULL;
	}
	*field = (CsvField){text, closing - text, has_doubled_quotes};
	row->has_doubled_quotes |= has_doubled_quotes;
	row->line_breaks += breaks;
	return after;
}

static inline char *
read_plain(CsvField *field, char *text, char delimiter)
{
	char *after = text;

	while (!ends_field(*after, delimiter))
		after++;

	char *last = after;

	while (last > text && is_padding(last[-1], delimiter))
		last--;
	*field = (CsvField){text, last - text, false};
	return after;
}

char *
csv_row_split(CsvRow *row, char *start, char *end, bool is_last, char delimiter)
{
	char *cursor = start;
	int count = 0;
	int used = 0;
	CsvField surplus;

	Assert(start <= end && *end == '\n');
	row->line_breaks = 0;
	row->has_doubled_quotes = false;
	row->quoting = QUOTING_SOUND;
	for (;; cursor++)
	{
		CsvField *field = count < CSV_MAX_COLUMNS ? &row->fields[count] : &surplus;

		while (is_padding(*cursor, delimiter))
			cursor++;

		char *after = *cursor == '"' ? read_quoted(row, field, cursor, end, delimiter) : NULL;

		cursor = after ? after : read_plain(field, cursor, delimiter);
		count++;
		if (field->length > 0)
			used = count;
		if (*cursor == '\n' || *cursor == '\r')
			break;
	}
	row->count = count;
	row->used = used;

	if (!is_last && (end - cursor < 2 || row->quoting == QUOTING_OPEN))
		return NULL;
	return Min(cursor + (cursor[0] == '\r' && cursor[1] == '\n' ? 2 : 1), end);
}

void
csv_row_unescape(CsvRow *row)
{
	for (int i = 0; i < Min(row->count, CSV_MAX_COLUMNS); i++)
	{
		CsvField *field = &row->fields[i];
		int length = 0;

		if (!field->has_doubled_quotes)
			continue;
		for (int from = 0; from < field->length; from++)
		{
			char c = field->text[from];

			field->text[length++] = c;
			from += c == '"';
		}
		*field = (CsvField){field->text, length, false};
	}
}

char *
csv_field_excerpt(const CsvField *field)
{
	return excerpt(field->text, field->length, QUOTED_BYTES);
}
