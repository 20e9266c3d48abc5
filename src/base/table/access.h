/*
 * Which logs, streams or alerts a role may use in one of the extension's tables. The policies of
 * sql/access.sql ask this module, and so does the code that reads or writes without the executor.
 *
 * A role has what its own row in eventmine._access gives, and the rows of the roles that it
 * inherits from. A row counts only while the role that it names holds the table's privilege itself.
 * So neither a GRANT nor a row gives access alone, and a role that loses either one has none.
 *
 * Grants name no alerts. A role that has every log reads them all, and any other reads its own. No
 * role writes another's.
 */
#ifndef EVENTMINE_ACCESS_H
#define EVENTMINE_ACCESS_H

#include "nodes/parsenodes.h"
#include "utils/relcache.h"

typedef struct Access
{
	bool is_granted; /* some row counts, though it may give no name */
	bool is_unlimited;
	bool is_left_to_own_policies; /* every name is allowed, and the user's own policies decide */
	List *names;                  /* of text *, sorted */
} Access;

/* Reads the latest grants, whatever the snapshot, as PostgreSQL does for privileges. */
extern Access *access_load(Relation table, Oid role, AclMode privilege);
extern bool access_allows(const Access *access, const text *name);

/*
 * The caller's access if it is all that the executor would enforce, or else NULL: the privilege is
 * missing, or a policy that is not the extension's applies.
 */
extern Access *access_without_executor(Relation table, AclMode privilege);

/* Whether the table has the extension's policies. Before ALTER EXTENSION UPDATE it has none. */
extern bool access_is_limited_on(Relation table);

/* Whether a permissive policy that is not the extension's applies to the role. */
extern bool access_has_own_permissive_policy(Relation table, Oid role);

typedef enum StoredKind
{
	STORED_LOG,
	STORED_STREAM,
	STORED_ALERT
} StoredKind;

/* What the table's rows belong to. It has a column for that, which is named by the word. */
extern StoredKind access_kind(Relation table);
extern const char *access_word(StoredKind kind);
extern AttrNumber access_name_column(Relation table);

#endif
