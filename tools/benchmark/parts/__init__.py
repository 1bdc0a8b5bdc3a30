"""Each module here is a part of the benchmark, and is found by its name.

Its docstring's first line says what it measures, and `tables(run)` yields its tables. If it has
`SLOW`, which says how long it takes, it runs only when named. It raises `Skipped` if it lacks
something that it needs.
"""
