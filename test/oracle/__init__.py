"""Tests that compare eventmine with plain Python definitions, on seeded logs."""
