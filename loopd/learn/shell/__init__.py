"""Shell commands: their parts, what they are for, how two differ, and what is safe to show."""
