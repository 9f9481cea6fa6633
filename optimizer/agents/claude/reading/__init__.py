"""How the client reads a command: its steps, their values, and the forms that rules see."""
