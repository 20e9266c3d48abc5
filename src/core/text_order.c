#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "core/attribute.h"
#include "core/text_order.h"
#include "core/value.h"

/* Longer than any date or number that is looked for. */
#define MAX_KEY_BYTES 100

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

TextOrder
text_order_begin(const Source *source, const Attribute *key, Oid type)
{
	type = getBaseType(type);

	bool may_be_text =
		type == TEXTOID || type == VARCHAROID || type == BPCHAROID || type == JSONBOID;

	return (TextOrder){
		.source = source, .key = may_be_text ? key : NULL, .is_json = type == JSONBOID};
}

/* Returns false unless the key is a short string. */
static bool
read_key(const TextOrder *order, Datum key, char written[MAX_KEY_BYTES])
{
	JsonbValue scalar;

	if (toast_raw_datum_size(key) >= MAX_KEY_BYTES)
		return false;
	if (!order->is_json)
	{
		text_to_cstring_buffer((const text *) DatumGetPointer(key), written, MAX_KEY_BYTES);
		return true;
	}

	Jsonb *json = DatumGetJsonbP(key);
	bool is_string = JsonbExtractScalar(&json->root, &scalar) && scalar.type == jbvString;

	if (is_string)
		snprintf(written, MAX_KEY_BYTES, "%.*s", scalar.val.string.len, scalar.val.string.val);
	if (PointerGetDatum(json) != key)
		pfree(json);
	return is_string;
}

/* As 13/03/2024, 3.1.2024, 13-Mar-2024 and March 13, 2024 are. */
static bool
is_date_with_year_last(const char *c)
{
	int names = 0;

	for (int part = 0; part < 2; part++)
	{
		Size digits = strspn(c, DIGITS);
		Size length = digits > 0 ? digits : strspn(c, LETTERS);
		Size gap = strspn(c + length, "/.-, ");

		names += digits == 0;
		if (digits > 2 || (digits == 0 && length < 3) || gap == 0)
			return false;
		c += length + gap;
	}
	return names < 2 && strspn(c, DIGITS) == 4;
}

static void
warn(const TextOrder *order, const char *detail, const char *hint)
{
	ereport(WARNING,
			errmsg("attribute \"%s\" in %s is text, and orders the events as text",
				   attribute_name(order->source, order->key), order->key->argument),
			errdetail("%s", detail), errhint("%s", hint), errhidecontext(true));
}

void
text_order_examine(TextOrder *order, Datum key)
{
	char written[MAX_KEY_BYTES];

	if (!read_key(order, key, written))
	{
		order->key = NULL;
		return;
	}

	uint32 digits = (uint32) strspn(written, DIGITS);
	bool is_number = written[digits] == '\0';

	if (written[0] == '\0')
		return;
	if (is_number && (order->digits == 0 || order->digits == digits))
	{
		order->digits = digits;
		return;
	}
	if (is_number)
		warn(order, "It holds numbers of several lengths, and \"10\" comes before \"9\".",
			 "Cast it to a number in a source query.");
	else if (is_date_with_year_last(written))
		warn(order, psprintf("Dates such as \"%s\" do not sort by time.", written),
			 "Convert it with to_timestamp() in a source query.");
	order->key = NULL;
}
