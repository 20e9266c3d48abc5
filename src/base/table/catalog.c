#include "postgres.h"

#include "base/table/catalog.h"
#include "base/table/query.h"
#include "base/text/excerpt.h"
#include "base/text/names.h"

/* The statement's snapshot may still have the name that has just been found missing. */
void
catalog_refuse_missing(const Catalog *catalog, const char *name)
{
	List *names = query_texts(psprintf("SELECT %s FROM eventmine.%s WHERE %s <> $1 ORDER BY 1",
									   catalog->column, catalog->table, catalog->column),
							  name);

	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("%s %s does not exist", catalog->noun, excerpt_quoted(value_of_string(name))),
			names == NIL ? errhint("There is none yet. %s makes one.", catalog->maker)
						 : errhint("The %ss are: %s.", catalog->noun, names_for_message(names)));
}

void
catalog_refuse_taken(const Catalog *catalog, const char *name, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("%s \"%s\" already exists", catalog->noun, name), errhint("%s", hint));
}
