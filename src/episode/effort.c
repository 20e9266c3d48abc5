#include "postgres.h"

#include "episode/effort.h"

#define STEPS_OF_ANY_CALL UINT64CONST(10000000000)
#define STEPS_PER_EVENT 10000
#define STEPS_OF_ONE_EVENT 2000000000

/* The first events may be unlike the rest, so a little work must foretell far more than the limit.
 */
#define STEPS_FOR_A_GUESS 200000000
#define MARGIN_OF_A_GUESS 4
#define STEPS_FOR_AN_ESTIMATE 2000000000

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
	effort->checked_steps = effort->steps;
	effort->events_done = effort->checked_events = 0;
	effort->current_event_steps = effort->costliest_event_steps = 0;
	effort->hint = hint;
}

static void
refuse(const Effort *effort)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s would take too long with these arguments", effort->progress->phase),
			errdetail("The limit is %llu billion steps for these events, and %d billion for one.",
					  (unsigned long long) (effort->limit / 1000000000),
					  STEPS_OF_ONE_EVENT / 1000000000),
			errhint("%s", effort->hint));
}

void
effort_expect(const Effort *effort, double steps)
{
	if ((double) effort->steps + steps > (double) effort->limit)
		refuse(effort);
}

void
effort_expect_of_event(const Effort *effort, double steps)
{
	if (steps > STEPS_OF_ONE_EVENT)
		refuse(effort);
}

static bool
would_pass_the_limit(const Effort *effort)
{
	uint64 usual = effort->steps - effort->phase_start - effort->costliest_event_steps;
	double share = (double) usual * effort->phase_events / (effort->events_done + 1.0) /
				   (double) effort->limit;

	return effort->steps > effort->limit || effort->current_event_steps > STEPS_OF_ONE_EVENT ||
		   (usual > STEPS_FOR_A_GUESS && share > MARGIN_OF_A_GUESS) ||
		   (usual > STEPS_FOR_AN_ESTIMATE && share > 1);
}

void
effort_check(Effort *effort)
{
	if (effort->events_done != effort->checked_events)
		effort->current_event_steps = 0;
	effort->current_event_steps += effort->steps - effort->checked_steps;
	effort->costliest_event_steps = Max(effort->costliest_event_steps, effort->current_event_steps);
	effort->checked_steps = effort->steps;
	effort->checked_events = effort->events_done;
	effort->next_check = effort->steps + STEPS_BETWEEN_CHECKS;
	progress_advance(effort->progress, effort->events_done - effort->progress->done);
	if (would_pass_the_limit(effort))
		refuse(effort);
}
