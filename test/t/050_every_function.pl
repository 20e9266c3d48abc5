# Every function takes NULL in each argument, and hundreds of calls of it do not grow the process.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineCalls;
use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('every_function', "max_parallel_workers_per_gather = 0\ntemp_buffers = 100");
my $functions = "pg_proc WHERE pronamespace = 'eventmine'::regnamespace";

load_fixture($node, 20);

# An overloaded function needs a call for each of its forms.
my (%forms, %listed);

for (split /\n/, $node->safe_psql(
		'postgres', "SELECT proname, array_to_string(proargnames, ','), oidvectortypes(proargtypes)
		FROM $functions AND proname NOT LIKE '\\_%' ORDER BY oid"))
{
	my ($function, $names, $types) = split /\|/;

	push @{ $forms{$function} }, { names => [ split /,/, $names ], types => [ split /, /, $types ] };
}
push @{ $listed{ $_->{function} } }, $_ for calls();
is_deeply([ grep { @{ $listed{$_} // [] } < @{ $forms{$_} } } sort keys %forms ],
	[], 'EventmineCalls.pm has a call of every public function');

my $answers = answers($node, 'postgres', '', calls());

like($answers->{$_}, qr/\A[1-9]\d*\|\w{32}(\n\d+\|\w*)?\z/, "$_ returns rows") for sort keys %$answers;

# A null is either accepted or refused as such, by the argument's name.
my @nulled;

for my $function (sort keys %forms)
{
	for my $form (0 .. $#{ $forms{$function} })
	{
		my $call = $listed{$function}[$form];
		my ($names, $types) = @{ $forms{$function}[$form] }{qw(names types)};

		for my $place (0 .. $#$types)
		{
			my $argument = $names->[$place] // $place;
			my $null = "NULL::$types->[$place]" =~ s/"any"/text/r;

			for my $value ($null, $types->[$place] eq 'text[]' ? "'{NULL}'" : ())
			{
				my $arguments = $call->{over} ? [ @{ $call->{arguments} } ] : { %{ $call->{arguments} } };

				($call->{over} ? $arguments->[$place] : $arguments->{$argument}) = $value;
				push @nulled, { %$call, arguments => $arguments, argument => $argument, value => $value };
			}
		}
	}
}

my %wrong = map { $_->{name} => '' } @nulled;
my @results = attempt($node, 'postgres', map { answer_sql($_) } @nulled);

for my $call (@nulled)
{
	my $result = shift @results;

	$wrong{ $call->{name} } .= "$call->{argument} => $call->{value}: $result\n"
	  if $result !~ /\A\d+\||\AERROR:  22...: .*\b$call->{argument}\b/s;
}
is($wrong{$_}, '', "$_: NULL in each argument") for sort keys %wrong;

# The internal functions that SQL can call, with nulls in each mixture.
my @internal = map {
	my ($function, @arguments) = @$_;

	map {
		my $nulls = $_;

		"SELECT eventmine.$function("
		  . join(', ',
			map { $nulls >> $_ & 1 ? $arguments[$_] =~ s/.*::/NULL::/r : $arguments[$_] } 0 .. $#arguments)
		  . ');'
	} 1 .. 2**@arguments - 1
} (
	[ '_row', 'NULL::eventmine.step', "'entered'::text", "'a'::text" ],
	[ '_row', 'NULL::eventmine._trace', "'imported'::text", '1::bigint' ],
	[ '_shown_attributes', "'{}'::jsonb", ("'a'::text") x 3, "'2024-01-01'::timestamptz" ],
	[ '_entered_phases', "'entered'::text", "'c1'::text" ],
	[ '_summary', "''::bytea", "'a'::text" ]);

is_deeply([ grep { /ERROR:  (?!22004|XX001)/ } attempt($node, 'postgres', @internal) ],
	[], 'internal functions: NULL in each argument');

# Memory contexts show small leaks, and the process's size those of METIS, expat and zlib. Calls
# that only read stay in one transaction, so that nothing waits for its end to be freed.
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION held(OUT contexts bigint, OUT process bigint, OUT files bigint,
		OUT cache bigint) LANGUAGE sql AS $$
		SELECT sum(used_bytes),
			-- AddressSanitizer keeps what was freed.
			CASE WHEN pg_read_file('/proc/self/maps', 0, 1000000, true) !~ 'asan' THEN 1024 * substring(
				pg_read_file('/proc/self/status', 0, 9999) FROM 'RssAnon:\s*(\d+)')::bigint ELSE 0 END,
			(SELECT count(*) FROM pg_ls_tmpdir()),
			sum(used_bytes) FILTER (WHERE name = 'CacheMemoryContext')
		FROM pg_backend_memory_contexts $$;

	CREATE PROCEDURE growth(call text, writes boolean, warm_up int, times int,
		INOUT grown text DEFAULT NULL)
	LANGUAGE plpgsql AS $$
	DECLARE
		before record;
		after record;
	BEGIN
		FOR i IN -warm_up .. times LOOP
			EXECUTE call;
			IF writes THEN ROLLBACK; END IF;
			-- The first measures in a connection keep some memory themselves.
			IF i BETWEEN -2 AND 0 OR i = times THEN after := held(); END IF;
			IF i BETWEEN -2 AND 0 THEN before := after; END IF;
		END LOOP;
		grown := concat_ws(' ', after.contexts - before.contexts, after.process - before.process,
			after.files, after.cache - before.cache);
	END $$});

sub growth_sql
{
	my ($call, $warm_up, $times) = @_;
	my $writes = $call->{effect} ? 'true' : 'false';
	my $sql = statement($call);

	$sql = "DO \$\$ BEGIN PERFORM count(q) FROM ($sql) q; RAISE 'it did not fail';
		EXCEPTION WHEN data_exception OR data_corrupted THEN END \$\$" if $call->{fails};
	return "CALL growth(\$call\$$sql\$call\$, $writes, $warm_up, $times);";
}

# The calls share a connection. The least that one can leak in a memory context is 16 bytes.
sub check_growth
{
	my ($warm_up, $times, @calls) = @_;

	# The ordinary build finds the small leaks, and the sanitizers need few calls to see a fault.
	$times = 20 if $ENV{EVENTMINE_SANITIZED};

	my @growths = attempt($node, 'postgres', map { growth_sql($_, $warm_up, $times) } @calls);

	for my $call (@calls)
	{
		my $grown = shift @growths;
		my ($contexts, $process, $files, $cache) = $grown =~ /\A(\S+) (\S+) (\S+) (\S+)\z/ or die $grown;

		# PostgreSQL's catalog cache grows by as much for a plain CREATE TABLE.
		if ($call->{function} =~ /^import_(csv|jsonl)$/) { $_ -= $cache for $contexts, $process; }

		ok($contexts < 16 * $times && $process < 256_000 && $files == 0, "$call->{name}: $times calls")
		  or diag("contexts grew by $contexts bytes and the process by $process, with $files files");
	}
}

check_growth(20, 250, grep { $_->{name} !~ /^import_(csv|jsonl)$/ } calls());

# A temporary table is much quicker to make. The calls before the first measure fill its buffers.
check_growth(120, 300, map { call_named($_, name => "'pg_temp.imported'") } qw(import_csv import_jsonl));

# A leak in a library shows only once it has used up what the process had freed, so each of these
# has a new connection and many calls. An error in the middle of a file must free the parser too.
check_growth(20, 1000, $_)
  for call_named('model_from_pnml'),
  { %{ call_named('correlation_plan', groups => 2) }, name => 'METIS' },
  map { +{ %$_, name => "$_->{name} failing", fails => 1 } } (
	call_named('import_xes', data => '(SELECT substr(xes, 1, 900) FROM files)'),
	call_named('import_csv', data => q{'\x1f8b08000000000000034bd449e232d4'}),
	call_named('model_from_pnml', pnml => "'<pnml><net></pnml>'::text"));

unlike(slurp_file($node->logfile), $TROUBLE, 'nothing crashed or leaked');

done_testing();
