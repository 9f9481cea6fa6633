"""A model of Claude Code: its settings, its rules, and "would this prompt, and why?".

`settings` reads the files, and `permissions` merges and indexes their `rules`. `judge` makes a
`ruling`: `reading` turns a command into steps, `programs` says what each one does, and `moves` and
`path_checks` look at where it does it. `known` holds the measured tables that they share.
"""
