#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/table/query.h"
#include "store/log/row_finder.h"

RowFinder
row_finder_open(const char *table, const char *log)
{
	Oid relation = own_relation_id(table);

	return (RowFinder){key_lookup_create(get_rel_type_id(relation), TEXTOID),
					   CStringGetTextDatum(log)};
}

HeapTupleHeader
row_finder_find(const RowFinder *finder, const char *id)
{
	CHECK_FOR_INTERRUPTS();

	NullableDatum row = key_lookup_find(finder->lookup, finder->log, CStringGetTextDatum(id));

	return row.isnull ? NULL : DatumGetHeapTupleHeader(row.value);
}

const char *
row_finder_text(HeapTupleHeader row, const char *column)
{
	bool is_null;
	Datum value = GetAttributeByName(row, column, &is_null);

	return is_null ? NULL : TextDatumGetCString(value);
}
