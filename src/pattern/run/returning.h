/*
 * Works out the values of RETURN. A run does not remember what only RETURN reads, so a match's rows
 * are bound once more, in slots of their own.
 */
#ifndef EVENTMINE_RETURNING_H
#define EVENTMINE_RETURNING_H

#include "pattern/run/buffer.h"
#include "pattern/run/search_setup.h"

typedef struct Returning Returning;

/* The search's pattern must have a RETURN. */
extern Returning *returning_create(const Search *search, const RowFormat *format, Budget *budget);

/* The values are valid until the next call. */
extern Values returning_values(Returning *returning, const Chain *match);

#endif
