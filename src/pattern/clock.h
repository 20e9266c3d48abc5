/*
 * The values of ts as moments, and a pattern's window along them.
 */
#ifndef EVENTMINE_CLOCK_H
#define EVENTMINE_CLOCK_H

#include "core/moment.h"
#include "pattern/syntax.h"

typedef struct Clock
{
	CanonicalType type;
	bool is_time;
	bool has_window;
	Moment window;
	Scratch scratch;
} Clock;

/* `type` is invalid if there is no ts. Refuses a window that does not suit it. */
extern Clock *clock_create(const Pattern *pattern, Oid type, Budget *budget);

/* Refuses a window that suits no ts. */
extern void clock_check_window(const Pattern *pattern, Budget *budget);

/* Returns false for a value that is on no line, such as infinity. */
static inline bool
clock_read(Clock *clock, Datum ts, Moment *moment)
{
	return moment_read(&clock->type, ts, &clock->scratch, "WITHIN", moment);
}

/* The first moment that is outside the window from `start`. */
static inline Moment
clock_deadline(const Clock *clock, Moment start)
{
	return moment_add(start, clock->window);
}

#endif
