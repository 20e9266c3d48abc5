#include "postgres.h"

#include "episode/effort.h"

#define STEPS_OF_ANY_CALL UINT64CONST(10000000000)
#define STEPS_PER_EVENT 10000
#define STEPS_BEFORE_FORETELLING 200000000
#define STEPS_BETWEEN_CHECKS 100000

Effort
effort_create(Progress *progress, uint32 events)
{
	return (Effort){.progress = progress,
					.limit = STEPS_OF_ANY_CALL + (uint64) events * STEPS_PER_EVENT};
}

void
effort_phase(Effort *effort, const char *phase, uint32 events, const char *hint)
{
	progress_phase(effort->progress, phase, "events");
	effort->phase_start = effort->steps;
	effort->phase_events = events;
	effort->events_done = 0;
	effort->hint = hint;
}

void
effort_check(Effort *effort)
{
	double spent = (double) (effort->steps - effort->phase_start);
	double whole = spent * effort->phase_events / (effort->events_done + 1.0);

	effort->next_check = effort->steps + STEPS_BETWEEN_CHECKS;
	progress_advance(effort->progress, effort->events_done - effort->progress->done);
	if (effort->steps > effort->limit ||
		(spent > STEPS_BEFORE_FORETELLING && whole > (double) effort->limit))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s would take too long with these arguments", effort->progress->phase),
				errdetail("The work would pass the limit, which is %llu billion steps for these "
						  "events.",
						  (unsigned long long) (effort->limit / 1000000000)),
				errhint("%s", effort->hint));
}
