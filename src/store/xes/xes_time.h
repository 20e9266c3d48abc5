/*
 * Writes a time as an XES date.
 */
#ifndef EVENTMINE_XES_TIME_H
#define EVENTMINE_XES_TIME_H

#include "datatype/timestamp.h"

#define XES_TIME_BYTES sizeof("2000-01-01T00:00:00.000000+00:00")

/* XES readers agree only on the years 1 to 9999. */
extern bool xes_can_spell_time(TimestampTz time);

/* Writes the time in UTC, with a terminator, and returns its length. */
extern int xes_spell_time(TimestampTz time, char out[XES_TIME_BYTES]);

/* The same two, but a time just outside those years gets the least offset that brings it inside. */
extern bool xes_has_spelling_with_offset(TimestampTz time);
extern int xes_spell_time_with_offset(TimestampTz time, char out[XES_TIME_BYTES]);

#endif
