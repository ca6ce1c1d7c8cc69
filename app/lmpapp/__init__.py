"""Figures, Panel components, pages and the command line. The mathematics is in `lmpcore`."""
