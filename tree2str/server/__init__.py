"""`tree2str serve`: the workbench, and LibreTranslate's API. Only this package imports Flask."""
