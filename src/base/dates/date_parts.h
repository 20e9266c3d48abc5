/*
 * The parts of a written date and time, as date_text.h and the readers below it find them.
 */
#ifndef EVENTMINE_DATE_PARTS_H
#define EVENTMINE_DATE_PARTS_H

#include "datatype/timestamp.h"

#include "base/dates/date_words.h"

/* Sets of orders are bit masks. */
#define DAY_FIRST 1
#define MONTH_FIRST 2
#define YEAR_FIRST 4
#define EITHER_FIRST (DAY_FIRST | MONTH_FIRST)

/* An order's place in an array. */
#define ORDERS 3
#define ORDER_INDEX(order) ((order) / 2)

typedef struct DateText
{
	int fits; /* the orders in which it is valid: none for 31/02/2024 or an unknown zone */
	bool order_matters;     /* 03/04/2024, but not 2024-04-03 or 04/04/2024 */
	bool ends_in_year;      /* 03/04/2024 or 3-Apr-24, unless the year may be first */
	bool may_be_year_first; /* 24/04/03 or 24-Apr-03: year and day are swapped under YEAR_FIRST */
	bool may_be_clock;      /* 14.05.00 */
	char separator;         /* of a date in digits */
	bool is_iso;
	bool month_is_english;
	bool month_is_open;         /* the languages disagree about month_word */
	const DateWord *month_word; /* or NULL, for a month in digits or in English */

	int year;
	int month; /* it and day are swapped under MONTH_FIRST, if the order matters */
	int day;
	int hour;
	int minute;
	int second;
	fsec_t microsecond;
	int64 finer_digits; /* the 18 after the microsecond's, which still order events */
	int seconds_west;
	bool has_short_year;
	bool has_seconds;
	bool meridiem_is_first; /* 午後 2:05 */
	bool is_rounded_up;     /* from a finer fraction */
	bool has_offset;
	char abbreviation[7]; /* of the zone, or empty */
} DateText;

#endif
