/* Lets the library link until pipeline_fill.c and pipeline_export.c are there. Delete it then. */
#include "postgres.h"

#include "store/pipeline_export.h"
#include "store/pipeline_fill.h"

#define WEAK __attribute__((weak))
WEAK const char *const pipeline_extension_xml = "";
WEAK PipelineFiller *
pipeline_fill_begin(const char *log, pg_tz *zone, Budget *budget)
{
	return NULL;
}
WEAK void
pipeline_fill_event(PipelineFiller *f, EventPlace place, const XesNode *attributes)
{
}
WEAK void
pipeline_fill_trace(PipelineFiller *f, int64 case_id, const XesNode *attributes)
{
}
WEAK void
pipeline_fill_finish(PipelineFiller *f, const XesNode *attributes)
{
}
WEAK EnteredPhases *
entered_phases_open(const char *log, Budget *budget)
{
	return NULL;
}
WEAK bool
entered_phases_next_trace(EnteredPhases *p, int64 *id, const XesNode **a)
{
	return false;
}
WEAK const XesNode *
entered_phases_next_event(EnteredPhases *phases)
{
	return NULL;
}
WEAK void
entered_phases_close(EnteredPhases *phases, const char *log)
{
}
