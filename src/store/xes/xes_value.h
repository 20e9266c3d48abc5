/*
 * Reads XES dates, numbers and booleans. Spaces around a value are ignored.
 */
#ifndef EVENTMINE_XES_VALUE_H
#define EVENTMINE_XES_VALUE_H

#include "pgtime.h"

#include "base/memory/value.h"
#include "store/xes/xes_node.h"

/* Sets node->as from node->value. Returns false if the value is not one of the node's type. */
extern bool xes_read_value(XesNode *node, pg_tz *zone);

/*
 * The zone is for a time with no offset. A date with its year last is refused, since one value
 * cannot say which part of 03/04/2024 is its month.
 */
extern bool xes_read_time(Value written, pg_tz *zone, TimestampTz *time);

/* The same for a date or a string. */
extern bool xes_time_of(const XesNode *node, pg_tz *zone, TimestampTz *time);

/* Says whether it is a string whose time depends on the zone. */
extern bool xes_is_local_time(const XesNode *node);

extern bool xes_read_boolean(const char *written, bool *truth);

#endif
