"""The pages that list, compare, start and follow runs."""
