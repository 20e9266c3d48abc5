/*
 * What can be asked of one trace. Each answer takes linear time, and an activity is never null.
 */
#ifndef EVENTMINE_TRACE_QUESTIONS_H
#define EVENTMINE_TRACE_QUESTIONS_H

#include "engine/trace/trace_form.h"

/* Events are known by their places, from 0. */
#define NO_PLACE PG_UINT32_MAX

/* The activity's first event from this place on, and its last. They give NO_PLACE for none. */
extern uint32 trace_first_place(const TraceView *trace, Value activity, uint32 from);
extern uint32 trace_last_place(const TraceView *trace, Value activity);

extern uint32 trace_count_of(const TraceView *trace, Value activity);
extern bool trace_follows(const TraceView *trace, Value a, Value b);
extern bool trace_directly_follows(const TraceView *trace, Value a, Value b);

extern Value trace_name_at(const TraceView *trace, uint32 place);

/* When the event ends. It gives NO_INSTANT for an event with no time, and for NO_PLACE. */
extern TimestampTz trace_end_at(const TraceView *trace, uint32 place);

/*
 * Orders traces by their variants, bytewise with the null activity last, and then by their events'
 * times. B-trees are stored in this order, so it must never change.
 */
extern int trace_compare(Value a, Value b);

#endif
