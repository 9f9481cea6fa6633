"""What the hook decides about one call. It is imported for every call, so it stays light."""
