#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"

#include "core/xml_encoding.h"

#define DECLARATION_BYTES 100
#define NOT_A_CHARACTER (-1)

typedef struct Conversion
{
	int encoding;
	Oid to_utf8;
} Conversion;

static bool
begins_with(const char *start, Size length, const char *prefix)
{
	return length >= strlen(prefix) && memcmp(start, prefix, strlen(prefix)) == 0;
}

const char *
xml_encoding_of_bytes(const char *start, Size length)
{
	if (begins_with(start, length, "\xef\xbb\xbf"))
		return "UTF-8";
	if (begins_with(start, length, "\xff\xfe") || (length > 1 && start[1] == '\0'))
		return "UTF-16LE";
	if (begins_with(start, length, "\xfe\xff") || (length > 1 && start[0] == '\0'))
		return "UTF-16BE";
	if (!begins_with(start, length, "<?xml"))
		return NULL;

	/* A declaration that reads as ASCII cannot be UTF-16, and expat does not know "utf8". */
	for (const char *c = pnstrdup(start, Min(length, DECLARATION_BYTES)); *c && *c != '>'; c++)
		if (pg_strncasecmp(c, "utf-16", 6) == 0 || pg_strncasecmp(c, "utf8", 4) == 0)
			return "UTF-8";
	return NULL;
}

static int
to_code_point(void *state, const char *character)
{
	const Conversion *conversion = state;
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN * MAX_CONVERSION_GROWTH + 1];
	int length = pg_encoding_mblen(conversion->encoding, character);

	if (pg_do_encoding_conversion_buf(conversion->to_utf8, conversion->encoding, PG_UTF8,
									  (unsigned char *) unconstify(char *, character), length, utf8,
									  sizeof(utf8), true) != length ||
		utf8[pg_utf_mblen(utf8)] != '\0')
		return NOT_A_CHARACTER;

	pg_wchar code_point = utf8_to_unicode(utf8);

	return code_point <= PG_UINT16_MAX ? (int) code_point : NOT_A_CHARACTER;
}

int
xml_encoding_describe(void *unused, const char *name, XML_Encoding *description)
{
	Conversion *conversion = palloc(sizeof(Conversion));

	conversion->encoding = pg_char_to_encoding(
		pg_strncasecmp(name, "cp12", 4) == 0 ? psprintf("win%s", name + 2) : name);

	/* expat needs a character's first byte to tell its length, which in GB18030 it does not. */
	if (conversion->encoding < 0 || conversion->encoding == PG_GB18030)
		return XML_STATUS_ERROR;
	conversion->to_utf8 = FindDefaultConversionProc(conversion->encoding, PG_UTF8);
	if (!OidIsValid(conversion->to_utf8))
		return XML_STATUS_ERROR;

	for (int byte = 0; byte < (int) lengthof(description->map); byte++)
	{
		const char character[2] = {(char) byte};
		int length = pg_encoding_mblen(conversion->encoding, character);

		description->map[byte] = !IS_HIGHBIT_SET(byte) ? byte
								 : length > 1          ? -length
													   : to_code_point(conversion, character);
	}
	description->data = conversion;
	description->convert = to_code_point;
	description->release = NULL;
	return XML_STATUS_OK;
}
