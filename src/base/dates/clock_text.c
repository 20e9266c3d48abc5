#include "postgres.h"

#include <math.h>

#include "utils/date.h"
#include "utils/datetime.h"

#include "base/dates/clock_text.h"

#define HALF_DAY (HOURS_PER_DAY / 2)
#define MIN_ABBREVIATION_BYTES 3
#define MICROSECOND_DIGITS 6
#define FIRST_FINER_DIGIT INT64CONST(100000000000000000)

/* Rounds as PostgreSQL's input does. */
static bool
read_fraction(Cursor *cursor, DateText *date)
{
	static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
	Cursor start = *cursor;
	int64 unit = FIRST_FINER_DIGIT;
	int fraction;
	int digits = cursor_read_digits(cursor, lengthof(scales) - 1, &fraction);

	while (ascii_is_digit(**cursor))
		(*cursor)++;
	for (int i = MICROSECOND_DIGITS; i < *cursor - start; i++, unit /= 10)
		date->finer_digits += (start[i] - '0') * unit;
	date->microsecond = (fsec_t) rint(fraction / scales[digits] * USECS_PER_SEC);
	date->is_rounded_up = date->microsecond * (int64) scales[digits] > fraction * USECS_PER_SEC;
	return digits > 0;
}

static bool
read_clock(Cursor *c, DateText *date)
{
	int hour_digits = cursor_read_digits(c, 2, &date->hour);
	char separator = **c;

	if (hour_digits == 0)
		return false;
	if (cursor_skip(c, ':') || cursor_skip(c, '.'))
	{
		if (cursor_read_digits(c, 2, &date->minute) < 2)
			return false;
		date->has_seconds = cursor_skip(c, separator);

		/* Finland and Denmark write 10.50, but beside an ISO date it could be ten and a half. */
		if (separator == '.' && !date->has_seconds && date->is_iso)
			return false;
	}
	else if (cursor_read_digits(c, 2, &date->minute) == 2)
		date->has_seconds = ascii_is_digit(**c);
	else
		return false;

	if (!date->has_seconds)
		return true;
	if (cursor_read_digits(c, 2, &date->second) < 2)
		return false;
	return !(cursor_skip(c, '.') || cursor_skip(c, ',')) || read_fraction(c, date);
}

static bool
set_half_of_day(DateText *date, bool is_pm)
{
	if (date->hour > HALF_DAY)
		return false;
	date->hour = date->hour % HALF_DAY + (is_pm ? HALF_DAY : 0);
	return true;
}

static bool
is_foreign_meridiem(Cursor start, Cursor end, bool *is_pm)
{
	const DateWord *word = date_word_find(start, (int) (end - start));

	*is_pm = word && word->is_pm;
	return word && word->is_am != word->is_pm;
}

static bool
read_english_meridiem(Cursor *cursor, bool *is_pm)
{
	Cursor c = *cursor;

	*is_pm = cursor_skip_word(&c, "pm") || cursor_skip_word(&c, "p.m.");
	if (!(*is_pm || cursor_skip_word(&c, "am") || cursor_skip_word(&c, "a.m.")) ||
		(ascii_is_letter(*c) && *c != 'Z'))
		return false;
	*cursor = c;
	return true;
}

/* Outside ISO 8601, the end of 10:00-11:00 is a second time rather than an offset. */
static bool
continues_as_range(Cursor c, const DateText *date)
{
	return *c == '-' && c[-1] != ' ' && !date->is_iso && !date->has_seconds &&
		   strspn(c + 1, DIGITS) <= 2;
}

/* Java, Go and JavaScript add the zone's name, which the offset makes needless. */
static void
skip_zone_name(Cursor *c)
{
	bool is_apart = cursor_skip(c, ' ');
	Size length = strlen(*c);

	if ((**c == '[' && (*c)[length - 1] == ']') || (**c == '(' && (*c)[length - 1] == ')'))
		*c += length;
	while (is_apart && **c >= 'A' && **c <= 'Z' && strcmp(*c, "BC") != 0 && strcmp(*c, "PM") != 0)
		(*c)++;
}

static bool
read_abbreviation(Cursor c, DateText *date)
{
	Size length = 0;

	while (c[length] >= 'A' && c[length] <= 'Z')
		length++;
	if (c[length] != '\0' || length < MIN_ABBREVIATION_BYTES ||
		length >= sizeof(date->abbreviation))
		return false;
	memcpy(date->abbreviation, c, length + 1);
	return true;
}

/* Whether the rest of the text is a zone, or nothing. */
static bool
read_zone(Cursor c, DateText *date)
{
	cursor_skip_spaces(&c);
	date->has_offset =
		cursor_skip_word(&c, "z") || cursor_skip_word(&c, "utc") || cursor_skip_word(&c, "gmt");
	if (*c == '+' || *c == '-')
	{
		char offset[sizeof("+hh:mm:ss")] = {*c};

		if (!date->has_offset && continues_as_range(c, date))
			return false;
		c++;
		for (Size i = 1; i < sizeof(offset) - 1 && (ascii_is_digit(*c) || *c == ':'); i++)
			offset[i] = *c++;
		if (!ascii_is_digit(offset[1]) || DecodeTimezone(offset, &date->seconds_west) != 0)
			return false;
		date->has_offset = true;
	}
	else if (*c != '\0' && *c != '[')
		return !date->has_offset && read_abbreviation(c, date);
	if (*c != '\0' && date->has_offset)
		skip_zone_name(&c);
	return *c == '\0';
}

/* Reads AM or PM and a zone, either of which may be missing. */
static bool
read_ending(Cursor c, DateText *date)
{
	bool is_pm;

	cursor_skip_spaces(&c);
	if (read_english_meridiem(&c, &is_pm))
		return set_half_of_day(date, is_pm) && read_zone(c, date);

	bool is_word = IS_HIGHBIT_SET(*c) || ascii_is_letter(*c);
	bool is_zone = read_zone(c, date);

	if (!is_word || date->hour > HALF_DAY || (is_zone && date->has_offset))
		return is_zone;

	/* Malay's PTG looks like a zone. A word may hold spaces, as "p. m." does, so try each end. */
	for (Cursor end = c + strlen(c); end > c; end--)
	{
		if ((*end == '\0' || *end == ' ') && is_foreign_meridiem(c, end, &is_pm))
		{
			date->abbreviation[0] = '\0';
			return set_half_of_day(date, is_pm) && read_zone(end, date);
		}
	}
	return is_zone;
}

bool
clock_text_read(Cursor c, DateText *date)
{
	bool is_read;

	if (ascii_is_digit(*c))
		is_read = read_clock(&c, date) && (*c == '\0' || read_ending(c, date));
	else
	{
		Cursor word = c;
		Cursor word_end = c += strcspn(c, DIGITS);
		bool is_pm;

		date->meridiem_is_first = true;
		is_read = strchr(c, ':') && read_clock(&c, date) && read_zone(c, date) &&
				  is_foreign_meridiem(word, word_end, &is_pm) && set_half_of_day(date, is_pm);
	}
	return is_read && !time_overflows(date->hour, date->minute, date->second, date->microsecond);
}

bool
clock_text_read_after_date(Cursor c, DateText *date)
{
	if (*c == '\0')
		return true;
	if (cursor_skip(&c, 'T') || cursor_skip(&c, 't') || cursor_skip(&c, ':'))
		return ascii_is_digit(*c) && clock_text_read(c, date);

	/* Without its seconds, the end of 2024-06-18-05:00 is an offset. */
	bool needs_seconds = cursor_skip(&c, '-');

	if (!needs_seconds && !cursor_skip(&c, '/') && !cursor_skip(&c, '_'))
	{
		cursor_skip(&c, ',');
		if (!cursor_skip_spaces(&c) && !IS_HIGHBIT_SET(c[-1]))
			return false;
		if (!ascii_is_digit(*c) && (cursor_skip_word(&c, "at ") || cursor_skip_word(&c, "- ")))
			cursor_skip_spaces(&c);
	}
	else if (!ascii_is_digit(*c) || (strchr(c, ':') == NULL && strchr(c, '.') == strrchr(c, '.')))
		return false;

	/* Here digits without a separator could be anything. */
	if (ascii_is_digit(c[0]) && ascii_is_digit(c[1]) && ascii_is_digit(c[2]))
		return false;
	return clock_text_read(c, date) && (date->has_seconds || !needs_seconds);
}
