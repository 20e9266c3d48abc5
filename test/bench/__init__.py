"""The benchmarks of make bench. Each area of the extension has one module of parts."""
