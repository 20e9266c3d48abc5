/*
 * What differs between PostgreSQL 15 and 18. No other file tests the version.
 *
 * These are macros so that this header need not include the executor, the parser and the rest. A
 * caller includes PostgreSQL's headers for what it uses, as if it called PostgreSQL directly.
 */
#ifndef EVENTMINE_COMPAT_H
#define EVENTMINE_COMPAT_H

#if PG_VERSION_NUM >= 160000

#include "varatt.h"

#define compat_check_execute(function, role)                                                       \
	object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#define compat_check_schema_usage(schema, role)                                                    \
	object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE)
#define compat_insert_into_indexes(target, row, executor)                                          \
	ExecInsertIndexTuples(target, row, executor, false, false, NULL, NIL, false)
#define compat_may_run(plan) ExecCheckPermissions((plan)->rtable, (plan)->permInfos, false)
#define compat_is_json_subquery(node) IsA(node, JsonArrayQueryConstructor)
#define compat_is_json_window_call(node)                                                           \
	(IsA(node, JsonAggConstructor) && ((const JsonAggConstructor *) (node))->over != NULL)

#define compat_json_error(error, lexer) json_errsave_error(error, lexer, NULL)

/* PostgreSQL's record of a setting or of its placeholder, or NULL if there is neither. */
#define compat_find_setting(name) find_option(name, false, true, ERROR)

#else

#include "utils/guc_tables.h"

extern PGDLLEXPORT void _PG_init(void);

#define compat_check_execute(function, role) pg_proc_aclcheck(function, role, ACL_EXECUTE)
#define compat_check_schema_usage(schema, role) pg_namespace_aclcheck(schema, role, ACL_USAGE)
#define compat_insert_into_indexes(target, row, executor)                                          \
	ExecInsertIndexTuples(target, row, executor, false, false, NULL, NIL)
#define compat_may_run(plan) ExecCheckRTPerms((plan)->rtable, false)
#define compat_is_json_subquery(node) false
#define compat_is_json_window_call(node) false
#define compat_json_error(error, lexer) json_ereport_error(error, lexer)

static inline const struct config_generic *
compat_find_setting(const char *name)
{
	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(get_guc_variables()[i]->name, name) == 0)
			return get_guc_variables()[i];
	return NULL;
}

#endif

#if PG_VERSION_NUM >= 170000
#define compat_json_lexer(json, length)                                                            \
	makeJsonLexContextCstringLen(NULL, json, length, GetDatabaseEncoding(), true)
#else
#define compat_json_lexer(json, length)                                                            \
	makeJsonLexContextCstringLen(json, length, GetDatabaseEncoding(), true)
#endif

#include "nodes/tidbitmap.h"

#if PG_VERSION_NUM >= 180000

#include "access/htup_details.h"

#define CompatBitmapIterator TBMPrivateIterator
#define compat_bitmap_begin(bitmap) tbm_begin_private_iterate(bitmap)
#define compat_bitmap_end(iterator) tbm_end_private_iterate(iterator)

/* Gives a bitmap's next page and the count of its rows, which is -1 for a lossy page. */
static inline bool
compat_bitmap_next(TBMPrivateIterator *iterator, BlockNumber *page, int *rows)
{
	TBMIterateResult next;
	OffsetNumber offsets[TBM_MAX_TUPLES_PER_PAGE];

	if (!tbm_private_iterate(iterator, &next))
		return false;
	*page = next.blockno;
	*rows = next.lossy ? -1 : tbm_extract_page_tuple(&next, offsets, lengthof(offsets));
	return true;
}

#define compat_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#define compat_expand_columns(item, index, names, values)                                          \
	expandRTE(item, index, 0, VAR_RETURNING_DEFAULT, -1, true, names, values)

/* The expressions behind a range table entry that stands for a GROUP BY, or else NIL. */
#define compat_grouped_expressions(item) ((item)->rtekind == RTE_GROUP ? (item)->groupexprs : NIL)

#else

#define CompatBitmapIterator TBMIterator
#define compat_bitmap_begin(bitmap) tbm_begin_iterate(bitmap)
#define compat_bitmap_end(iterator) tbm_end_iterate(iterator)

static inline bool
compat_bitmap_next(TBMIterator *iterator, BlockNumber *page, int *rows)
{
	const TBMIterateResult *next = tbm_iterate(iterator);

	if (next == NULL)
		return false;
	*page = next->blockno;
	*rows = next->ntuples;
	return true;
}

#define compat_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#define compat_expand_columns(item, index, names, values)                                          \
	expandRTE(item, index, 0, -1, true, names, values)
#define compat_grouped_expressions(item) NIL

#endif

#endif
