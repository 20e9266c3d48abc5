# Every function on a standby, in LATIN1, under a hostile search_path, and for a role with no rights.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCalls;
use EventmineTest;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $events = 200;
my $node = start_node('surroundings', 'max_parallel_workers_per_gather = 1', allows_streaming => 1);

load_fixture($node, $events);
shard_events($node, $node);

my @calls = (
	calls(),
	map { +{ %{ call_named($_, source => "'public.sharded'") }, name => "$_ on shards" } }
	  qw(correlation_rules rule_stats));
my $usual = answers($node, 'postgres', '', @calls);

is_deeply([ grep { $usual->{$_} =~ /ERROR|WARNING/ } keys %$usual ], [], 'the calls succeed');

# Each call gives its usual answer, unless $refusal returns a pattern for its error.
sub check
{
	my ($name, $answers, $refusal) = @_;

	for my $call (grep { exists $answers->{ $_->{name} } } @calls)
	{
		my $error = $refusal && $refusal->($call);
		my $answer = $answers->{ $call->{name} };

		if ($error) { like($answer, $error, "$name: $call->{name} is refused"); }
		else        { is($answer, $usual->{ $call->{name} }, "$name: $call->{name}"); }
	}
}

my $stored = stored_state($node);

$node->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby');

$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;

my $read_only = sub { $_[0]{effect} && qr/\AERROR:  25006/ };

check('a standby', answers($standby, 'postgres', '', @calls), $read_only);

# The others need no grant and write nothing, as the standby and the role with no rights show.
my @guarded = grep { $_->{stored} || $_->{effect} } calls();

check('read only', answers($node, 'postgres', 'SET default_transaction_read_only = on;', @guarded),
	$read_only);

$node->safe_psql('postgres', "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
$node->safe_psql('latin', 'CREATE EXTENSION eventmine');
load_fixture($node, $events, 'latin');

# Outside UTF8, an export spells each other character by its number.
my @exports = grep { ($_->{effect} // $_->{function}) =~ /export_(xes|ocel)/ } calls();
my %is_export = map { $_->{name} => 1 } @exports;

check('LATIN1', answers($node, 'latin', '', grep { !$is_export{ $_->{name} } } calls()));
for my $call (@exports)
{
	my $sql = 'BEGIN;' . statement($call) . ';' . ($call->{effect} // '') . '; ROLLBACK';
	my $escape = $sql =~ /export_xes|'xml'/ ? '&#233;' : '\u00e9';

	is( $node->safe_psql('latin', $sql),
		$node->safe_psql('postgres', $sql) =~ s/\303\251/$escape/gr,
		"LATIN1: $call->{name}");
}

# That database has reached the standby through the WAL alone, indexes included.
my @replayed = map { call_named($_) } qw(append_events import_csv import_xes store_log store_ocel);
my $effects = join '', map { digest($_->{effect}) } @replayed;

$node->safe_psql('latin', join ';', map { statement($_) } @replayed);
$node->wait_for_catchup($standby);
is( $standby->safe_psql('latin', "SET enable_seqscan = off; $effects"),
	$node->safe_psql('latin', $effects),
	'the standby has what the primary wrote');
$standby->stop;

is(stored_state($node), $stored, 'nothing so far changed what is stored');
$node->safe_psql(
	'postgres', 'CREATE ROLE stranger; CREATE ROLE reader; CREATE ROLE writer;
	GRANT CREATE ON SCHEMA public TO writer;'
	  . "SELECT eventmine.grant_access('reader'), eventmine.grant_access('writer', true)");
$stored = stored_state($node);

my $denied = qr/\AERROR:  42501/;
my @sourced = grep { !$_->{over} && $_->{arguments}{source} } calls();

check('no rights', answers($node, 'postgres', 'SET ROLE stranger;', calls()),
	sub { ($_[0]{stored} || $_[0]{effect}) && $denied });
check('a reader', answers($node, 'postgres', 'SET ROLE reader;', @guarded),
	sub { $_[0]{effect} && $denied });

# The alert has another owner.
check('a writer', answers($node, 'postgres', 'SET ROLE writer;', @guarded),
	sub { $_[0]{name} =~ /_access\z|\A(poll|drop)_alert/ && $denied });
$node->safe_psql('postgres', 'REVOKE SELECT ON events, linked, traced, hosts, spans, openlineage FROM PUBLIC');

# explain_pattern reads no row, and names only columns, which the catalogs show to all.
check(
	'an unreadable source',
	answers($node, 'postgres', 'SET ROLE writer;', grep { $_->{name} ne 'explain_pattern' } @sourced),
	sub { qr/\AERROR:  42501: permission denied for table (events|linked|traced|hosts|spans|openlineage)/ });
is(stored_state($node), $stored, 'none of that changed what is stored');

# Before pg_catalog comes a twin of each of its functions, operators, types and tables that can
# have one, and of the extension's tables. Whatever uses one fails.
my $twins = sub {
	my ($schema) = @_;

	return qq{
	SELECT format('CREATE TABLE $schema.%I (shadowed int)', relname) FROM pg_class
	WHERE relnamespace IN ('pg_catalog'::regnamespace, 'eventmine'::regnamespace)
		AND relkind IN ('r', 'v', 'S') \\gexec
	SELECT format('CREATE TYPE $schema.%I AS (shadowed int)', typname) FROM pg_catalog.pg_type
	WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype = 'b' AND typname !~ '^_' \\gexec
	};
};
my $raise = q{RETURNS bool LANGUAGE plpgsql AS ''BEGIN RAISE $$shadowed$$; END''};

$node->safe_psql(
	'postgres', 'BEGIN; CREATE SCHEMA hostile;' . $twins->('hostile') . qq{
	SELECT string_agg(format('CREATE FUNCTION hostile.%I(%s) $raise', proname,
		oidvectortypes(proargtypes)), ';')
	FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT EXISTS (
		SELECT FROM pg_type t
		WHERE t.oid = ANY (proargtypes) AND t.typtype = 'p' AND t.typname !~ '^any(?!compatible).') \\gexec
	CREATE FUNCTION hostile.format(text, text) @{[ $raise =~ s/''/'/gr ]};
	SELECT string_agg(format('CREATE OPERATOR hostile.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = hostile.%I)',
		oprname, oprleft::regtype, oprright::regtype, p.proname), ';')
	FROM pg_operator o JOIN pg_proc p ON p.oid = oprcode
	WHERE oprnamespace = 'pg_catalog'::regnamespace AND oprkind = 'b' AND EXISTS (
		SELECT FROM pg_proc twin WHERE twin.pronamespace = 'hostile'::regnamespace
			AND (twin.proname, twin.proargtypes) = (p.proname, p.proargtypes)
			AND (twin.proargtypes[0], twin.proargtypes[1]) = (oprleft, oprright)) \\gexec
	COMMIT});

my $path = 'SET search_path = pg_temp, hostile, pg_catalog;';
my $hostile = $twins->('pg_temp') . $path;
my (undef, @traps) = attempt(
	$node, 'postgres', $hostile, 'SELECT 1 = 1;', "SELECT length('a');", "SELECT 'a'::text;",
	'SELECT oid FROM pg_class;', 'SELECT log FROM _log;');

is(scalar(grep { /\AERROR/ } @traps), 5, 'the twins are in the way');
check('a hostile search_path', answers($node, 'postgres', $hostile, @calls));

my @views = map { digest("TABLE eventmine.$_") } split /\n/, $node->safe_psql('postgres',
	"SELECT relname FROM pg_class WHERE relnamespace = 'eventmine'::regnamespace AND relkind = 'v'");
my (undef, @shown) = attempt($node, 'postgres', $hostile, @views);

is_deeply(\@shown, [ attempt($node, 'postgres', @views) ], 'a hostile search_path: the views');

# The installation must bind to none of the twins.
is( $node->safe_psql(
		'postgres', 'SET client_min_messages = warning; DROP EXTENSION eventmine CASCADE;'
		  . $hostile
		  . q{CREATE EXTENSION eventmine; SET search_path = pg_catalog, pg_temp;
		SELECT count(*) FROM pg_depend, pg_identify_object(classid, objid, 0) own,
			pg_identify_object(refclassid, refobjid, 0) used
		WHERE own.identity ~ 'eventmine\.' AND used.identity ~ '^(hostile|pg_temp)'}),
	0,
	'a hostile search_path: CREATE EXTENSION');

unlike(slurp_file($_->logfile), $TROUBLE, $_->name . ': nothing crashed or leaked') for $node, $standby;

done_testing();
