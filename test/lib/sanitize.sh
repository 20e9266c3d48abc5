# shellcheck shell=bash
# Builds eventmine with AddressSanitizer, UBSan and assertions, and makes a staged server able to
# load it.

# UBSan only traps, and AddressSanitizer reports the line. The data for UBSan's own messages would
# need half a million relocations in every backend and worker that loads the library.
SANITIZER_FLAGS="-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow"
SANITIZER_FLAGS+=" -fsanitize-undefined-trap-on-error"

# sanitize_sources FOLDER: prepares a copy of the sources, and the flags that build it.
sanitize_sources() {
	cp "$1/test/lib/sanitize_palloc.c" "$1/src/"
	export COPT="$SANITIZER_FLAGS -include test/lib/assertions.h ${COPT:-}"
}

# sanitize_server SOURCES BINDIR REPORTS: puts a script in the place of the staged postgres. Every
# server that a test starts then has the sanitizers, and no client pays for them. Nor does initdb.
# The server keeps the script's name, which is what pg_ctl restart runs.
#
# The server leaves its memory to exit(), and measures its stack by the addresses of variables.
# A failed assertion aborts, and is reported too, so that a test that expects an error cannot hide it.
sanitize_server() {
	local sources=$1 bindir=$2 reports=$3 compiler=${CC:-gcc}
	$compiler -shared -fPIC -fsanitize=address -Wl,-z,initfirst \
		-o "$bindir/sanitize_first.so" "$sources/test/lib/sanitize_first.c"
	mv "$bindir/postgres" "$bindir/postgres.real"
	cat >"$bindir/postgres" <<-END
		#!$BASH
		case \$1 in
		-V | --boot | --check | --single) ;;
		*)
		export LD_PRELOAD=$($compiler -print-file-name=libasan.so):$bindir/sanitize_first.so
		export ASAN_OPTIONS=log_path=$reports/report:abort_on_error=1:handle_abort=1:detect_leaks=0
		ASAN_OPTIONS=\$ASAN_OPTIONS:detect_stack_use_after_return=0:allocator_may_return_null=1
		ASAN_OPTIONS=\$ASAN_OPTIONS:malloc_context_size=8:quarantine_size_mb=32
		ASAN_OPTIONS=\$ASAN_OPTIONS:handle_sigill=1:handle_sigtrap=1
		;;
		esac
		exec -a $bindir/postgres $bindir/postgres.real "\$@"
	END
	chmod 755 "$bindir/postgres"
}

# show_sanitizer_reports REPORTS: fails if there are any. Many processes can make the same one.
show_sanitizer_reports() {
	local files=("$1"/report.*) file
	[[ -e ${files[0]} ]] || return 0
	for file in "${files[@]:0:5}"; do
		sed '/^Shadow bytes/,$d' "$file"
	done
	echo "eventmine: the sanitizers reported on ${#files[@]} processes:"
	grep -ah '^SUMMARY' "${files[@]}" | sort | uniq -c
	return 1
}
