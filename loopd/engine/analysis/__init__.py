"""The cadences, which run by the clock."""
