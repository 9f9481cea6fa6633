"""From a history to the rules worth adding. pipeline.py shows the steps, one module each."""
