/*
 * Verifies rules as verify.h does, but over cells in files, and with a third of the memory.
 */
#ifndef EVENTMINE_SPILLED_VERIFY_H
#define EVENTMINE_SPILLED_VERIFY_H

#include "core/temp_file.h"
#include "correlate/filter.h"

extern void stripe_write(TempFile *file, const Stripe *stripe);

/* The stripe must have MAX_STRIPE_BYTES. */
extern void stripe_read(TempFile *file, Stripe *stripe);

/* Each attribute's file has its stripes, whose ids are up to `shared_count`, or UNSHARED. */
extern void spilled_verify(TempFile **files, uint32 shared_count, Candidates *candidates,
						   Budget *budget, Progress *progress);

#endif
