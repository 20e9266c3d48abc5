# Short of memory, of temporary files or of shared memory, every function gives its usual answer
# or a clean error, and leaves nothing behind.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCalls;
use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('short_of_room', 'dynamic_shared_memory_type = mmap');

load_fixture($node, 40000);

my @correlation = qw(attribute_profile correlation_rules correlation_plan);
my @on_rule = qw(rule_stats correlate rule_accuracy);
my @spill = (
	@correlation, @on_rule,
	qw(dfg activities variants cases traces process_map discover_tree align deviations),
	qw(object_activities object_dfg object_map object_traces object_relations),
	qw(deviation_map funnel model_quality forecast_quality store_log store_ocel span_events object_links));
my @stream = qw(import_csv import_xes export_xes create_log_view drop_log drop_episode_stream
  import_ocel export_ocel drop_ocel import_jsonl dark_data lineage_map);
my @patterns = qw(match match_events count_matches poll_alert);
my @calls = grep { !$_->{brief} } calls();
my @readers = grep { !$_->{effect} && !$_->{over} && !$_->{stored} } @calls;
my %fits = map { $_ => 1 } @spill, @stream, @patterns;
my %reads = map { $_->{function} => 1 } @readers;
my $alone = 'SET max_parallel_workers_per_gather = 0;';
my $usual =
  answers($node, 'postgres', $alone, grep { $fits{ $_->{function} } || $reads{ $_->{function} } } @calls);
my $stored = stored_state($node);
my $files = 'SELECT count(*) FROM pg_ls_tmpdir();';

sub check_answer
{
	my ($name, $call, $answer, $error) = @_;

	if ($error) { like($answer, $error, "$name: $call->{name} is refused"); }
	else        { is($answer, $usual->{ $call->{name} }, "$name: $call->{name} goes on"); }
}

# Those that are named give their usual answer, and the others the error.
sub check
{
	my ($name, $settings, $error, $succeed, @calls) = @_;
	my (undef, @answers) = attempt($node, 'postgres', $settings, map { (answer_sql($_), $files) } @calls);
	my $left = 0;

	for my $call (@calls)
	{
		check_answer($name, $call, shift @answers, !grep({ $_ eq $call->{function} } @$succeed) && $error);
		$left += shift @answers;
	}
	is($left, 0, "$name: no temporary file is left");
}

my $little = "SET eventmine.max_memory = '1MB';";
my $refusal = qr/\AERROR:  53400: [^\n]*eventmine\.max_memory.*\nHINT:  /s;

check('1MB', $little, $refusal, [ keys %fits ], grep { !$_->{effect} } @calls);

# These keep some bytes of each event in memory even with files.
check('1MB and twice the events', $little, $refusal, [],
	map { call_named($_, source => "'TABLE events UNION ALL TABLE events'") } @on_rule);

# Nothing that grows with the events escapes the limit. An import holds its file, of up to 4MB.
# A call that writes has no workers, so this one run of it also shows its answer.
my $status = "SELECT pg_read_file('/proc/self/status', 0, 9999, true);";
my $has_peak =
  -e '/proc/self/maps' && $node->safe_psql('postgres', "SELECT pg_read_file('/proc/self/maps')") !~ /asan/;

for my $call (grep { $has_peak || $_->{effect} } @calls)
{
	my $sql = statement($call);
	my ($before, $answer, $after, $effect, $left) = attempt(
		$node, 'postgres',
		"$little $alone SET work_mem = '64kB'; LOAD 'eventmine'; $status",
		"\\set ON_ERROR_ROLLBACK on\nBEGIN;" . ($call->{effect} ? digest($sql) : "SELECT count(q) FROM ($sql) q;"),
		$status,
		$call->{effect} && $fits{ $call->{function} } ? 'RESET work_mem;' . digest($call->{effect}) : '',
		"ROLLBACK; $files");

	if ($call->{effect})
	{
		check_answer('1MB', $call, "$answer\n$effect", !$fits{ $call->{function} } && $refusal);
		is($left, 0, "1MB: $call->{name} leaves no temporary file");
	}
	next unless $has_peak;

	my $kilobytes = ($after =~ /VmPeak:\s*(\d+)/)[0] - ($before =~ /VmSize:\s*(\d+)/)[0];

	cmp_ok($kilobytes, '<', $call->{name} =~ /^import/ ? 12288 : 6400, "1MB: the peak of $call->{name}");
}

check(
	'temp_file_limit',
	"$little SET work_mem = '64kB'; SET temp_file_limit = '32kB';",
	qr/\AERROR:  53400: temporary file size exceeds/,
	[],
	map { call_named($_) } @spill, @patterns, 'export_xes');
check(
	'temp_file_limit with enough memory',
	"SET work_mem = '64kB'; SET temp_file_limit = '32kB';",
	qr/\AERROR:  53400: temporary file size exceeds/,
	[ @correlation, qw(dfg variants) ],
	map { call_named($_) } @correlation, qw(dfg variants c2mb correlate cases align happen_before));
is(stored_state($node), $stored, 'what is stored is as it was');

SKIP:
{
	skip 'needs prlimit', 1 unless grep { -x "$_/prlimit" } split /:/, $ENV{PATH};

	# As in 004_shared_memory.pl, a limit on the size of files stands in for a small /dev/shm.
	$node->safe_psql('postgres', 'VACUUM FREEZE');
	$node->restart;
	$node->safe_psql('postgres', 'SELECT');    # the first connection writes a cache file

	my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /^(\d+)/;

	system_or_bail('prlimit', "--pid=$postmaster", '--fsize=65536:');
	check('64kB of shared memory', "SET work_mem = '256MB';", undef, [ keys %reads ], @readers);
	system_or_bail('prlimit', "--pid=$postmaster", '--fsize=unlimited:');
}

$node->stop;
is_deeply([ glob $node->data_dir . '/pg_dynshmem/*' ], [], 'no segment is left');
unlike(slurp_file($node->logfile), $TROUBLE, 'nothing crashed or leaked');

done_testing();
