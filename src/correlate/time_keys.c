#include "postgres.h"

#include "utils/datetime.h"

#include "core/ascii.h"
#include "correlate/time_keys.h"

#define JUDGED_VALUES 200
#define MIN_SHARE_OF_TIMES 0.9
#define MAX_NUMBER_LENGTH 40

static bool
is_word(Value value, const char *word)
{
	return value.length == strlen(word) && memcmp(value.data, word, value.length) == 0;
}

/*
 * Reads the digits of a time as one number. It takes no account of a zone, just as the order of the
 * text does not; a timestamptz is in UTC already.
 */
static bool
time_key(Value value, int64 *key)
{
	/* A digit stands for one below it. */
	static const char form[] = "AAAA-2A-4A 3A:6A:7A.AAAAAA";
	const uint32 date_length = strlen("2000-01-01");
	bool has_ended = false;

	*key = is_word(value, LATE) ? NO_TIME - 1 : 0;
	if (is_word(value, LATE) || is_word(value, EARLY))
		return true;
	for (uint32 i = 0; form[i] != '\0'; i++)
	{
		int base = form[i] == 'A' ? 10 : ascii_is_digit(form[i]) ? form[i] - '0' : 0;
		char c = i < value.length ? value.data[i] : '\0';

		if (base > 0)
			has_ended |= !ascii_is_digit(c) || c - '0' >= base;
		else
			has_ended |=
				c != form[i] && !(form[i] == ' ' && c == 'T') && !(form[i] == '-' && c == '/');
		if (has_ended && i < date_length)
			return false;
		if (base > 0)
			*key = *key * base + (has_ended ? 0 : c - '0');
	}
	return true;
}

/* Gives the bits of a double, turned so that they sort as an integer, unless `as_integer`. */
static bool
number_key(Value value, bool as_integer, int64 *key)
{
	char digits[MAX_NUMBER_LENGTH + 1];
	char *end;

	if (value.length == 0 || value.length > MAX_NUMBER_LENGTH)
		return false;
	memcpy(digits, value.data, value.length);
	digits[value.length] = '\0';
	if (strspn(digits, "-.0123456789") < value.length)
		return false;
	errno = 0;
	if (as_integer)
	{
		int64 integer = strtoll(digits, &end, 10);

		*key = Min(integer, NO_TIME - 1);
	}
	else
	{
		double number = strtod(digits, &end);

		memcpy(key, &number, sizeof(*key));
		*key ^= *key < 0 ? PG_INT64_MAX : 0;
	}
	return *end == '\0' && errno == 0;
}

ValueKind
time_keys_kind(const EventLog *log, int column)
{
	const Column *cells = &log->set->columns[column]->cells;
	int times = 0;
	bool are_numbers = true;
	int judged = 0;
	int64 key;

	for (Size s = 0; s < cells->stripe_count && judged < JUDGED_VALUES; s++)
		for (uint32 i = 0; i < cells->stripes[s]->cells && judged < JUDGED_VALUES; i++, judged++)
		{
			Value value = dictionary_value(&log->set->dictionary, stripe_ids(cells->stripes[s])[i]);

			times += time_key(value, &key);
			are_numbers = are_numbers && number_key(value, false, &key);
		}
	return times >= MIN_SHARE_OF_TIMES * judged ? KIND_TIME
		   : are_numbers                        ? KIND_NUMBER
												: KIND_LABEL;
}

/* Digits in a text column sort as text, which agrees with their numbers only at one length. */
static bool
read_keys(const EventLog *log, const uint32 *values, ValueKind kind, bool as_integers, bool is_text,
		  int64 *keys)
{
	uint32 length = 0;

	for (uint32 event = 0; event < log->events; event++)
	{
		allow_cancel(event);
		keys[event] = NO_TIME;
		if (values[event] == NO_VALUE)
			continue;

		Value value = dictionary_value(&log->set->dictionary, values[event]);

		if (kind == KIND_TIME && !time_key(value, &keys[event]))
			keys[event] = NO_TIME;
		if (kind == KIND_NUMBER && (!number_key(value, as_integers, &keys[event]) ||
									(is_text && length > 0 && value.length != length)))
			return false;
		length = value.length;
	}
	return true;
}

int64 *
time_keys_read(const EventLog *log, int column, ValueKind kind)
{
	const EncodedColumn *encoded = log->set->columns[column];
	bool is_text = log->source->columns[encoded->attribute.column].is_text;
	uint32 *values = column_expand(&encoded->cells, log->budget, log->events);
	int64 *keys = budget_array(log->budget, int64, log->events);

	/* Integers first, since a double would not tell nanoseconds apart. */
	bool is_read = read_keys(log, values, kind, true, is_text, keys) ||
				   (kind == KIND_NUMBER && read_keys(log, values, kind, false, is_text, keys));

	budget_free(log->budget, values);
	if (is_read)
		return keys;
	budget_free(log->budget, keys);
	return NULL;
}
