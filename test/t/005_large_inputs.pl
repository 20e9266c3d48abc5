# The widest table, a huge value, and a temporary table that outgrows its buffers.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use Test::More;

my $node = start_node('large_inputs');

# Each pair of columns is a chain of replies, in cases of four events, with values of its own.
my $pairs = join ', ', map {
	"$_ * 100 + n AS message$_, CASE WHEN n % 4 > 0 THEN $_ * 100 + n - 1 END AS reply$_"
} 1 .. 800;

$node->safe_psql('postgres', "CREATE TABLE wide AS SELECT $pairs FROM generate_series(0, 39) n");

# Three values of 20MB, which is more than an arena's largest slab. One differs in its last byte.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE huge AS
	SELECT CASE WHEN n = 1 THEN repeat('x', 20 * 1024 * 1024) || 'a' ELSE n::text END AS a,
		CASE WHEN n = 2 THEN repeat('x', 20 * 1024 * 1024) || 'b'
			WHEN n = 2000 THEN repeat('x', 20 * 1024 * 1024) || 'a' END AS b
	FROM generate_series(1, 2000) n});

for my $workers (0, 3)
{
	my $set = "SET max_parallel_workers_per_gather = $workers;";

	is( $node->safe_psql('postgres', $set . rules_query('wide')),
		join("\n", map { "$_|10|40|40" } sort map { "message$_ = reply$_" } 1 .. 800),
		"1,600 columns, $workers workers");
	is( $node->safe_psql(
			'postgres', "$set SELECT rule, ratio, instances, correlated_events
			FROM eventmine.correlation_rules('huge', alpha => 0, only_interesting => false)"),
		'a = b|0.0005|1|2',
		"20MB values, $workers workers");
}

is( $node->safe_psql(
		'postgres', "SELECT size, events
		FROM eventmine.process_instances('wide', 'message800 = reply800', 'message1') LIMIT 1"),
	'4|{100,101,102,103}',
	'1,600 columns: an instance');
is( $node->safe_psql(
		'postgres', "SELECT length(value), right(value, 1), events
		FROM eventmine.c2mb('huge', '{b}', event_id => NULL) ORDER BY 2"),
	"20971521|a|{2000}\n20971521|b|{2}",
	'20MB values come back whole');
is($node->safe_psql('postgres', 'SELECT eventmine.shared_ratio(a, b) FROM huge'),
	'0.0005', '20MB values in an aggregate');

# A worker that read the file would miss the pages that are only in the leader's buffers.
my $events = 24000;

is( $node->safe_psql(
		'postgres',
		"SET temp_buffers = '800kB'; CREATE TEMP TABLE mine AS @{[ log_query($events) ]};
		CREATE TEMP VIEW seen AS TABLE mine;
		SELECT pg_relation_size('mine') > 3 * pg_size_bytes('800kB');"
		  . rules_query('mine')
		  . rules_query('seen')),
	join("\n", 't', (known_rules($events)) x 2),
	'a large temporary table');

done_testing();
