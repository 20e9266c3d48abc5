/*
 * What a result calls a case, and what is said of the events in none.
 */
#ifndef EVENTMINE_CASE_ID_H
#define EVENTMINE_CASE_ID_H

#include "base/memory/value.h"

/*
 * The value for one key, the row literal for several, and `number` plus one for none. It is
 * allocated in the current context.
 */
extern text *case_id_text(const Value *keys, int key_count, uint32 number);

/* Warns only if some event is in no case. */
extern void case_id_warn_of_caseless(uint32 caseless, uint32 events, const char *hint);

#endif
