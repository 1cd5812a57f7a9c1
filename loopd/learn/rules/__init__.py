"""Rules: what people had to tell the agent in several sessions."""
