#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/privileges.h"

void
privileges_require(const char *table, AclMode privilege, const char *things)
{
	Oid id = get_relname_relid(table, get_namespace_oid("eventmine", false));
	bool only_reads = privilege == ACL_SELECT;

	if (OidIsValid(id) && pg_class_aclcheck(id, GetUserId(), privilege) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to %s %s", only_reads ? "read" : "write", things),
				errhint("The extension's owner can allow it with eventmine.grant_access(%s%s).",
						quote_literal_cstr(quote_identifier(GetUserNameFromId(GetUserId(), false))),
						only_reads ? "" : ", can_write => true"));
}
