#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "base/memory/value.h"
#include "base/table/access.h"
#include "base/table/query.h"

/* The names of the extension's policies begin so. Any other is the user's own. */
#define POLICY_PREFIX "_eventmine_"

typedef enum GrantColumn
{
	GRANT_ROLE = 1,
	GRANT_CAN_READ,
	GRANT_CAN_WRITE,
	GRANT_LOGS,
	GRANT_STREAMS,
	GRANT_OPEN_TABLES,
	GRANT_POLICY_TABLES,
} GrantColumn;

/* The first two columns of eventmine._alert. */
#define ALERT_NAME 1
#define ALERT_OWNER 2

typedef struct Policies
{
	bool has_ours;
	bool has_own;
	bool own_applies;
	bool own_permissive_applies;
} Policies;

/*
 * These roles have access without a row in _access. If one has a row, it has only what the row
 * gives.
 */
static const Oid predefined_roles[] = {ROLE_PG_DATABASE_OWNER, ROLE_PG_READ_ALL_DATA,
									   ROLE_PG_WRITE_ALL_DATA};

static bool
inherits(Oid role, Oid from)
{
	return from == ACL_ID_PUBLIC || has_privs_of_role(role, from);
}

static bool
policy_applies(const RowSecurityPolicy *policy, Oid role)
{
	const Oid *roles = (const Oid *) ARR_DATA_PTR(policy->roles);

	for (int i = 0; i < ARR_DIMS(policy->roles)[0]; i++)
		if (inherits(role, roles[i]))
			return true;
	return false;
}

static Policies
policies_of(Relation table, Oid role)
{
	Policies found = {0};
	ListCell *cell;

	if (table->rd_rsdesc == NULL)
		return found;
	foreach(cell, table->rd_rsdesc->policies)
	{
		const RowSecurityPolicy *policy = lfirst(cell);

		if (strncmp(policy->policy_name, POLICY_PREFIX, strlen(POLICY_PREFIX)) == 0)
		{
			found.has_ours = true;
			continue;
		}
		found.has_own = true;
		if (policy_applies(policy, role))
		{
			found.own_applies = true;
			found.own_permissive_applies |= policy->permissive;
		}
	}
	return found;
}

bool
access_is_limited_on(Relation table)
{
	return policies_of(table, GetUserId()).has_ours;
}

bool
access_has_own_permissive_policy(Relation table, Oid role)
{
	return policies_of(table, role).own_permissive_applies;
}

const char *
access_word(StoredKind kind)
{
	return kind == STORED_LOG ? "log" : kind == STORED_STREAM ? "stream" : "alert";
}

StoredKind
access_kind(Relation table)
{
	StoredKind kind = STORED_LOG;

	while (kind < STORED_ALERT &&
		   get_attnum(RelationGetRelid(table), access_word(kind)) == InvalidAttrNumber)
		kind++;
	return kind;
}

AttrNumber
access_name_column(Relation table)
{
	return get_attnum(RelationGetRelid(table), access_word(access_kind(table)));
}

/* Looks in the ACL of a catalog's row, which it releases. */
static bool
acl_names(int cache, HeapTuple row, AttrNumber acl_column, Oid role, AclMode privilege)
{
	bool is_null;
	bool is_named = false;

	if (!HeapTupleIsValid(row))
		return false;

	Datum datum = SysCacheGetAttr(cache, row, acl_column, &is_null);

	if (!is_null)
	{
		const Acl *acl = DatumGetAclP(datum);
		const AclItem *items = ACL_DAT(acl);

		for (int i = 0; i < ACL_NUM(acl); i++)
			is_named |= items[i].ai_grantee == role && (items[i].ai_privs & privilege) != 0;
	}
	ReleaseSysCache(row);
	return is_named;
}

/*
 * Says whether the role holds the privilege directly. An inherited one does not count, or it would
 * keep a row in force after the role's own privilege was revoked.
 */
static bool
holds_itself(Relation table, Oid role, AclMode privilege)
{
	Datum id = ObjectIdGetDatum(RelationGetRelid(table));

	if (role == (privilege == ACL_SELECT ? ROLE_PG_READ_ALL_DATA : ROLE_PG_WRITE_ALL_DATA) ||
		acl_names(RELOID, SearchSysCache1(RELOID, id), Anum_pg_class_relacl, role, privilege))
		return true;
	for (int column = 1; column <= RelationGetNumberOfAttributes(table); column++)
		if (acl_names(ATTNUM, SearchSysCache2(ATTNUM, id, Int16GetDatum((int16) column)),
					  Anum_pg_attribute_attacl, role, privilege))
			return true;
	return false;
}

static NullableDatum
field_of(Relation table, HeapTuple row, int column)
{
	NullableDatum field;

	field.value = heap_getattr(row, column, RelationGetDescr(table), &field.isnull);
	return field;
}

/* The elements point into a copy of the array. */
static List *
texts_of(NullableDatum array)
{
	List *texts = NIL;
	Datum *elements;
	int count;

	if (array.isnull)
		return NIL;
	deconstruct_array(DatumGetArrayTypePCopy(array.value), TEXTOID, -1, false, TYPALIGN_INT,
					  &elements, NULL, &count);
	for (int i = 0; i < count; i++)
		texts = lappend(texts, DatumGetPointer(elements[i]));
	return texts;
}

static bool
lists_table(NullableDatum tables, Relation table)
{
	ListCell *cell;

	foreach(cell, texts_of(tables))
		if (strcmp(text_to_cstring(lfirst(cell)), RelationGetRelationName(table)) == 0)
			return true;
	return false;
}

/* sql/access.sql says what the columns mean. */
static void
add_grant(Access *access, Relation table, Oid role, Relation grants, HeapTuple row)
{
	NullableDatum open_tables = field_of(grants, row, GRANT_OPEN_TABLES);

	if (!open_tables.isnull && !lists_table(open_tables, table))
	{
		Policies policies = policies_of(table, role);

		access->is_left_to_own_policies |= policies.own_permissive_applies;

		/*
		 * If a dump has lost the user's own policies, the row counts as no grant, so that the role
		 * gets an error which says why rather than an empty table.
		 */
		access->is_granted |=
			policies.has_own || !lists_table(field_of(grants, row, GRANT_POLICY_TABLES), table);
		return;
	}

	NullableDatum names =
		field_of(grants, row, access_kind(table) == STORED_STREAM ? GRANT_STREAMS : GRANT_LOGS);

	access->is_granted = true;
	access->is_unlimited |= names.isnull;
	access->names = list_concat(access->names, texts_of(names));
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return value_compare(value_of_text(lfirst(a)), value_of_text(lfirst(b)));
}

static Access *
unlimited_access(void)
{
	Access *access = palloc(sizeof(Access));

	*access = (Access){.is_granted = true, .is_unlimited = true};
	return access;
}

static Relation
open_own_table(const char *name)
{
	return table_open(own_relation_id(name), AccessShareLock);
}

static Access *
granted_access(Relation table, Oid role, AclMode privilege)
{
	Access *access = palloc0(sizeof(Access));
	Relation grants = open_own_table("_access");
	SysScanDesc scan = systable_beginscan(grants, InvalidOid, false, NULL, 0, NULL);
	GrantColumn right = privilege == ACL_SELECT ? GRANT_CAN_READ : GRANT_CAN_WRITE;
	List *roles_with_rows = NIL;

	for (HeapTuple row; (row = systable_getnext(scan));)
	{
		int64 grantee = DatumGetInt64(field_of(grants, row, GRANT_ROLE).value);

		if (grantee < 0 || !inherits(role, (Oid) grantee))
			continue;
		roles_with_rows = lappend_oid(roles_with_rows, (Oid) grantee);
		if (DatumGetBool(field_of(grants, row, right).value) &&
			holds_itself(table, (Oid) grantee, privilege))
			add_grant(access, table, role, grants, row);
	}
	systable_endscan(scan);
	table_close(grants, AccessShareLock);

	for (Size i = 0; i < lengthof(predefined_roles); i++)
		if (!list_member_oid(roles_with_rows, predefined_roles[i]) &&
			inherits(role, predefined_roles[i]) &&
			holds_itself(table, predefined_roles[i], privilege))
			return unlimited_access();
	return access;
}

/* Any writer may add a row to _alert itself, whose trigger sees to it that the row is its own. */
static void
limit_to_own_alerts(Access *access, Relation table, Oid role, AclMode privilege)
{
	Relation alerts = open_own_table("_alert");

	access->names = NIL;
	if (privilege != ACL_SELECT)
		access->is_unlimited = privilege == ACL_INSERT && table == alerts;
	if (!access->is_unlimited)
	{
		SysScanDesc scan = systable_beginscan(alerts, InvalidOid, false, NULL, 0, NULL);

		for (HeapTuple row; (row = systable_getnext(scan));)
			if (DatumGetInt64(field_of(alerts, row, ALERT_OWNER).value) == role)
				access->names = lappend(access->names,
										DatumGetTextPCopy(field_of(alerts, row, ALERT_NAME).value));
		systable_endscan(scan);
	}
	table_close(alerts, AccessShareLock);
}

Access *
access_load(Relation table, Oid role, AclMode privilege)
{
	if (has_privs_of_role(role, table->rd_rel->relowner))
		return unlimited_access();

	Access *access = granted_access(table, role, privilege);

	if (access->is_granted && access_kind(table) == STORED_ALERT)
		limit_to_own_alerts(access, table, role, privilege);
	list_sort(access->names, compare_names);
	return access;
}

bool
access_allows(const Access *access, const text *name)
{
	if (access->is_unlimited || access->is_left_to_own_policies)
		return true;

	Value wanted = value_of_text(name);

	for (int low = 0, high = list_length(access->names); low < high;)
	{
		int middle = low + (high - low) / 2;
		int order = value_compare(wanted, value_of_text(list_nth(access->names, middle)));

		if (order == 0)
			return true;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

Access *
access_without_executor(Relation table, AclMode privilege)
{
	if (pg_class_aclcheck(RelationGetRelid(table), GetUserId(), privilege) != ACLCHECK_OK)
		return NULL;
	if (check_enable_rls(RelationGetRelid(table), InvalidOid, false) != RLS_ENABLED)
		return unlimited_access();

	Policies policies = policies_of(table, GetUserId());

	if (!policies.has_ours || policies.own_applies)
		return NULL;

	Access *access = access_load(table, GetUserId(), privilege);

	return access->is_granted ? access : NULL;
}
