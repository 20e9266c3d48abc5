/*
 * Makes a file's ids fit the model's primary keys.
 */
#ifndef EVENTMINE_IDS_H
#define EVENTMINE_IDS_H

/* The CHECK constraints of the model's tables have the same limit. */
#define MAX_ID_BYTES 512

/* Returns an id that is too long as its start, # and a hash of the whole, palloc'd. */
extern const char *ids_shorten(const char *id);

#endif
