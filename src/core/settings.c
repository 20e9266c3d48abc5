#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"

#include "core/settings.h"

#define DEFAULT_MAX_MEMORY_KB Min(2 * 1024 * 1024, MAX_KILOBYTES)
#define DEFAULT_MAX_RESULT_ROWS 100000000
#define DEFAULT_PROGRESS_INTERVAL_MS 5000

int setting_max_memory_kb = DEFAULT_MAX_MEMORY_KB;
int setting_max_result_rows = DEFAULT_MAX_RESULT_ROWS;
int setting_progress_interval_ms = DEFAULT_PROGRESS_INTERVAL_MS;

void
settings_define(void)
{
	DefineCustomIntVariable(
		"eventmine.max_memory",
		"Bounds the memory of one call over all its processes, or of one aggregate state.", NULL,
		&setting_max_memory_kb, DEFAULT_MAX_MEMORY_KB, 1024, MAX_KILOBYTES, PGC_USERSET,
		GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("eventmine.max_result_rows", "Bounds the rows that one call returns.",
							NULL, &setting_max_result_rows, DEFAULT_MAX_RESULT_ROWS, 1, INT_MAX,
							PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"eventmine.progress_interval", "Sets the time between notices of a long call's progress.",
		"Zero turns them off.", &setting_progress_interval_ms, DEFAULT_PROGRESS_INTERVAL_MS, 0,
		INT_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	MarkGUCPrefixReserved("eventmine");
}

void
settings_override(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
							 false);
}
