#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "format/signature.h"
#include "format/text_stream.h"

/* Small enough that it fits in a piece after both conversions. */
#define RAW_BYTES (TEXT_PIECE_BYTES / MAX_CONVERSION_GROWTH / MAX_CONVERSION_GROWTH - 1)
#define UTF8_BYTES (RAW_BYTES * MAX_CONVERSION_GROWTH + 1)

/* With this much at hand, a character that does not decode is invalid rather than incomplete. */
#define LOOKAHEAD 16

/* Beside PostgreSQL's own numbers for encodings. */
#define ENCODING_UNKNOWN (-1)
#define ENCODING_UTF16LE (-2)
#define ENCODING_UTF16BE (-3)

#define ENCODING_HINT "Pass the file's encoding, as in encoding => 'WIN1250'."

typedef struct Pending
{
	unsigned char *buffer;
	unsigned char *next;
	int length; /* from next on */
} Pending;

struct TextStream
{
	ByteStream *bytes;
	LineFinder lines;
	int given_encoding;
	Oid to_database; /* from UTF-8, or InvalidOid if there is no need */
	Pending raw;
	Pending utf8; /* waits to be converted by to_database */

	bool has_begun;
	int encoding;
	Oid to_utf8;
	bool is_guess;                 /* UTF-8 is assumed, and Windows-1252 is the fallback */
	bool has_utf8;                 /* the guess has been borne out */
	unsigned long long stray_line; /* where the fallback was first needed, or 0 */
};

static int
encoding_by_name(const char *name)
{
	if (pg_strcasecmp(name, "UTF-16") == 0 || pg_strcasecmp(name, "UTF16") == 0 ||
		pg_strcasecmp(name, "UTF-16LE") == 0 || pg_strcasecmp(name, "UTF16LE") == 0)
		return ENCODING_UTF16LE;
	if (pg_strcasecmp(name, "UTF-16BE") == 0 || pg_strcasecmp(name, "UTF16BE") == 0)
		return ENCODING_UTF16BE;

	bool is_code_page = pg_strncasecmp(name, "cp", 2) == 0;
	int encoding = pg_char_to_encoding(is_code_page ? psprintf("WIN%s", name + 2) : name);

	if (encoding < 0 || encoding == PG_SQL_ASCII)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("encoding \"%s\" is not known", name),
				errhint("Give one of PostgreSQL's, such as UTF8, LATIN1, WIN1250 or SJIS, or "
						"UTF-16LE or UTF-16BE."));
	return encoding;
}

static const char *
encoding_name(int encoding)
{
	switch (encoding)
	{
		case ENCODING_UTF16LE:
			return "UTF-16LE";
		case ENCODING_UTF16BE:
			return "UTF-16BE";
		case PG_UTF8:
			return "UTF-8";
		case PG_WIN1252:
			return "Windows-1252";
		default:
			return pg_encoding_to_char(encoding);
	}
}

static Oid
find_conversion(int from, int to)
{
	Oid conversion = FindDefaultConversionProc(from, to);

	if (!OidIsValid(conversion))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("PostgreSQL has no conversion from encoding %s to %s", encoding_name(from),
					   encoding_name(to)));
	return conversion;
}

TextStream *
text_stream_open(Budget *budget, ByteStream *bytes, const char *encoding, LineFinder lines)
{
	TextStream *stream = budget_alloc0(budget, sizeof(TextStream));

	stream->bytes = bytes;
	stream->lines = lines;
	stream->given_encoding = encoding ? encoding_by_name(encoding) : ENCODING_UNKNOWN;
	stream->raw.buffer = budget_alloc(budget, RAW_BYTES);
	if (GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII)
	{
		stream->to_database = find_conversion(PG_UTF8, GetDatabaseEncoding());
		stream->utf8.buffer = budget_alloc(budget, UTF8_BYTES);
	}
	text_stream_rewind(stream);
	return stream;
}

void
text_stream_rewind(TextStream *stream)
{
	byte_stream_rewind(stream->bytes);
	stream->raw.next = stream->raw.buffer;
	stream->raw.length = stream->utf8.length = 0;
	stream->has_begun = stream->has_utf8 = false;
	stream->stray_line = 0;
}

static unsigned long long
current_line(const TextStream *stream)
{
	return stream->lines.find(stream->lines.consumer);
}

static void
consume(Pending *pending, int length)
{
	pending->next += length;
	pending->length -= length;
}

static void
fill_raw(TextStream *stream, int least)
{
	Pending *raw = &stream->raw;
	Size added = 1;

	if (raw->length >= least)
		return;
	raw->next = memmove(raw->buffer, raw->next, raw->length);
	while (raw->length < least && added > 0)
	{
		added = byte_stream_read(stream->bytes, (char *) raw->buffer + raw->length,
								 RAW_BYTES - raw->length);
		raw->length += added;
	}
}

static bool
skip_mark(Pending *raw, const char *mark)
{
	int length = strlen(mark);

	if (raw->length < length || memcmp(raw->next, mark, length) != 0)
		return false;
	consume(raw, length);
	return true;
}

/* A header in Latin letters gives UTF-16 away without a mark. */
static int
unmarked_utf16(const Pending *raw)
{
	int units = Min(raw->length, LOOKAHEAD) / 2;
	int zeros[2] = {0, 0};

	for (int i = 0; i < 2 * units; i++)
		zeros[i % 2] += raw->next[i] == 0;
	if (units < 4 || Min(zeros[0], zeros[1]) > 0 || zeros[0] + zeros[1] <= units / 2)
		return ENCODING_UNKNOWN;
	return zeros[1] > 0 ? ENCODING_UTF16LE : ENCODING_UTF16BE;
}

static void
begin(TextStream *stream)
{
	Pending *raw = &stream->raw;
	int encoding = stream->given_encoding;

	fill_raw(stream, LOOKAHEAD);
	signature_refuse_other_formats((char *) raw->next, raw->length);
	if (skip_mark(raw, "\xff\xfe"))
		encoding = ENCODING_UTF16LE;
	else if (skip_mark(raw, "\xfe\xff"))
		encoding = ENCODING_UTF16BE;
	else if (encoding == ENCODING_UNKNOWN)
		encoding = unmarked_utf16(raw);

	/* A program that does not know the mark keeps it, and may add its own. */
	while (skip_mark(raw, "\xef\xbb\xbf"))
		encoding = PG_UTF8;

	stream->is_guess = encoding == ENCODING_UNKNOWN;
	stream->encoding = stream->is_guess ? PG_UTF8 : encoding;
	if (stream->is_guess || (encoding >= 0 && encoding != PG_UTF8))
		stream->to_utf8 = find_conversion(stream->is_guess ? PG_WIN1252 : encoding, PG_UTF8);
	stream->has_begun = true;
}

/* This and the decoders below go as far as the input is valid, and return the bytes written. */
static int
convert(Oid conversion, int from, int to, Pending *in, int length, unsigned char *out)
{
	consume(in, pg_do_encoding_conversion_buf(conversion, from, to, in->next, length, out,
											  length * MAX_CONVERSION_GROWTH + 1, true));
	return strlen((char *) out);
}

static pg_wchar
utf16_unit(const unsigned char *bytes, int encoding)
{
	return encoding == ENCODING_UTF16LE ? bytes[0] | bytes[1] << 8 : bytes[0] << 8 | bytes[1];
}

static int
decode_utf16(Pending *raw, int encoding, unsigned char *out)
{
	int written = 0;

	while (raw->length >= 2)
	{
		pg_wchar code = utf16_unit(raw->next, encoding);

		if (code == 0 || is_utf16_surrogate_second(code))
			break;
		if (is_utf16_surrogate_first(code))
		{
			pg_wchar second = raw->length >= 4 ? utf16_unit(raw->next + 2, encoding) : 0;

			if (!is_utf16_surrogate_second(second))
				break;
			code = surrogate_pair_to_codepoint(code, second);
			consume(raw, 2);
		}
		consume(raw, 2);
		unicode_to_utf8(code, out + written);
		written += code < 0x80 ? 1 : pg_utf_mblen(out + written);
	}
	return written;
}

static bool
has_high_bit(const unsigned char *bytes, int length)
{
	uint64 bits = 0;
	uint64 word;
	int i = 0;

	for (; i + (int) sizeof(word) <= length; i += sizeof(word))
	{
		memcpy(&word, bytes + i, sizeof(word));
		bits |= word;
	}
	for (; i < length; i++)
		bits |= bytes[i];
	return (bits & UINT64CONST(0x8080808080808080)) != 0;
}

/* By the character: PostgreSQL's check of a string reads all of it to find each stray byte. */
static int
decode_mixed(TextStream *stream, unsigned char *out)
{
	Pending *raw = &stream->raw;
	int written = 0;

	/* Only at the start of a call is a character near the end known not to be cut. */
	do
	{
		int length = raw->next[0] != 0 && !IS_HIGHBIT_SET(raw->next[0])
						 ? 1
						 : pg_encoding_verifymbchar(PG_UTF8, (char *) raw->next, raw->length);

		if (length > 0)
		{
			for (int i = 0; i < length; i++)
				out[written + i] = raw->next[i];
			consume(raw, length);
		}
		else
			length = convert(stream->to_utf8, PG_WIN1252, PG_UTF8, raw, 1, out + written);
		if (length == 0)
			break;
		written += length;
	} while (raw->length >= LOOKAHEAD);
	return written;
}

static int
decode_utf8(TextStream *stream, unsigned char *out)
{
	Pending *raw = &stream->raw;
	int valid = pg_encoding_verifymbstr(PG_UTF8, (char *) raw->next, raw->length);

	if (valid == 0 && stream->is_guess)
	{
		if (stream->stray_line == 0)
			stream->stray_line = current_line(stream);
		if (!stream->has_utf8)
			stream->encoding = PG_WIN1252;
		return convert(stream->to_utf8, PG_WIN1252, PG_UTF8, raw, 1, out);
	}
	if (stream->is_guess && !stream->has_utf8)
		stream->has_utf8 = has_high_bit(raw->next, valid);
	memcpy(out, raw->next, valid);
	consume(raw, valid);
	return valid;
}

static void
report_invalid(const TextStream *stream, bool is_utf16)
{
	const Pending *raw = &stream->raw;

	if (raw->next[0] == 0 && (!is_utf16 || (raw->length > 1 && raw->next[1] == 0)))
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("line %llu has a NUL byte, which text cannot hold", current_line(stream)),
				errhint("The file may be binary. If it is UTF-16, pass encoding => 'UTF-16LE'; "
						"otherwise remove the NUL bytes."));
	ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
			errmsg("line %llu is not valid %s, from the byte 0x%02x on", current_line(stream),
				   stream->is_guess ? "UTF-8 or Windows-1252" : encoding_name(stream->encoding),
				   raw->next[0]),
			is_utf16 ? errhint("The file may be damaged or cut short.") : errhint(ENCODING_HINT));
}

/* Stops before a fault, so that the consumer is on its line when the next call reports it. */
static int
read_utf8(TextStream *stream, unsigned char *out)
{
	Pending *raw = &stream->raw;
	bool is_utf16 = stream->encoding < 0;
	int written;

	fill_raw(stream, LOOKAHEAD);
	if (raw->length == 0)
		return 0;
	if (is_utf16)
		written = decode_utf16(raw, stream->encoding, out);
	else if (stream->encoding == PG_UTF8)
		written = stream->stray_line > 0 ? decode_mixed(stream, out) : decode_utf8(stream, out);
	else
		written = convert(stream->to_utf8, stream->encoding, PG_UTF8, raw, raw->length, out);
	if (written == 0)
		report_invalid(stream, is_utf16);
	return written;
}

Size
text_stream_read(TextStream *stream, char *buffer)
{
	Pending *utf8 = &stream->utf8;

	CHECK_FOR_INTERRUPTS();
	if (!stream->has_begun)
		begin(stream);
	if (!OidIsValid(stream->to_database))
		return read_utf8(stream, (unsigned char *) buffer);

	if (utf8->length == 0)
	{
		utf8->next = utf8->buffer;
		utf8->length = read_utf8(stream, utf8->buffer);
		if (utf8->length == 0)
			return 0;
	}

	int written = convert(stream->to_database, PG_UTF8, GetDatabaseEncoding(), utf8, utf8->length,
						  (unsigned char *) buffer);

	if (written == 0)
		ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
				errmsg("line %llu has the character U+%04X, which the database's encoding %s lacks",
					   current_line(stream), (unsigned) utf8_to_unicode(utf8->next),
					   GetDatabaseEncodingName()),
				errhint("Import the file into a database in UTF8."));
	return written;
}

const char *
text_stream_encoding(const TextStream *stream)
{
	return encoding_name(stream->encoding);
}

void
text_stream_warn(const TextStream *stream)
{
	if (stream->stray_line == 0)
		return;
	if (stream->has_utf8)
		ereport(
			WARNING, errmsg("the file is UTF-8 but for some bytes, which are read as Windows-1252"),
			errdetail("The first is on line %llu.", stream->stray_line), errhint(ENCODING_HINT));
	else
		ereport(WARNING, errmsg("the file is not UTF-8, and is read as Windows-1252"),
				errdetail("The first byte outside ASCII is on line %llu.", stream->stray_line),
				errhint(ENCODING_HINT));
}
