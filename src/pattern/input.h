/*
 * Reads the rows that a pattern can use, once, and leaves them in order in a spool. They are sorted
 * only if they did not come in order.
 */
#ifndef EVENTMINE_INPUT_H
#define EVENTMINE_INPUT_H

#include "core/progress.h"
#include "pattern/fields.h"
#include "pattern/record.h"
#include "pattern/spool.h"

typedef struct InputRequest
{
	const Fields *fields;
	const SourcePlan *plan;
	const RecordLayout *layout; /* of the fields to keep, which are the first */
	List *types;
	int activity_field; /* NO_FIELD if there are no types */
	bool keeps_other_types;
	bool notes_absent_types;
	List *order_fields;
	int ts_field;
	Clock *clock;
	bool needs_time; /* leaves out the rows that have none */
	Moment latest;   /* and those after this */
} InputRequest;

extern Spool *input_read(const InputRequest *request, Budget *budget, Progress *progress);

#endif
