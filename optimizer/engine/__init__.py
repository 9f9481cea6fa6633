"""What every command asks: the analysis of a call, the reach of a rule, and what rules save."""
