#include "postgres.h"

#include "base/text/text_place.h"
#include "store/jsonl/jsonl_reader.h"

#define END_OF_FILE '\0'

struct JsonlReader
{
	Budget *budget;
	ByteStream *bytes;
	TextStream *stream;

	/* A piece of the file, of whole characters. Its only NUL is at its end. */
	char *piece;
	const char *next;
	const char *end;
	unsigned long long line; /* of `next` */
	bool follows_return;     /* the piece before this one ended with a carriage return */

	bool has_begun;
	unsigned long long array_line; /* on which the file's one array begins, or 0 */
	const char *uncopied;          /* where the text goes on in the piece, or NULL outside one */
	JsonText text;
};

static unsigned long long
current_line(const void *reader)
{
	return ((const JsonlReader *) reader)->line;
}

JsonlReader *
jsonl_reader_open(Budget *budget, Value file)
{
	JsonlReader *reader = budget_alloc0(budget, sizeof(JsonlReader));
	LineFinder lines = {current_line, reader};

	reader->budget = budget;
	reader->bytes = byte_stream_open(budget, file.data, file.length, lines);
	reader->stream = text_stream_open(budget, reader->bytes, NULL, lines);
	text_stream_set_hint(reader->stream, "JSON is UTF-8, or UTF-16 with a byte order mark. Convert "
										 "the file, or mend that line.");
	reader->piece = budget_alloc(budget, TEXT_PIECE_BYTES + 1);
	return reader;
}

ByteStream *
jsonl_reader_bytes(const JsonlReader *reader)
{
	return reader->bytes;
}

static void
rewind_file(JsonlReader *reader)
{
	text_stream_rewind(reader->stream);
	reader->next = reader->end = reader->piece;
	reader->piece[0] = '\0';
	reader->line = 1;
}

static void
copy_text(JsonlReader *reader)
{
	JsonText *text = &reader->text;
	Size added = reader->next - reader->uncopied;

	if (text->length + added > JSONL_MAX_VALUE_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s begins a value that is longer than %d MB", json_text_place(text),
					   (int) (JSONL_MAX_VALUE_BYTES >> 20)),
				errhint("Write its parts on a line each, or as the elements of one array."));
	budget_reserve(reader->budget, text->data, text->capacity, text->length + added + 1);
	memcpy(text->data + text->length, reader->uncopied, added);
	text->length += added;
	text->data[text->length] = '\0';
}

static void
read_piece(JsonlReader *reader)
{
	if (reader->uncopied)
	{
		copy_text(reader);
		reader->uncopied = reader->piece;
	}
	reader->follows_return = reader->end > reader->piece && reader->end[-1] == '\r';

	Size length = text_stream_read(reader->stream, reader->piece);

	reader->piece[length] = '\0';
	reader->next = reader->piece;
	reader->end = reader->piece + length;
}

static inline char
peek(JsonlReader *reader)
{
	if (unlikely(reader->next == reader->end))
		read_piece(reader);
	return *reader->next;
}

/* Returns the first byte that is no space, and leaves it unread. */
static inline char
skip_space(JsonlReader *reader)
{
	for (;; reader->next++)
	{
		char c = peek(reader);

		if (c == '\r')
			reader->line++;
		else if (c == '\n')
			reader->line +=
				!(reader->next > reader->piece ? reader->next[-1] == '\r' : reader->follows_return);
		else if (c != ' ' && c != '\t')
			return c;
	}
}

/* Where files were joined, each part may begin with a byte order mark. */
static char
skip_space_and_marks(JsonlReader *reader)
{
	while (IS_HIGHBIT_SET(skip_space(reader)) && text_skip_mark(reader->next) != reader->next)
		reader->next = text_skip_mark(reader->next);
	return *reader->next;
}

/* Begins after the opening quote. Returns false if the line ends before the string does. */
static inline bool
skip_string(JsonlReader *reader)
{
	for (;;)
	{
		reader->next += strcspn(reader->next, "\"\\\r\n");

		char c = peek(reader);
		bool is_escaped = c == '\\';

		if (is_escaped)
		{
			reader->next++;
			c = peek(reader);
		}
		if (c == END_OF_FILE || c == '\r' || c == '\n')
			return false;
		reader->next++;
		if (c == '"' && !is_escaped)
			return true;
	}
}

/* A number, a constant such as null, or something that is not JSON. It has at least one byte. */
static inline void
skip_word(JsonlReader *reader)
{
	reader->next++;
	do
		reader->next += strcspn(reader->next, " \t\r\n,:\"[]{}");
	while (reader->next == reader->end && peek(reader) != END_OF_FILE);
}

/* Returns false if it stopped because the value cannot be valid. */
static bool
skip_value(JsonlReader *reader)
{
	int64 depth = 0;
	bool may_open = true;

	do
	{
		char c = skip_space(reader);

		switch (c)
		{
			case END_OF_FILE:
				return false;
			case '"':
				reader->next++;
				if (!skip_string(reader))
					return false;
				break;
			case '{':
			case '[':
				reader->next++;
				reader->text.containers++;
				depth++;
				if (!may_open)
					return false;
				break;
			case '}':
			case ']':
				reader->next++;
				depth--;
				break;
			case ',':
			case ':':
				reader->next++;
				reader->text.commas += c == ',';
				break;
			default:
				skip_word(reader);
		}
		may_open = c == '[' || c == ',' || c == ':';
	} while (depth > 0);
	return true;
}

static const JsonText *
read_text(JsonlReader *reader)
{
	JsonText *text = &reader->text;

	text->line = reader->line;
	text->length = text->containers = text->commas = 0;
	reader->uncopied = reader->next;
	text->is_cut_off = !skip_value(reader) && reader->end == reader->piece;
	copy_text(reader);
	reader->uncopied = NULL;
	return text;
}

/*
 * A file that begins with an array may have one on each line. Only the end of the first tells, so
 * that is passed over once, without being kept.
 */
static void
begin(JsonlReader *reader)
{
	reader->has_begun = true;
	rewind_file(reader);
	if (skip_space_and_marks(reader) != '[')
		return;

	bool is_whole = skip_value(reader);
	unsigned long long last_line = reader->line;
	bool has_more_lines =
		is_whole && skip_space_and_marks(reader) != END_OF_FILE && reader->line > last_line;

	rewind_file(reader);
	skip_space_and_marks(reader);
	if (has_more_lines)
		return;
	reader->array_line = reader->line;
	reader->next++;
}

static void
require_end_of_line(JsonlReader *reader)
{
	unsigned long long line = reader->line;

	if (skip_space_and_marks(reader) != END_OF_FILE && reader->line == line)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("line %llu goes on after its JSON value has ended", line),
				errhint("Write one value on each line, with no comma after it, or one array."));
}

static const JsonText *
next_line(JsonlReader *reader)
{
	if (reader->text.line > 0)
		require_end_of_line(reader);
	return skip_space_and_marks(reader) == END_OF_FILE ? NULL : read_text(reader);
}

static const JsonText *
next_element(JsonlReader *reader)
{
	char c = skip_space(reader);

	if (c == ']')
	{
		reader->next++;
		require_end_of_line(reader);
		return NULL;
	}
	if (reader->text.element > 0 && c != END_OF_FILE)
	{
		if (c != ',')
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
					errmsg("the array that opens on line %llu is not valid JSON on line %llu",
						   reader->array_line, reader->line),
					errdetail("Expected \",\" or \"]\" after element %llu.", reader->text.element));
		reader->next++;
		c = skip_space(reader);
	}
	if (c == END_OF_FILE)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("the array that opens on line %llu is not closed", reader->array_line),
				errhint("The file may be cut short. Copy it again once it is complete."));
	reader->text.element++;
	return read_text(reader);
}

const JsonText *
jsonl_reader_next(JsonlReader *reader)
{
	if (!reader->has_begun)
		begin(reader);
	return reader->array_line > 0 ? next_element(reader) : next_line(reader);
}

char
jsonl_reader_peek(JsonlReader *reader)
{
	if (!reader->has_begun)
		rewind_file(reader);
	reader->has_begun = true;
	return skip_space_and_marks(reader);
}

bool
jsonl_reader_take(JsonlReader *reader, char sign)
{
	bool is_next = jsonl_reader_peek(reader) == sign;

	reader->next += is_next;
	return is_next;
}

const JsonText *
jsonl_reader_value(JsonlReader *reader)
{
	(void) jsonl_reader_peek(reader);
	return read_text(reader);
}

unsigned long long
jsonl_reader_line(const JsonlReader *reader)
{
	return reader->line;
}

unsigned long long
json_text_line_at(const JsonText *text, const char *at)
{
	unsigned long long line = text->line;

	for (const char *c = text->data; c < at; c++)
		line += *c == '\n' || (*c == '\r' && c[1] != '\n');
	return line;
}

char *
json_text_place(const JsonText *text)
{
	if (text->element > 0)
		return psprintf("element %llu of the array, on line %llu,", text->element, text->line);
	return psprintf("line %llu", text->line);
}
