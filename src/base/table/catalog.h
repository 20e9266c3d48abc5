/*
 * A catalog is the table with a row for each name of one kind: logs, streams or alerts.
 */
#ifndef EVENTMINE_CATALOG_H
#define EVENTMINE_CATALOG_H

#define CATALOG_MAX_NAME_BYTES 255

typedef struct Catalog
{
	const char *table;
	const char *column; /* which has the names */
	const char *noun;   /* for messages */
	const char *maker;  /* the function that they point to */
} Catalog;

static inline bool
catalog_is_name(const char *name)
{
	return *name != '\0' && strlen(name) <= CATALOG_MAX_NAME_BYTES;
}

/* Its hint lists the names that the caller may see. */
extern void catalog_refuse_missing(const Catalog *catalog, const char *name)
	__attribute__((noreturn));
extern void catalog_refuse_taken(const Catalog *catalog, const char *name, const char *hint)
	__attribute__((noreturn));

#endif
