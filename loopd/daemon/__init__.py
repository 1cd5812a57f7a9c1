"""Lifetime: the loop, the scheduler, signals, systemd and detaching."""
