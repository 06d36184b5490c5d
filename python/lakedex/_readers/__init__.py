"""Rows for other libraries. A filter becomes SQL that may admit too many rows, and the library then applies its own."""
