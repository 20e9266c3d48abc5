# The process functions on large and lopsided logs: answers, memory, cancelling and progress.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCpu;
use EventmineTest;
use Test::More;

my $node = start_node('process');

# A call must last long enough for a tenth of it to be measured, so the quicker ones get more events.
my ($few, $many) = (160000, 400000);

# Multiplying by a prime shuffles the rows without a sort.
for my $events ($few, $many)
{
	$node->safe_psql(
		'postgres', "CREATE UNLOGGED TABLE log_$events AS
		SELECT 1 AS one, n / 4 AS case_id, n % 4 AS activity, to_timestamp(n) AS ts,
			rpad(to_hex(hashint8(n)) || '-' || n, 32, '.') AS unique_name
		FROM (SELECT generate_series(1::bigint, $events) * 104729 % $events AS n) shuffled");
}

sub error_of
{
	my ($sql) = @_;

	return ($node->psql('postgres', $sql))[2];
}

my ($short, $long) = map { "'log_$_', 'one', 'unique_name'" } $few, $many;
my %answers = (
	"count(*), max(p95_duration) FROM eventmine.dfg($short)" => $few - 1 . '|00:00:01',
	"count(*), sum(starts) FROM eventmine.activities($short)" => "$few|1",
	"cardinality(variant), share FROM eventmine.variants($long)" => "$many|1",
	"events, extract(epoch FROM duration)::int + 1 FROM eventmine.cases($long)" => "$many|$many",
	"regexp_count(eventmine.process_map($short), '->')" => 50);

for my $query (sort keys %answers)
{
	my ($function) = $query =~ /eventmine\.(\w+)/;

	is(check_attentive($node, $function, "SELECT $query"),
		$answers{$query}, "$function of one case whose activities all differ");
	like(
		error_of("SET eventmine.max_memory = '8MB'; SELECT $query"),
		qr/needs more memory than eventmine.max_memory/,
		"$function: a case and the activities' names must fit in max_memory");
}

is( $node->safe_psql(
		'postgres',
		"SET eventmine.max_memory = '1MB'; SELECT sum(frequency) FROM eventmine.dfg('log_$many')"),
	$many / 4 * 3,
	'an ordinary log needs only the least max_memory');
like(
	error_of(
		"SET eventmine.max_memory = '32MB';
		SELECT eventmine.variants('SELECT one, repeat(one::text, 9999) FROM log_$few LIMIT 5000', 'one', 'repeat', NULL)"
	),
	qr/needs more memory than eventmine.max_memory/,
	'a variant that would be huge is refused');
like(
	error_of(
		"SET eventmine.progress_interval = '1ms'; SELECT count(*) FROM eventmine.cases('log_$few')"),
	qr/reading the source: \d+ events.*listing the cases: \d+ cases/s,
	'a long call reports its phases');

done_testing();
