# A call that lasts longer than eventmine.progress_interval reports its phase and count.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use Test::More;

my $events = 20000;
my $node = start_node('progress');

# The pauses outlast the interval however fast the machine is.
$node->safe_psql(
	'postgres', 'CREATE TABLE log AS ' . log_query($events) . q{;
	CREATE VIEW slow AS
	SELECT * FROM log WHERE message2 NOT LIKE '%000' OR pg_sleep(0.01) IS NOT NULL});

sub notices
{
	my ($interval, $workers, $call) = @_;
	my (undef, $messages) = run_sql(
		$node, "SET eventmine.progress_interval = '$interval';
		SET max_parallel_workers_per_gather = $workers;
		SELECT count(*) FROM eventmine.$call");

	return $messages;
}

for my $case (
	[ 0, "correlation_rules('slow')" ],
	[ 1, "correlation_rules('slow')" ],
	[ 0, "process_instances('slow', 'key2', NULL)" ])
{
	my ($workers, $call) = @$case;
	my $name = "$call, $workers workers";
	my $messages = notices('1ms', $workers, $call);
	my @counts = $messages =~ /NOTICE:  reading the source: (\d+) events$/mg;

	# A leader that is kept waiting may find that its worker has read everything.
	like($messages, qr/NOTICE:  [a-z ]+: \d+ [a-z]+$/m, "$name: it reports");
	cmp_ok(scalar @counts, '>', 1, "$name: more than once while reading") if $workers == 0;
	is_deeply(
		\@counts,
		[ sort { $a <=> $b } grep { $_ <= $events } @counts ],
		"$name: the count rises, within the log's size");
	is(notices(0, $workers, $call), '', "$name: zero turns it off");
	is(notices('1h', $workers, $call), '', "$name: silent within the interval");
}

done_testing();
