"""Runs the test suites against the private server of test/with-server."""
