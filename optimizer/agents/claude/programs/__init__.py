"""What the client knows of each program: whether it only reads, its paths and its guards."""
