/*
 * Dates and times as people write them.
 *
 * This module only finds the parts. PostgreSQL and ICU name the months, and PostgreSQL validates
 * the date, the time and the offset, and applies the zone. Its own parser is not used, because that
 * depends on DateStyle, TimeZone and timezone_abbreviations, and takes "now" or "1 2 3" for a date.
 */
#ifndef EVENTMINE_DATE_TEXT_H
#define EVENTMINE_DATE_TEXT_H

#include "datatype/timestamp.h"
#include "pgtime.h"

#include "base/dates/date_parts.h"

/* Returns whether the text begins like a date. If so, `fits` says whether all of it is one. */
extern bool date_text_read(DateText *date, const char *text, int length);

/*
 * The same, where the month is in one of these languages and abbreviations have the meaning that
 * this zone gives them. Here a date whose month is open can fit, but it has no value.
 */
extern bool date_text_read_in(DateText *date, const char *text, int length, Languages languages,
							  pg_tz *zone);

/* Whether the whole text is a time of day, such as 9:20, with or without a zone. */
extern bool date_text_read_clock(DateText *clock, const char *text, int length);

/* Whether the text is a date in any form, language or order, a part of one, or a time of day. */
extern bool date_text_looks_like_time(const char *text, int length);

/* The date must fit the order. The zone is for one that has no offset. */
extern TimestampTz date_text_value(const DateText *date, int order, pg_tz *zone);

/* For comparing spans: a count of days in which every month has 31. The date must fit the order. */
extern int date_text_rank(const DateText *date, int order);

#define RANKS_PER_YEAR (MONTHS_PER_YEAR * 31)

/* A zone's name, or an offset east of Greenwich such as +02:00. Anything else is an error. */
extern pg_tz *date_text_zone(const char *name);
extern pg_tz *date_text_utc(void);

#endif
