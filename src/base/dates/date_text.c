#include "postgres.h"

#include "utils/datetime.h"

#include "base/dates/clock_text.h"
#include "base/dates/date_text.h"
#include "base/dates/named_date.h"
#include "base/dates/zone_abbreviation.h"

/* The shortest date is 1/2/24. The longest has its weekday, month and zone spelled out. */
#define MIN_DATE_BYTES 6
#define MAX_DATE_BYTES 120

/* 2024-03-02, 2/3/2024 or 02.03.24. */
static bool
read_numeric_date(Cursor *cursor, DateText *date)
{
	Cursor c = *cursor;
	int first;
	int first_digits = cursor_read_digits(&c, 4, &first);
	char separator = *c;

	if (first_digits == 0 || first_digits == 3 ||
		(separator != '-' && separator != '/' && separator != '.'))
		return false;
	c++;

	/* Parts of Europe write 2. 3. 2024. */
	bool is_spaced = separator == '.' && cursor_skip(&c, ' ');
	int month_digits = cursor_read_digits(&c, 2, &date->month);

	if (month_digits == 0 || !cursor_skip(&c, separator) || (is_spaced && !cursor_skip(&c, ' ')))
		return false;

	bool may_be_code;

	date->separator = separator;
	if (first_digits == 4)
	{
		int day_digits = cursor_read_digits(&c, 3, &date->day);

		if (day_digits == 0 || day_digits == 3)
			return false;
		date->year = first;
		date->is_iso = separator == '-';
		may_be_code = month_digits + day_digits < 4 && (separator == '.' || first < 1900);
	}
	else
	{
		if (!cursor_read_year(&c, date))
			return false;
		date->day = first;
		date->order_matters = date->day != date->month;
		date->ends_in_year = true;
		date->may_be_year_first = date->has_short_year && first_digits == 2;
		date->may_be_clock = date->has_short_year && separator == '.' && !is_spaced && *c == '\0' &&
							 first < HOURS_PER_DAY && date->year < SECS_PER_MINUTE;
		may_be_code = date->has_short_year ? separator != '/' && first_digits + month_digits < 4
										   : first_digits + month_digits < 4 && date->year < 1900;
	}

	/* Versions such as 1.2.10 and 2024.1.2, and part numbers. A time removes the doubt. */
	if (may_be_code && strchr(c, ':') == NULL && !is_spaced)
		return false;

	/* Hungary, Croatia and Korea end the date with a dot too. */
	if (separator == '.' && c[0] == '.' && (c[1] == '\0' || c[1] == ' '))
		c++;
	*cursor = c;
	return true;
}

/* 20240302T100000. Without the time it is a number. */
static bool
read_compact_date(Cursor *cursor, DateText *date)
{
	Cursor c = *cursor;

	if (cursor_read_digits(&c, 4, &date->year) < 4 || cursor_read_digits(&c, 2, &date->month) < 2 ||
		cursor_read_digits(&c, 2, &date->day) < 2 || *c != 'T')
		return false;
	date->is_iso = true;
	*cursor = c;
	return true;
}

static bool
fill_tm(const DateText *date, int order, struct pg_tm *tm)
{
	bool swap = date->order_matters && order == MONTH_FIRST;

	*tm = (struct pg_tm){.tm_year = date->year,
						 .tm_mon = swap ? date->day : date->month,
						 .tm_mday = swap ? date->month : date->day,
						 .tm_hour = date->hour,
						 .tm_min = date->minute,
						 .tm_sec = date->second};
	if (order == YEAR_FIRST && date->may_be_year_first)
	{
		tm->tm_year = date->day;
		tm->tm_mday = date->year;
	}
	return ValidateDate(DTK_DATE_M, false, date->has_short_year, false, tm) == 0;
}

/* If the languages disagree, one of their months stands in, so that the rest can be judged. */
static void
choose_month(DateText *date, Languages languages)
{
	date->month = date_word_month(date->month_word, languages);
	date->month_is_open = date->month == 0;
	for (int i = 0; date->month_is_open && i < MONTHS_PER_YEAR; i++)
		if (date->month_word->months[i] && (date->month == 0 || day_tab[0][i] == 31))
			date->month = i + 1;
}

static void
resolve_abbreviation(DateText *date, pg_tz *zone)
{
	struct pg_tm tm;

	(void) fill_tm(date, date->fits & -date->fits, &tm);
	date->has_offset = zone_abbreviation_offset(date->abbreviation, &tm, zone, &date->seconds_west);
	if (!date->has_offset)
		date->fits = 0;
}

bool
date_text_read_in(DateText *date, const char *text, int length, Languages languages, pg_tz *zone)
{
	static bool (*const forms[])(Cursor *, DateText *) = {read_numeric_date, read_compact_date,
														  named_date_read};
	char terminated[MAX_DATE_BYTES + 1];
	Cursor cursor = terminated;
	Size form = 0;
	struct pg_tm tm;

	if (length < MIN_DATE_BYTES || length > MAX_DATE_BYTES)
		return false;
	memcpy(terminated, text, length);
	terminated[length] = '\0';
	do
	{
		if (form == lengthof(forms))
			return false;
		*date = (DateText){0};
	} while (!forms[form++](&cursor, date));

	/* Russian and Bulgarian write this for "year". */
	if (cursor[0] == ' ' && IS_HIGHBIT_SET(cursor[1]))
		cursor_skip_word(&cursor, " г.");

	/* Identifiers such as 2024-03-02-0017 begin with a date too, but go on without a time. */
	if (!clock_text_read_after_date(cursor, date))
		return strchr(cursor, ':') != NULL;
	if (date->month_word)
		choose_month(date, languages);
	if (fill_tm(date, DAY_FIRST, &tm))
		date->fits = date->order_matters ? DAY_FIRST : EITHER_FIRST;
	if (date->order_matters && fill_tm(date, MONTH_FIRST, &tm))
		date->fits |= MONTH_FIRST;
	if (date->may_be_year_first ? fill_tm(date, YEAR_FIRST, &tm)
								: date->fits && !date->ends_in_year)
		date->fits |= YEAR_FIRST;
	if (date->abbreviation[0] && date->fits)
		resolve_abbreviation(date, zone);
	return true;
}

bool
date_text_read(DateText *date, const char *text, int length)
{
	if (!date_text_read_in(date, text, length, ALL_LANGUAGES, NULL))
		return false;
	if (date->month_is_open)
		date->fits = 0;
	return true;
}

bool
date_text_read_clock(DateText *clock, const char *text, int length)
{
	char terminated[MAX_DATE_BYTES + 1];
	const char *colon = length <= MAX_DATE_BYTES ? memchr(text, ':', length) : NULL;

	if (colon == NULL)
		return false;
	memcpy(terminated, text, length);
	terminated[length] = '\0';
	*clock = (DateText){0};

	/* The first digits must be the hour, which rules out 1030+01:00. */
	Cursor hour = terminated + strcspn(terminated, DIGITS);

	return hour + strspn(hour, DIGITS) == terminated + (colon - text) &&
		   clock_text_read(terminated, clock);
}

static bool
is_calendar_word(const char *start, int length, int *kind)
{
	char word[TOKMAXLEN + 1] = {0};
	int unused;

	for (int i = 0; i < Min(length, TOKMAXLEN); i++)
		word[i] = (char) (start[i] | 0x20);
	*kind = DecodeSpecial(0, word, &unused);
	return *kind == MONTH || *kind == DOW || *kind == AMPM || strcmp(word, "h") == 0;
}

/* Such as May 2023, 9 AM, 9h30, 5/2023, syslog's "Apr 28 10:00:00", or a date and any words. */
static bool
is_loose_time(const char *text, int length)
{
	char terminated[MAX_DATE_BYTES + 1];
	bool has_number = false;
	bool has_sign = false;
	DateText date = {0};
	int first;
	int year;
	int kind;

	snprintf(terminated, sizeof(terminated), "%.*s", length, text);

	Cursor c = terminated;

	if (read_numeric_date(&c, &date) && *c == ' ')
		return true;
	c = terminated;
	if (cursor_read_digits(&c, 2, &first) > 0 && first <= MONTHS_PER_YEAR && cursor_skip(&c, '/') &&
		cursor_read_digits(&c, 5, &year) == 4 && *c == '\0')
		return true;
	for (c = terminated; *c != '\0';)
	{
		Cursor start = c;

		while (ascii_is_letter(*c))
			c++;
		if (c > start && !is_calendar_word(start, (int) (c - start), &kind))
			return false;
		if (c > start)
			has_sign |= kind == MONTH || kind == DOW || has_number;
		else if (ascii_is_digit(*c) || strchr(" ,.:/-", *c))
			has_number |= ascii_is_digit(*c++);
		else
			return false;
	}
	return has_number && has_sign;
}

bool
date_text_looks_like_time(const char *text, int length)
{
	DateText date;

	/* A date with a time counts even if its zone is not known. */
	if (date_text_read_in(&date, text, length, ALL_LANGUAGES, NULL))
		return date.fits != 0 || memchr(text, ':', length);
	return date_text_read_clock(&date, text, length) || is_loose_time(text, length);
}

int
date_text_rank(const DateText *date, int order)
{
	struct pg_tm tm;

	Assert(date->fits & order);
	(void) fill_tm(date, order, &tm);
	return tm.tm_year * RANKS_PER_YEAR + (tm.tm_mon - 1) * (RANKS_PER_YEAR / MONTHS_PER_YEAR) +
		   tm.tm_mday - 1;
}

TimestampTz
date_text_value(const DateText *date, int order, pg_tz *zone)
{
	struct pg_tm tm;
	TimestampTz value;

	Assert(date->fits & order);
	if (!fill_tm(date, order, &tm))
		elog(ERROR, "a value that was judged to be a date is not one");

	int seconds_west = date->has_offset ? date->seconds_west : DetermineTimeZoneOffset(&tm, zone);

	/* What an abbreviation means depends on the date, and so on the order. */
	if (date->abbreviation[0] && (date->order_matters || date->may_be_year_first))
		(void) zone_abbreviation_offset(date->abbreviation, &tm, zone, &seconds_west);
	if (tm2timestamp(&tm, date->microsecond, &seconds_west, &value) != 0)
		elog(ERROR, "a year of four digits is out of range");
	return value;
}

pg_tz *
date_text_zone(const char *name)
{
	pg_tz *zone = NULL;
	int seconds_west;

	/* PostgreSQL reads +02:00 and UTC+2 as POSIX does, west of Greenwich, which few intend. */
	if (*name == '+' || *name == '-')
	{
		if (ascii_is_digit(name[1]) && DecodeTimezone(pstrdup(name), &seconds_west) == 0)
			zone = pg_tzset_offset(seconds_west);
	}
	else if (!strpbrk(name, "0123456789") ||
			 pg_strncasecmp(name, "Etc/GMT", strlen("Etc/GMT")) == 0)
		zone = pg_tzset(name);
	if (zone == NULL || !pg_tz_acceptable(zone))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_zone \"%s\" is not known", name),
				errhint("Give a name such as Europe/Berlin, or an offset such as +02:00."));
	return zone;
}

pg_tz *
date_text_utc(void)
{
	static pg_tz *utc = NULL;

	if (utc == NULL)
		utc = date_text_zone("UTC");
	return utc;
}
