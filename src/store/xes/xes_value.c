#include "postgres.h"

#include <math.h>

#include "base/dates/date_text.h"
#include "store/xes/xes_value.h"

#define DIGITS "0123456789"

/*
 * A float is stored as a numeric, and this many digits always fit one. The smallest double takes
 * 1,074.
 */
#define MAX_FLOAT_BYTES 10000

static inline bool
is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static const char *
trim(const char *start, Size *length)
{
	for (; *length > 0 && is_space(*start); start++)
		(*length)--;
	while (*length > 0 && is_space(start[*length - 1]))
		(*length)--;
	return start;
}

static bool
is_word(const char *start, Size length, const char *word)
{
	return value_is_in_any_case((Value){.data = start, .length = length}, word);
}

bool
xes_read_time(Value written, pg_tz *zone, TimestampTz *time)
{
	Size length = written.length;
	const char *start = trim(written.data, &length);
	DateText date;

	if (!date_text_read(&date, start, (int) length) || date.fits == 0 || date.ends_in_year ||
		date.has_short_year)
		return false;
	*time = date_text_value(&date, DAY_FIRST, zone) - date.is_rounded_up;
	return true;
}

static bool
read_integer(const char *start, Size length, int64 *integer)
{
	char *end;

	errno = 0;
	*integer = strtoi64(start, &end, 10);
	return errno == 0 && length > 0 && end == start + length &&
		   strspn(start, "+-" DIGITS) == length;
}

static bool
read_real(const char *start, Size length, double *real)
{
	Size sign = *start == '+' || *start == '-';
	bool is_special = is_word(start, length, "nan") ||
					  is_word(start + sign, length - sign, "inf") ||
					  is_word(start + sign, length - sign, "infinity");
	char *end;

	/* strtod() would take hexadecimal too. */
	if (length == 0 || length > MAX_FLOAT_BYTES ||
		(!is_special && strspn(start, "+-.eE" DIGITS) != length))
		return false;
	errno = 0;
	*real = strtod(start, &end);
	return end == start + length && (errno == 0 || (*real != 0 && !isinf(*real)));
}

bool
xes_read_boolean(const char *written, bool *truth)
{
	Size length = strlen(written);
	const char *start = trim(written, &length);

	*truth = is_word(start, length, "true") || is_word(start, length, "1");
	return *truth || is_word(start, length, "false") || is_word(start, length, "0");
}

bool
xes_read_value(XesNode *node, pg_tz *zone)
{
	Size length = node->value_length;
	const char *start = trim(node->value, &length);

	Assert(node->type != XES_DATE || zone != NULL);
	switch (node->type)
	{
		case XES_DATE:
			return xes_read_time((Value){.data = start, .length = length}, zone, &node->as.time);
		case XES_INT:
			return read_integer(start, length, &node->as.integer);
		case XES_FLOAT:
			return read_real(start, length, &node->as.real);
		case XES_BOOLEAN:
			return xes_read_boolean(start, &node->as.truth);
		default:
			return true;
	}
}

bool
xes_time_of(const XesNode *node, pg_tz *zone, TimestampTz *time)
{
	if (node->value == NULL)
		return false;
	if (node->type != XES_DATE)
		return node->type == XES_STRING &&
			   xes_read_time((Value){.data = node->value, .length = node->value_length}, zone,
							 time);
	*time = node->as.time;
	return true;
}

bool
xes_is_local_time(const XesNode *node)
{
	TimestampTz times[2];

	return node->type == XES_STRING && xes_time_of(node, date_text_utc(), &times[0]) &&
		   xes_time_of(node, date_text_zone("+01:00"), &times[1]) && times[0] != times[1];
}
