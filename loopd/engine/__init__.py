"""The verbs that commands and the daemon share."""
