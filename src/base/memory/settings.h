/*
 * The eventmine.* settings, and changing PostgreSQL's own for a while.
 */
#ifndef EVENTMINE_SETTINGS_H
#define EVENTMINE_SETTINGS_H

extern int setting_max_memory_kb;
extern int setting_memory_ceiling_kb;
extern int setting_max_result_rows;
extern double setting_max_episode_work;
extern int setting_progress_interval_ms;

extern void settings_define(void);

/* Refuses a max_memory that was set above the ceiling. Only its default may be higher. */
extern void settings_check_memory(void);

/* Lasts until the enclosing NewGUCNestLevel() ends. Allowed in parallel mode. */
extern void settings_override(const char *name, const char *value);

#endif
