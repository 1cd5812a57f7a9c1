"""The Agent Trajectory Interchange Format, which Harbor writes."""
