/*
 * A stored log as the lines of an XES document.
 */
#ifndef EVENTMINE_LOG_EXPORT_H
#define EVENTMINE_LOG_EXPORT_H

#include "base/memory/budget.h"

/* The line is in the database's encoding, and has neither a line feed nor a terminator. */
typedef void (*LineHandler)(void *state, const char *line, int length);

/* A line is in memory three times: in the buffer, as a text value, and in the result's row. */
#define LINE_COPIES 3

/*
 * A document is UTF-8. If its text is to be converted on the way to the client, it is written in
 * ASCII, which every conversion leaves alone.
 */
extern bool export_wants_ascii(void);

extern void log_export(const char *log, Budget *budget, LineHandler handler, void *state);

#endif
