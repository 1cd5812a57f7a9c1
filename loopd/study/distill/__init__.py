"""`loopd distill`: the user's agent reads what people said, and proposes rules and fixes."""
