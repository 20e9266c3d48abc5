/*
 * Gives out each name once. One that is taken gets a separator and the first free number from 2.
 */
#ifndef EVENTMINE_UNIQUE_NAMES_H
#define EVENTMINE_UNIQUE_NAMES_H

#include "base/containers/name_set.h"

/* Returns the name, or another that is short enough. It may palloc. */
typedef const char *(*NameShortener)(const char *name);

typedef struct UniqueNames
{
	NameSet taken;
	uint32 *last_suffixes; /* of each name, so that no number is tried twice */
	Size capacity;
	char separator;
	NameShortener shorten; /* or NULL */
} UniqueNames;

extern void unique_names_init(UniqueNames *names, char separator, NameShortener shorten,
							  Budget *budget);
extern void unique_names_free(UniqueNames *names);

/* Returns the new name's number in `taken`. */
extern uint32 unique_names_take(UniqueNames *names, const char *wanted);

#endif
