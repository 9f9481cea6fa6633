"""The guard for the pi coding agent."""
